package wecom

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	emulator "gatewayd/test/wecom"
)

var approveOrDeny = []chat.Button{{Label: "Approve", Action: "approve:1"}, {Label: "Deny", Action: "deny:1"}}

func TestALongCardIsShownWholeAndChangesOnAClick(t *testing.T) {
	f := start(t, func(f *fixture) { f.timing.click = patience })
	to := f.ask()
	call := strings.Repeat("rm -r x ", 30) + "end"
	id := f.reply(chat.Reply{Key: "ask", To: to, Card: &chat.Card{Title: "Run it?", Text: call, Buttons: approveOrDeny}}, "")
	f.expectChat("**Run it?**\n\n"+call, "card: Run it?")

	f.must(f.dm.Click("alice", f.lastMessage().ID, "Approve"))
	f.assertEqual("the card that was pressed", next(f, f.sink.presses).Message, id)
	f.reply(chat.Reply{Key: "done", To: to, Replaces: "ask", Card: &chat.Card{Title: "Approved", Text: call + "\n\nBy Alice."}}, id)
	f.expectChat("**Run it?**\n\n"+call, "card: Approved")
	card := f.lastMessage().Card
	f.assertEqual("the card's text and buttons", []any{card.Text, len(card.Buttons)}, []any{"By Alice.", 0})
}

func TestADoubleClickIsOnePress(t *testing.T) {
	var clicks openClicks
	press := chat.Press{Action: "approve:1", Person: chat.Person{ID: "alice"}}
	first := clicks.add(&click{press: press})
	began := time.Now()
	if second := clicks.add(&click{press: press}); !first || (second && time.Since(began) < doubleClickWithin/2) {
		t.Errorf("the first click counts: %t; the second: %t", first, second)
	}
}

func TestWithoutAClickOnlyACardsRealChangesArePosted(t *testing.T) {
	f := start(t)
	to := f.ask()
	var id chat.MessageID
	for _, card := range []chat.Card{
		{Title: "Working", Buttons: approveOrDeny},
		{Title: "Half done", Buttons: approveOrDeny},
		{Title: "Failed", Buttons: []chat.Button{{Label: "Try again", Action: "retry:1"}}},
		{Title: "Expired"},
	} {
		id = f.reply(chat.Reply{Key: "card", To: to, Replaces: "card", Card: &card}, id)
	}
	f.expectChat("card: Working", "card: Failed", "**Expired**")
}

func TestManyOrLongOptionsAllShow(t *testing.T) {
	f := start(t)
	card := &chat.Card{Title: "Which?"}
	for n := range 8 {
		card.Buttons = append(card.Buttons, chat.Button{Label: fmt.Sprint("一个按钮上放不下的很长的选项", n), Action: fmt.Sprint("pick:", n)})
	}
	f.reply(chat.Reply{Key: "ask", To: f.ask(), Card: card}, "")
	shown := f.dm.Messages()[1:]
	f.assertEqual("the labels in the text, and the buttons of each card",
		[]int{strings.Count(shown[0].Text, "很长的选项"), len(shown[1].Card.Buttons), len(shown[2].Card.Buttons)}, []int{8, 6, 2})
}

func TestARejectedPartGoesInAPlainerForm(t *testing.T) {
	f := start(t)
	to := f.ask()
	to.ReplyTo = ""
	picture := &chat.Upload{Name: "a.png", Content: strings.NewReader("\x89PNG\r\n\x1a\n")}
	f.reply(chat.Reply{Key: "picture", To: to, File: picture}, "")
	for _, r := range []chat.Reply{
		{Key: "refused picture", File: picture},
		{Key: "card", Card: &chat.Card{Title: "Run it?", Text: "/approve 1", Buttons: approveOrDeny}},
		{Key: "text", Text: strings.Repeat("a", 3000) + "\n\n" + strings.Repeat("b", 3000)},
	} {
		f.server.Inject(emulator.Fault{Kind: emulator.Refuse, Cmd: cmdPush, Code: codeTooLong, Times: 1})
		r.To = to
		f.reply(r, "")
	}
	f.expectChat("image: a.png", "file: a.png", "**Run it?**\n\n/approve 1", strings.Repeat("a", 3000), strings.Repeat("b", 3000))
}

func TestFilesAreSentWithinWeComsLimits(t *testing.T) {
	f := start(t)
	to := f.ask()
	filePart := func(data []byte) chat.Part {
		return f.Split(chat.Reply{Key: "file", To: to, File: &chat.Upload{Name: "a.bin", Content: bytes.NewReader(data)}})[0]
	}
	f.expectFailure(t.Context(), filePart(nil), chat.Rejected)
	f.expectFailure(t.Context(), filePart(make([]byte, maxFileBytes+1)), chat.Rejected)

	data := bytes.Repeat([]byte{1, 2, 3}, chunkBytes+1)
	f.server.Inject(emulator.Fault{Kind: emulator.Refuse, Cmd: cmdUploadChunk, Code: codeSystemBusy, Times: 1})
	f.expectFailure(t.Context(), filePart(data), chat.Unavailable)
	_, err := f.Send(t.Context(), filePart(data))
	f.must(err)
	f.assertEqual("the file is whole", bytes.Equal(f.lastMessage().File.Data, data), true)
}

func TestTagsAndImagesAreDisarmed(t *testing.T) {
	for text, want := range map[string]string{
		"<@all> <THINK>a</think>":      "<\u2060@all> <\u2060THINK>a<\u2060/think>",
		"a < b, List<T> and x@y.com <": "a < b, List<T> and x@y.com <",
		"![a](https://example.com/a)":  "[a](https://example.com/a)",
	} {
		if got := disarm(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAFrameFullOfTagsStaysWithinTheLimit(t *testing.T) {
	f := start(t)
	preview, _ := f.beginPreview(t.Context(), f.ask())
	f.must(preview.Show(t.Context(), chat.Frame{Text: strings.Repeat("<@", pageBytes/2), Tool: "shell", Elapsed: time.Hour}))
}
