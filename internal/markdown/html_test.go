package markdown

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

func TestHTML(t *testing.T) {
	const opens = `" target="_blank" rel="noopener noreferrer">`
	for source, want := range map[string]string{
		"**bold** ~~gone~~\n`x<y`":        "<p><strong>bold</strong> <del>gone</del><br>\n<code>x&lt;y</code></p>",
		"|a|\n|-:|\n|1|":                  `<td align="right">1</td>`,
		"<script>alert(1)</script>":       "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"a <img src=x onerror=alert(1)>":  "<p>a &lt;img src=x onerror=alert(1)&gt;</p>",
		"[a](https://example.com/?a&b)":   `<a href="https://example.com/?a&amp;b` + opens + "a</a>",
		"see https://example.com":         `<a href="https://example.com` + opens + "https://example.com</a>",
		"![a](https://example.com/a.png)": `<p><a href="https://example.com/a.png` + opens + "a</a></p>",
		"![](https://example.com/a.png)":  opens + "https://example.com/a.png</a>",
		"[a](javascript:alert(1))":        "<p>a</p>",
		"[a](&#106;avascript:alert(1))":   "<p>a</p>",
		"<javascript:alert(1)>":           "<p>javascript:alert(1)</p>",
		"[a](/api/v1/audit) [b](//b.c)":   "<p>a b</p>",
		"- [x] done":                      `<li><input checked="" disabled="" type="checkbox"> done</li>`,
		"1. [ ] open":                     `<li><input disabled="" type="checkbox"> open</li>`,
		"- [x](https://x.com)":            `<li><a href="https://x.com` + opens + "x</a></li>",
		"[x] and\n- a [x] b":              "<p>[x] and</p>\n<ul>\n<li>a [x] b</li>",
	} {
		if got := HTML(source); !strings.Contains(got, want) {
			t.Errorf("HTML(%q) = %q, want %q in it", source, got, want)
		}
	}
}

func TestHTMLHasOnlySafeTagsAndAttributes(t *testing.T) {
	pieces := []string{
		"<script>", "<img src=x ", "<!--", ">", "<", "[", "![", "]", "](", ")", "[a]: ", "[a]", `"`, "'", "\\", "&#106;",
		"javascript:", "data:text/html,", "https://example.com/", " onclick=", "```", "`", "*", "# ", "- ", "[x] ", "|", "|-|", "\n", "\n\n", " ", "a",
	}
	tags := strings.Fields("p br em strong del code pre a h1 h2 h3 h4 h5 h6 ul ol li hr blockquote table thead tbody tr th td input")
	rapid.Check(t, func(t *rapid.T) {
		out := HTML(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30).Draw(t, "pieces"), ""))
		for tokens := html.NewTokenizer(strings.NewReader(out)); tokens.Next() != html.ErrorToken; {
			token := tokens.Token()
			if token.Type != html.TextToken && !slices.Contains(tags, token.Data) {
				t.Fatalf("%v in %q", token, out)
			}
			for _, a := range token.Attr {
				isLink := a.Key == "href" && strings.HasPrefix(a.Val, "https://")
				isBox := (a.Key == "type" && a.Val == "checkbox") || a.Key == "checked" || a.Key == "disabled"
				if !isLink && !isBox && !slices.Contains([]string{"target", "rel", "class", "align", "start"}, a.Key) {
					t.Fatalf("%v in %q", a, out)
				}
			}
		}
	})
}
