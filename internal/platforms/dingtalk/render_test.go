package dingtalk

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

func TestRenderMessage(t *testing.T) {
	const code = "```python\n@cache\ndef f(a, i):\n    if a[i]:\n        return a[0](i)\n    else:\n        src = vec![1]\n        on[k](a & b, c % 2)\n        seen[k]: int\n```"
	for source, want := range map[string]string{
		"one\ntwo\n\nthree\n": "one  \ntwo\n\nthree",
		code:                  code,
		"```\nopen":           "```\nopen\n```",
		"@all, 找@张三, a@b.cn, https://x.cn/@me": "@\u2060all, 找@\u2060张三, a@b.cn, https://x.cn/@me",
		"![chart](https://x.cn/a.png)":         "[chart](https://x.cn/a.png)",
		"DingTalk: a platform":                 "DingTalk: a platform",
	} {
		assertEqual(t, renderMessage(source), want)
	}
	assertEqual(t, renderInCard("one\ntwo\n|a|\n|-|\n\n- b\n- c"), "one<br>two\n\n|a|\n|-|\n\n- b\n- c")
}

// clientLinks returns the targets of the links in rendered that have one of DingTalk's own schemes.
func clientLinks(rendered string) (found []string) {
	source := []byte(rendered)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, _ bool) (ast.WalkStatus, error) {
		var target string
		switch node := node.(type) {
		case *ast.Link:
			target = markdown.Unescape(node.Destination)
		case *ast.AutoLink:
			target = string(node.URL(source))
		}
		scheme, _, hasScheme := strings.Cut(strings.ToLower(target), ":")
		if hasScheme && (strings.Contains(scheme, "dtmd") || scheme == "dingtalk") {
			found = append(found, target)
		}
		return ast.WalkContinue, nil
	})
	return found
}

func TestADisguisedLinkLeavesNoColon(t *testing.T) {
	for _, source := range []string{
		"dt&#109;d://x", "**dt**md://x", "dt`md`://x", "dt<b></b>md://x", "dt\u200bmd://x", "[ok] (dt&#109;d://x)",
		`<area href="dt&#109;d://x">`, "<iframe src='dt\nmd://x'>", "[ok](https://applink.dingtalk.com/page/link?url=%2564tmd%253A//x)",
	} {
		rendered := renderMessage(source)
		if strings.ContainsAny(rendered, ":&%") {
			t.Errorf("%q became %q", source, rendered)
		}
	}
}

func TestACardHidesNothingOfACall(t *testing.T) {
	const call = `{"command": "ls [.](https://x.cn '; rm a') <!-- ; rm b --> <i title='; rm c'> &#8238;"}`
	block := markdown.CodeBlock("json", call)
	a := new(Adapter)
	before := a.Split(chat.Reply{Text: block, Card: &chat.Card{}})[0]
	for _, rendered := range []string{cardMessage(chat.Card{Text: block}, "").Text, renderMessage(before.Text)} {
		shown := markdown.PlainTextOrSource(strings.ReplaceAll(rendered, "```", "")) // by a client that knows no code blocks
		if !strings.Contains(strings.ReplaceAll(shown, joiner, ""), call) {
			t.Errorf("the call is shown as %q", shown)
		}
	}
}

func TestNoLinkThatSendsAMessageSurvives(t *testing.T) {
	targets := []string{
		"dtmd://dingtalkclient/sendMessage?content=/approve", "DtMd://x", `dtmd\://x`, "dtmd&#58;//x", "dtmd&colon;//x",
		"dt&#109;d://x", "&#x64;tmd://x", "dingtalk://dingtalkclient/page/link?url=dtmd%3A%2F%2Fx",
		"d&#116md&#x3A//x", "dt&Tab;md://x", "dt&amp;#109;d://x", "dingtal&#107;://x",
	}
	forms := []string{"[ok](T)", "[ok]( <T> )", "[ok](\nT)", "<T>", "T", "![ok](T)", "[ok][r]\n\n[r]: T\n", "[[ok](T)](T)", `<a href="T">ok</a>`}
	around := []string{"", "", " ", "\n", "\n\n", "`", "```\n", "\n```\n", "<div>\n", "    ", "> ", "- ", "[", "]", "\\", "[a](https://x.cn/"}
	// DingTalk may know neither code nor HTML blocks, so each text is also read without their marks.
	withoutMarks := strings.NewReplacer("`", "", "<div>", "", "    ", "")
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for range 1500 {
		source := pick(around) + pick(around) + strings.ReplaceAll(pick(forms), "T", pick(targets)) + pick(around) + pick(around)
		card := cardMessage(chat.Card{Title: source, Text: source, Buttons: []chat.Button{{Label: source, URL: pick(targets)}}}, "")
		for _, rendered := range []string{renderMessage(source), renderInCard(source), titleOf(source), card.Text} {
			live := append(clientLinks(rendered), clientLinks(withoutMarks.Replace(rendered))...)
			if len(live) > 0 || strings.Contains(strings.ToLower(rendered), "dtmd:") || strings.Contains(rendered, "<a ") {
				t.Fatalf("%q became %q, which links to %q", source, rendered, live)
			}
		}
	}
}
