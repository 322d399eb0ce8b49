package slack

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	fake "gatewayd/test/slack"
)

func TestMarkdownAsPeopleSeeIt(t *testing.T) {
	s := connected(t)
	for source, want := range map[string]string{
		"# Title\n\nsnake_case \\*x\\* &lt;b&gt; \\&amp;":   "Title\n\nsnake_case *x* <b> &amp;",
		"3. a\n   - b\n4. c\n\n   more\n5.":                 "3. a\n  • b\n4. c\nmore\n5.  ",
		"**注意：**周五~~（作废）~~停电":                               "注意：周五（作废）停电",
		"- [x] done\n- [ ] open":                            "• ☑ done\n• ☐ open",
		"> one\n>\n> two\n\n```go\na && *b\n```":            "> one\n\ntwo\na && *b",
		"| 名字 | n |\n|-|-|\n| a | [1](https://a.b) |":       "名字 | n\n--------\na    | 1 (https://a.b)",
		"|a|b|\n|-|-|\n|c|d|kept|":                          "a | b\n-----\nc | d | kept",
		"[a](slack://open) ![b](https://a.b/c.png) a@b.com": "a (slack://open) b (https://a.b/c.png) a@b.com",
		"<div>\nx\n</div>":                                  "<div>\nx\n</div>",
		"[only]: https://a.b":                               "[only]: https://a.b",
	} {
		s.reply(chat.Reply{To: addressOf(s.direct), Text: source})
		texts := botTexts(s.direct)
		assertEqual(t, texts[len(texts)-1], want)
	}
	assertEqual(t, s.server.Refusals(), nil)
}

func TestStylesAndLinks(t *testing.T) {
	got := platforms.MustJSON(richBlocks("**a _b_**~~`c`~~ https://a.b"))
	assertEqual(t, string(got), `[{"type":"rich_text","elements":[{"type":"rich_text_section","elements":[`+
		`{"type":"text","text":"a ","style":{"bold":true}},{"type":"text","text":"b","style":{"bold":true,"italic":true}},`+
		`{"type":"text","text":"c","style":{"strike":true,"code":true}},{"type":"text","text":" "},`+
		`{"type":"link","url":"https://a.b","text":"https://a.b"}]}]}]`)
}

func generatedText(random *rand.Rand) string {
	pieces := []string{
		"<!channel>", "<!here|x>", "<!everyone>", "<@U123>", "<!subteam^S1>", "@channel", "@here", "@ada",
		"&lt;!channel&gt;", "&#60;@U1>", `\<!here\>`,
		"<", ">", "!", "@", "|", "`", "\n```\n", "\n", "\n\n", "\n> ", "\n- ", "\n1. ", "\n# ",
		" ", "**", "_", "~~", "[", "](", ")", "[](!channel)",
		"[x](@U1)", "https://a.b/", "\n|a|b|\n|-|-|\n", "<div>", "word",
	}
	var text strings.Builder
	for range 1 + random.IntN(12) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// The test covers every way that text is sent: rich and plain, posted and edited, in cards, previews and file names.
func TestNoTextNotifiesAnyoneOrIsRefused(t *testing.T) {
	s := connected(t)
	random := rand.New(rand.NewPCG(1, 2))
	to := addressOf(s.channel)
	live := s.Preview(s.previewOptions(to, new(chat.PreviewState)))
	s.reply(chat.Reply{To: to, File: &chat.Upload{Name: "<!channel> @here.txt", Content: strings.NewReader("x")}})
	for range 80 {
		text := generatedText(random)
		card := &chat.Card{Title: text, Text: text, Buttons: []chat.Button{{Label: text, Action: "a"}}}
		for _, part := range s.Split(chat.Reply{To: to, Text: text, Card: card}) {
			f, err := platforms.DecodeOptional[partFormat](part.Platform)
			s.must(err)
			s.deliver(fallbackParts(part, f, sendPlain)...)
			part.Edits = s.deliver(part)
			s.deliver(part)
		}
		s.must(live.Show(t.Context(), chat.Frame{Text: text, Tool: text}))
	}
	assertEqual(t, s.server.Refusals(), nil)
	for _, m := range s.channel.Messages() {
		if len(m.Notified) > 0 || m.Unfurls {
			t.Errorf("%q notified %q; unfurls: %t", m.Text, m.Notified, m.Unfurls)
		}
	}
}

func TestALinkThatNoButtonTakesIsWrittenOut(t *testing.T) {
	s := connected(t)
	address := "https://example.com/?state=" + strings.Repeat("x", maxURL)
	buttons := []chat.Button{{Label: "Open", URL: address}, {Label: "No", Action: "n"}}
	s.reply(chat.Reply{To: addressOf(s.direct), Card: &chat.Card{Title: "Connect", Buttons: buttons}})
	assertEqual(t, botTexts(s.direct), []string{"Connect\nOpen: " + address})
	assertEqual(t, labels(s.direct.Messages()[0]), []string{"No"})
}

func labels(m fake.Message) (all []string) {
	for _, b := range m.Buttons {
		all = append(all, b.Label)
	}
	return all
}
