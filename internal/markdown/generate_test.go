package markdown

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// A generator writes random Markdown of every block kind, in which each word is unique.
type generator struct {
	*rapid.T
	words       int
	definitions []string
}

func (g *generator) upTo(n int) int { return rapid.IntRange(1, n).Draw(g.T, "n") }

func (g *generator) oneOf(choices ...string) string { return choices[g.upTo(len(choices))-1] }

func (g *generator) some(most int, separator string, write func() string) string {
	pieces := make([]string, g.upTo(most))
	for i := range pieces {
		pieces[i] = write()
	}
	return strings.Join(pieces, separator)
}

// fill puts a new word in place of each W.
func (g *generator) fill(pattern string) string {
	for strings.Contains(pattern, "W") {
		g.words++
		pattern = strings.Replace(pattern, "W", fmt.Sprintf("w%dx", g.words), 1)
	}
	return pattern
}

func (g *generator) line() string {
	return g.fill("W ") + g.some(12, " ", func() string {
		if g.upTo(20) == 20 {
			label := fmt.Sprintf("r%d", len(g.definitions))
			g.definitions = append(g.definitions, fmt.Sprintf("[%s]: /%[1]s", label))
			return g.fill("[W][" + label + "]")
		}
		return g.fill(g.oneOf(
			"W", "W 你好。", "**W W**", "`W W`", "[W W](/u)", "&amp;", "# W", "- W", "> W", "1. W", "~~~ W", "--- W", "<b>W</b>",
		))
	})
}

func (g *generator) code() string {
	return g.some(12, "\n", func() string {
		return g.fill(g.oneOf("W", "", "\tW", "   W", "# W", "W ``` ~~~", "W | W\n--|--", "[r0]: W", strings.Repeat("W ", 30)))
	})
}

func (g *generator) block(depth int) string {
	kinds := []func() string{
		func() string { return g.some(4, g.oneOf("\n", "  \n", "\n     # "), g.line) },
		func() string { return g.oneOf("# ", "###### ") + g.line() },
		func() string { return g.line() + g.oneOf("\n===", "\n---") },
		func() string { return g.oneOf("***", "___") },
		func() string { return g.fill("W\n\n") + prefixLines(g.code(), "    ", "    ") },
		func() string { return g.fill(g.oneOf("<div>\nW\n</div>", "<!-- W\n\nW -->", "<pre>\n  W\n</pre>")) },
		func() string {
			fence := g.oneOf("```", "~~~", "`````")
			return fence + g.oneOf("", "go", " sh title=x") + "\n" + g.code() + "\n" + fence
		},
		func() string {
			row := func() string { return g.fill(g.oneOf("| W | W |", "W | `W`", "| W |")) }
			return g.oneOf("| h | h |\n|---|:-:|\n", "h | h\n--|--\n") + g.some(12, "\n", row)
		},
	}
	if depth < 3 {
		inner := func() string { return g.some(3, "\n\n", func() string { return g.block(depth + 1) }) }
		kinds = append(kinds,
			func() string { return prefixLines(inner(), "> ", "> ") },
			func() string { return prefixLines(g.oneOf("```\n", "~~~\n")+g.code(), "> ", "> ") }, // unclosed
			func() string { return "> " + g.line() + "\n" + g.line() },                           // lazy
			func() string { return g.some(5, "\n", func() string { return g.oneOf("- [ ] ", "- [x] ") + g.line() }) },
			func() string {
				marker := g.oneOf("- ", "+   ", "1. ", "10) ")
				return g.some(3, g.oneOf("\n", "\n\n"), func() string { return prefixLines(inner(), marker, strings.Repeat(" ", len(marker))) })
			})
	}
	return kinds[g.upTo(len(kinds))-1]()
}

func document(t *rapid.T) string {
	g := &generator{T: t}
	source := g.some(8, "\n\n", func() string { return g.block(0) })
	source += "\n\n" + strings.Join(g.definitions, "\n")
	return strings.ReplaceAll(source, "\n", g.oneOf("\n", "\r\n"))
}

// randomMarkup generates pieces of markup in random order.
func randomMarkup() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{
		"\n", "\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "a", "word", "字", "```", "~~~", "`", "> ", ">",
		"- ", "-", "1. ", "2)", "*", "_", "#", "=", "+", "|", "a|b\n-|-\n", ":", "[", "]", "(", ")",
		"[a]", "[a]: b", "](c)", "!", "<", "<a>", "&", "&amp;", `\`, "http://a.b", "www.a.b", "a@b.c", "\u00a0",
	})
	return rapid.Map(rapid.SliceOfN(pieces, 0, 60), func(s []string) string { return strings.Join(s, "") })
}
