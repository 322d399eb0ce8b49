package markdown

import (
	"fmt"
	"strings"
	"testing"
)

// worstCases returns inputs of about size bytes on which a parser or a splitter can take quadratic time.
func worstCases(size int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	half := func(unit string) string { return strings.Repeat(unit, size/2/len(unit)) }
	var definitions strings.Builder
	for i := 0; definitions.Len() < size; i++ {
		fmt.Fprintf(&definitions, "[%d]: u\n\n[%[1]d]\n\n", i)
	}
	return map[string]string{
		"word":             fill("a"),
		"spaces":           "a" + fill(" ") + "b",
		"lines":            fill("a\n"),
		"paragraphs":       fill("*a\n\n"),
		"headings":         fill("# a\n"),
		"quotes":           fill(">") + "a",
		"lists":            fill("- ") + "a",
		"deep blanks":      strings.Repeat("- ", 99) + "a" + fill("\n") + "b",
		"items":            fill("- a\n"),
		"brackets":         half("[") + half("]"),
		"open links":       fill("[a]("),
		"links":            fill("[a](b) "),
		"emphasis":         half("*a ") + half("b_ "),
		"comments":         fill("a <!--\n"),
		"fence":            half("`") + "\n" + half("a\n"),
		"code":             "```\n" + fill("a\n"),
		"tables":           fill("a|b\n-|-\n\n"),
		"wide table":       strings.Repeat("|a", size/8) + "\n" + strings.Repeat("|-", size/8) + "\n" + half("a\n"),
		"heavy header":     strings.Repeat("a", 20000) + "|b\n-|-\n" + fill("a|b\n"),
		"same definition":  fill("[a]: b\n"),
		"many definitions": definitions.String(),
		"long definition":  "[a]: " + half("b") + "\n\n" + half("[a] "),
		"marks":            fill("\u0301"),
		"flags":            fill("🇨🇳"),
	}
}

func TestWorstCasesStayWithinLimits(t *testing.T) {
	for name, source := range worstCases(4 << 10) {
		t.Run(name, func(t *testing.T) { checkAnyInput(t, source, 300) })
	}
}

func BenchmarkWorstCases(b *testing.B) {
	for name, source := range worstCases(1 << 20) {
		for function, run := range map[string]func(){
			"Split":       func() { Split(source, Limits{MaxSize: 28000, MaxTables: 3}) },
			"PlainText":   func() { PlainText(source) },
			"DisarmLinks": func() { DisarmLinks(source) },
		} {
			b.Run(function+"/"+name, func(b *testing.B) {
				for b.Loop() {
					run()
				}
			})
		}
	}
}

func BenchmarkSplit(b *testing.B) {
	long, _ := longReply()
	for name, source := range map[string]string{"fits": long[:2000], "100KB": long} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Split(source, Limits{MaxSize: 28000, Size: jsonSize, MaxTables: 3})
			}
		})
	}
}
