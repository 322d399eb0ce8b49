package markdown

import "testing"

func checkAll(t *testing.T, convert func(string) string, cases map[string]string) {
	t.Helper()
	for source, want := range cases {
		if got := convert(source); got != want {
			t.Errorf("%q\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestPlainText(t *testing.T) {
	checkAll(t, PlainText, map[string]string{
		"# Title\n**bold** `a*b\\*` ~~no~~\nnext":       "Title\n\nbold a*b\\* ~~no~~\nnext",
		`\*a\* &amp; \&amp; &#20320; &nope;`:            "*a* & &amp; 你 &nope;",
		"```py\nif a:\n\tb\n\n  c\n```\n\n    d\n\n***": "if a:\n\tb\n\n  c\n\nd\n\n---",
		"```sh run.sh\nls\n```":                         "sh run.sh\nls",
		"3. a\n   - [x] b\n4. c":                        "3. a\n   - [x] b\n4. c",
		"> a\n>\n> - b\n>\n> - c":                       "> a\n>\n> - b\n>\n> - c",
		"a | b\n--|--\n`x\\|y` | 2 | extra\n| | 3":      "a | b\nx|y | 2 | extra\n | 3",
		`[a](http://b "c") ![d](e.png) <http://f>`:      "a (http://b c) d (e.png) http://f",
		"[http://a](http://a)":                          "http://a",
		"[a]\n\n[a]: /u\n[^1]: note":                    "a (/u)\n\n[^1]: note",
		"List<T> x\n\n<script>\n  a*b*\n</script>":      "List<T> x\n\n<script>\n  a*b*\n</script>",
	})
}

func TestPlainTextOrSource(t *testing.T) {
	checkAll(t, PlainTextOrSource, map[string]string{
		"**bold**": "bold",
		"```\n```": "```\n```",
	})
}

func TestDisarmLinks(t *testing.T) {
	const harmless = "[a](HTTPS://b) <http://c> `[d](e)` \\[f](g) [h]\n\n```\n![i](j)\n```\n\n    [k](l)"
	checkAll(t, DisarmLinks, map[string]string{
		harmless:                            harmless,
		"see [**main**](src/my_app.go) now": `see **main** (src/my\_app.go) now`,
		`[a](<b c> "d")`:                    "a (b c d)",
		"[a]() [b](b) [](c)":                "a b c",
		"> [a\n> b](c)\n> d":                "> a\n> b (c)\n> d",
		"[a][r]\n\n[r]: /u":                 "a (/u)\n\n[r]: /u",
		"![a](http://b) ![c](d.png)":        "[a](http://b) c (d.png)",
		"![](http://b)":                     `[http\://b](http://b)`,
		"wow!![a](http://b)":                `wow\![a](http://b)`,
		"![a][r]\n\n[r]: http://b":          "[a][r]\n\n[r]: http://b",
		"[![a](http://b)](http://c)":        `[a (http\://b)](http://c)`,
		"[[a](b)](c)":                       "a (b) (c)",
		"<mailto:a@b.c> <d@e.f>":            `mailto:a\@b.c d\@e.f`,
		"- [1. Intro](#intro)":              `- &#8203;1. Intro (\#intro)`,
		"a | b\n--|--\n[c](d\\|e) | [f](g)": "a | b\n--|--\nc (d\\|e) | f (g)",
	})
}

func TestEscape(t *testing.T) {
	checkAll(t, Escape, map[string]string{
		"Hello, world (v1.2): a-b.": "Hello, world (v1.2): a-b.",
		"1. *a*\n- <at id=all>":     "1\\. \\*a\\*  \n\\- &#60;at id=all>",
		"  a\n\nb\n":                "&#32; a&#10;  \nb&#10;",
	})
}

func TestCodeBlock(t *testing.T) {
	if got, want := CodeBlock("go`\n# x", "a\n````\nb"), "`````go # x\na\n````\nb\n`````"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
