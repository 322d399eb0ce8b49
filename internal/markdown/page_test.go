package markdown

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCutLeavesTwoDocuments(t *testing.T) {
	for _, c := range []struct {
		source     string
		size       int
		head, rest string
	}{
		{"short", 10, "short", ""},
		{"one two three\n\nfour\nfive six", 22, "one two three\n\n", "four\nfive six"},
		{"```go\nfirst line\nsecond line\n```", 20, "```go\nfirst line\n```", "```go\nsecond line\n```"},
		{"```\ncode code\n```\nafter the code", 20, "```\ncode code\n```\n", "after the code"},
		{"|a|b|\n|-|-|\n|111|222|\n|333|444|\n|555|666|", 34, "|a|b|\n|-|-|\n|111|222|\n|333|444|\n", "|a|b|\n|-|-|\n|555|666|"},
		{"一二三四五", 7, "一二", "三四五"},
	} {
		if head, rest := Cut(c.source, c.size); head != c.head || rest != c.rest {
			t.Errorf("Cut(%q, %d) = %q, %q", c.source, c.size, head, rest)
		}
	}
}

// pagedTexts are texts of about size bytes, each of one kind of block.
func pagedTexts(size int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	return map[string]string{
		"paragraphs": fill("Some words, and **more** of them.\n\n"),
		"one line":   fill("字"),
		"code":       "```go\n" + fill("x := <-results\n"),
		"list":       fill("- an item\n  - below it\n"),
		"table":      "|a|b|\n|-|-|\n" + fill("|1|2|\n"),
		"long fence": "```" + strings.Repeat("x", 900) + "\n" + fill("code\n"),
	}
}

func TestPagerMeasuresOnlyTheLastPage(t *testing.T) {
	const pageSize = 1000
	for name, source := range pagedTexts(100 * pageSize) {
		measured := 0
		pager := Pager{Limits: Limits{MaxSize: pageSize, Size: func(s string) int { measured += len(s); return len(s) }}}
		pager.LastPage(source)
		if measured > 10*len(source) {
			t.Errorf("%s: measured %d bytes to page through %d", name, measured, len(source))
		}
		measured = 0
		page, more := pager.LastPage(source + "END")
		if !more || !strings.HasSuffix(page, "END") || len(page) > pageSize || !utf8.ValidString(page) || measured > 5*pageSize {
			t.Errorf("%s: measured %d bytes for the page %q", name, measured, page)
		}
		if name == "code" && !strings.HasPrefix(page, "```go\n") {
			t.Errorf("the page does not reopen its fence: %q", page)
		}
		if page, more := pager.LastPage("anew"); page != "anew" || more {
			t.Errorf("%s: after starting over the page is %q", name, page)
		}
	}
}

func TestSplitMeasuresInProportion(t *testing.T) {
	measure := func(source string) (measured int) {
		Split(source, Limits{MaxSize: 1000, Size: func(s string) int { measured += len(s); return len(s) }})
		return measured
	}
	large := pagedTexts(100_000)
	for name, source := range pagedTexts(10_000) {
		if once, tenfold := measure(source), measure(large[name]); tenfold > 12*once {
			t.Errorf("%s: measured %d bytes, and %d at ten times the size", name, once, tenfold)
		}
	}
}
