package markdown

import (
	"bytes"
	"flag"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // a default: the command line is parsed later
	_ = flag.Set("rapid.nofailfile", "true")
	m.Run()
}

// gfm returns the reference parser: goldmark with none of this package's changes.
func gfm() goldmark.Markdown { return goldmark.New(goldmark.WithExtensions(extension.GFM)) }

var uniqueWord = regexp.MustCompile(`w\d+x`)

// wordsInContext lists the words of source in order, each with the elements that enclose it.
func wordsInContext(source string) (words []string) {
	raw := []byte(source)
	roles := map[int]string{} // by offset
	assign := func(segment text.Segment, role string) {
		for i := segment.Start; i < segment.Stop; i++ {
			roles[i] += role
		}
	}
	walk(gfm().Parser().Parse(text.NewReader(raw)), func(node ast.Node) {
		switch node := node.(type) {
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			for i := range node.Lines().Len() {
				assign(node.Lines().At(i), " code"+enclosingElements(node))
			}
		case *ast.HTMLBlock:
			for _, line := range append(node.Lines().Sliced(0, node.Lines().Len()), node.ClosureLine) {
				assign(line, enclosingElements(node))
			}
		case *ast.Text:
			assign(node.Segment, enclosingElements(node))
		}
	})
	for _, at := range uniqueWord.FindAllStringIndex(source, -1) {
		words = append(words, source[at[0]:at[1]]+roles[at[0]])
	}
	return words
}

func enclosingElements(node ast.Node) (names string) {
	for ; node != nil; node = node.Parent() {
		if link, ok := node.(*ast.Link); ok {
			names += " " + string(link.Destination)
		} else if kind := node.Kind().String(); slices.Contains([]string{"Table", "Blockquote", "CodeSpan", "Emphasis"}, kind) {
			names += " " + kind
		}
	}
	return names
}

func TestEveryBlockSurvivesSplitting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := document(t)
		limits := Limits{MaxSize: rapid.IntRange(200, 900).Draw(t, "size"), Size: jsonSize, MaxTables: rapid.IntRange(0, 2).Draw(t, "tables")}
		parts := checkSplit(t, source, limits)
		var got []string
		for _, part := range parts {
			got = append(got, wordsInContext(part)...)
		}
		if diff := cmp.Diff(wordsInContext(source), got); diff != "" {
			t.Fatalf("%q\nbecame %q\n%s", source, parts, diff)
		}
	})
}

// checkSplit checks what holds for any input at all.
func checkSplit(t rapid.TB, source string, limits Limits) []string {
	parts := Split(source, limits)
	for _, part := range parts {
		overSize := limits.size(part) > limits.MaxSize && utf8.RuneCountInString(part) > 1
		brokenRune := utf8.ValidString(source) && !utf8.ValidString(part)
		if isBlank(part) || overSize || brokenRune || !limits.allows(0, CountTables(part)) {
			t.Fatalf("%q has the bad part %q", source, part)
		}
	}
	if !strings.Contains(source, "]:") { // Split moves link definitions, which changes the order of letters
		rest := strings.Join(parts, "")
		for _, r := range source {
			if !unicode.IsLetter(r) {
				continue
			}
			var found bool
			_, rest, found = strings.Cut(rest, string(r))
			if !found {
				t.Fatalf("%q lost %q in %q", source, r, parts)
			}
		}
	}
	return parts
}

func checkAnyInput(t rapid.TB, source string, size int) {
	checkSplit(t, source, Limits{MaxSize: size, MaxTables: 1})
	parts := SplitText(source, Limits{MaxSize: size})
	tooLong := func(part string) bool { return len(part) > size && utf8.RuneCountInString(part) > 1 }
	if strings.Join(parts, "") != source || slices.ContainsFunc(parts, tooLong) {
		t.Fatalf("SplitText(%q) = %q", source, parts)
	}
	if plain := PlainText(source); utf8.ValidString(source) && !utf8.ValidString(plain) {
		t.Fatalf("PlainText(%q) = %q", source, plain)
	}
	if disarmed := DisarmLinks(source); strings.Contains(source, "字") && !strings.Contains(disarmed, "字") {
		t.Fatalf("DisarmLinks(%q) = %q", source, disarmed)
	}
}

func TestAnyInput(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkAnyInput(t, randomMarkup().Draw(t, "source"), rapid.IntRange(1, 80).Draw(t, "size"))
	})
}

func FuzzAnyInput(f *testing.F) {
	f.Add("# a\n\n> 1. ```go\n>    b c\n\n|d|e|\n|-|-|\n|[f]|![g](h)|\n\n[f]: <i> 'j'\n\n\tk\n", uint8(24))
	f.Add("-\t-\ta\n\t===\n<b>\xff</b> <c:d> 字", uint8(5))
	f.Fuzz(func(t *testing.T, source string, size uint8) { checkAnyInput(t, source, int(size)+1) })
}

func TestOnlyWebLinksRemain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := randomMarkup().Draw(t, "source")
		disarmed := DisarmLinks(source)
		walk(gfm().Parser().Parse(text.NewReader([]byte(disarmed))), func(node ast.Node) {
			link, isLink := node.(*ast.Link)
			if node.Kind() == ast.KindImage || (isLink && !isWeb(link.Destination)) {
				t.Fatalf("%q became %q", source, disarmed)
			}
		})
	})
}

func render(t *rapid.T, source string) string {
	var out bytes.Buffer
	if err := gfm().Convert([]byte(source), &out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEscapedTextRendersAsItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := randomMarkup().Draw(t, "text")
		got := strings.TrimSuffix(strings.TrimPrefix(render(t, Escape(text)), "<p>"), "</p>\n")
		got = strings.ReplaceAll(got, "<br>", "")
		if strings.Contains(got, "<") || html.UnescapeString(got) != text {
			t.Fatalf("%q renders as %q", Escape(text), got)
		}
	})
}

func TestCodeCannotLeaveItsBlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := randomMarkup().Draw(t, "code") + "\n"
		_, got, _ := strings.Cut(strings.TrimPrefix(render(t, CodeBlock(randomMarkup().Draw(t, "language"), code)), "<pre>"), ">")
		if html.UnescapeString(got) != code+"</code></pre>\n" {
			t.Fatalf("%q renders as %q", code, got)
		}
	})
}
