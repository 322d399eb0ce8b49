package telegram

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	fake "gatewayd/test/telegram"
)

func TestRender(t *testing.T) {
	for _, c := range []struct{ source, text, entities string }{
		{"# T\n\n😀 **a *b*** ~~c~~", "T\n\n😀 a b c", "bold(T) bold(a b) italic(b) strikethrough(c)"},
		{"**a `b` c**", "a b c", "bold(a ) code(b) bold( c)"},
		{"```java\n@Override\n```", "@Override", "pre(@Override)java"},
		{"> a\n>> b", "a\n\nb", "blockquote(a\n\nb)"},
		{"3. a\n   - [x] b\n4. c", "3. a\n    • ☑ b\n4. c", ""},
		{"[`a`][r]\n\n[r]: https://b.c/?d&amp;e", "a", "text_link(a)https://b.c/?d&e"},
		{"[Bob](tg://user?id=1) ![](https://a.b/c)", "Bob (tg://user?id=1) https://a.b/c", ""},
		{`<b>a</b> \* &lt; \&lt;`, "<b>a</b> * < &lt;", ""},
		{"@bobby a@b.cd &#64;bobby", "@\u2060bobby a@b.cd @\u2060bobby", ""},
		{"https://a.bc/@me", "https://a.bc/@\u2060me", "text_link(https://a.bc/@\u2060me)https://a.bc/@me"},
		{"|名|b|\n|-|-|\n|ccc|d|e|", "名  | b\nccc | d | e", "pre(名  | b\nccc | d | e)"},
		{"**注意：**周五点**“保存”**吧", "注意：周五点“保存”吧", "bold(注意：) bold(“保存”)"},
		{"[a]: b", "[a]: b", ""},
	} {
		text, entities := render(c.source).textAndEntities()
		var marks []string
		for _, e := range entities {
			marks = append(marks, fmt.Sprintf("%s(%s)%s", e.Type, fake.Entity{Offset: e.Offset, Length: e.Length}.In(text), e.URL+e.Language))
		}
		if got := strings.Join(marks, " "); text != c.text || got != c.entities {
			t.Errorf("%q:\n got %q %q\nwant %q %q", c.source, text, got, c.text, c.entities)
		}
	}
}

func TestWhatGrowsWhenRenderedIsCutAgain(t *testing.T) {
	s := newFixture(t).connect()
	s.reply(chat.Reply{Text: strings.Repeat("`@code` ", 300)})
	s.reply(chat.Reply{Text: "|" + strings.Repeat("w", 24) + "|b|\n|-|-|\n" + strings.Repeat("|a|row|\n", 400)})
	buttons := []chat.Button{{Label: "OK", Action: "ok"}}
	s.reply(chat.Reply{Card: &chat.Card{Title: "T", Text: strings.Repeat("@", chat.MaxCardText), Buttons: buttons}})
	all := strings.Join(texts(s.ann), "")
	s.assertEqual([]int{strings.Count(all, "code"), strings.Count(all, "row"), strings.Count(all, "@")}, []int{300, 400, 300 + chat.MaxCardText})
	s.assertEqual([]any{len(latest(s.ann).Buttons), len(s.server.Refusals())}, []any{1, 0})
}

func TestAnyTextIsTakenAndMentionsNobody(t *testing.T) {
	s := newFixture(t).connect()
	fragment := rapid.SampledFrom([]string{
		"@", "bobby", "@bobby", "&#64;", `\`, "*", "**", "_", "~~", "`", "\n```\n", "\n", "\n\n", " ", "\r", "> ", "- ", "1. ", "# ", "    ",
		"[", "]", "![", "](tg://user?id=1)", "](https://a.bc/@bobby)", "<tg://user?id=1>", "https://a.bc/", "www.a.bc", "|", "\n|-|-|\n",
		"[r]", "\n[r]: TG://user?id=1\n", "😀", "名", "\xff", "&nbsp;", strings.Repeat("@bobby ", 300),
	})
	chats := 0
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(fragment, 0, 30).Draw(t, "text"), "")
		chats++
		c := s.bot.Direct(fmt.Sprint("person", chats))
		preview, _ := s.startPreview(addressOf(c), "")
		s.must(preview.Show(s.Context(), chat.Frame{Text: text, Tool: "@bobby"}))
		s.reply(chat.Reply{To: addressOf(c), Text: text, Card: &chat.Card{Title: truncate(text, 50), Text: text}})
		for _, part := range encodeParts(splitPlain(markdown.PlainTextOrSource(text)), "plain", addressOf(c), chat.English) {
			_, err := s.Send(s.Context(), part)
			s.must(err)
		}
		for _, m := range c.Messages() {
			if len(m.Notified) > 0 {
				t.Fatalf("%q notified %q", m.Text, m.Notified)
			}
		}
		if refusals := s.server.Refusals(); len(refusals) > 0 {
			t.Fatalf("refused: %q", refusals)
		}
	})
}

func BenchmarkSplit(b *testing.B) {
	const section = "## Step\n\nRun **this** with `care`, then [read](https://a.bc):\n\n```sh\nmake test\n```\n\n"
	reply := chat.Reply{Text: strings.Repeat(section, 100)}
	b.SetBytes(int64(len(reply.Text)))
	for b.Loop() {
		new(Adapter).Split(reply)
	}
}
