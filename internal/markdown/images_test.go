package markdown

import "testing"

func TestTakeImages(t *testing.T) {
	for source, want := range map[string]string{
		"See ![the **chart**](a.png).":      "See the **chart**.",
		"![](a.png \"title\")":              "",
		"![x][1]\n\n[1]: a.png":             "x\n\n[1]: a.png",
		"![x](<a\\.png>) ![y](refused.png)": "x ![y](refused.png)",
		"`![x](a.png)` [x](a.png)":          "`![x](a.png)` [x](a.png)",
		"```\n![x](a.png)\n```":             "```\n![x](a.png)\n```",
		"![x](https://example.com/a.png)":   "![x](https://example.com/a.png)",
	} {
		got := TakeImages(source, func(target string) bool { return target == "a.png" || target == "https://example.com/a.png" })
		if got != want {
			t.Errorf("%q became %q, want %q", source, got, want)
		}
	}
}
