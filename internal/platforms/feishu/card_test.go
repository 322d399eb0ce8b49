package feishu

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/chat"
	emulator "gatewayd/test/feishu"
)

const png = "\x89PNG\r\n\x1a\nand so on"

func approval() chat.Card {
	return chat.Card{Title: "Run it?", Tone: chat.Attention, Text: "`ls` <at id=all></at>", Buttons: []chat.Button{
		{Label: "Approve", Tone: chat.Good, Action: "yes/1"},
		{Label: "Read", URL: "https://example.com/a"},
		{Label: "Bad", URL: "javascript:x"},
	}}
}

// overwrite delivers a card in the place of a message, or as a new one.
func (s *setup) overwrite(key string, id string, card chat.Card) {
	s.t.Helper()
	parts := s.Split(chat.Reply{Key: key, To: s.toAlice(), Card: &card, Replaces: "earlier"})
	for attempts := 0; len(parts) > 0; attempts++ {
		if parts[0].Replaces != "" {
			parts[0].Edits = chat.MessageID(id)
		}
		switch failure := s.attempt(parts[0]); {
		case failure == nil:
			parts = parts[1:]
		case attempts > 20 || (failure.Reason == chat.Rejected && len(failure.Replacements) == 0):
			s.t.Fatal(failure)
		case failure.Reason == chat.Rejected:
			parts = slices.Concat(failure.Replacements, parts[1:])
		}
	}
}

func TestCardIsPressedAndOverwritten(t *testing.T) {
	s := start(t)
	s.overwrite("ask", "", approval())
	card := botMessages(s.dm)[0]
	buttons := []emulator.Button{{Label: "Approve", Value: map[string]any{"id": "yes/1"}}, {Label: "Read", URL: "https://example.com/a"}}
	if diff := cmp.Diff(buttons, card.Buttons); diff != "" || card.MentionsAll || !strings.HasPrefix(card.Text, "Run it?\n`ls`") {
		t.Errorf("the card shows %+v: %s", card, diff)
	}
	toast, err := s.dm.Click("bob", card.ID, "Approve")
	want := chat.Press{Action: "yes/1", Person: chat.Person{ID: idOf("bob")}, Chat: chat.ChatID(s.dm.ID), Message: chat.MessageID(card.ID)}
	if got := next(t, s.sink.pressed); err != nil || toast != "Noted" || got != want {
		t.Errorf("toast %q, press %+v: %v", toast, got, err)
	}
	s.sink.broken.Store(true)
	if toast, err := s.dm.Click("bob", card.ID, "Approve"); err != nil || !strings.Contains(toast, "try again") {
		t.Errorf("a click that failed: %q, %v", toast, err)
	}

	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routePatch, Code: 200810, Times: 1})
	const locked = "ErrCode: 11310; ErrMsg: card action is lock"
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routePatch, Code: 230099, Msg: locked, Times: 1})
	s.overwrite("settle", card.ID, chat.Card{Title: "Approved", Text: "by Bob"})
	if said := botMessages(s.dm); len(said) != 1 || said[0].Text != "Approved\nby Bob" || len(said[0].Buttons) > 0 {
		t.Errorf("the chat shows %+v", said)
	}
}

func TestCardThatCannotBeOverwrittenIsSentAnew(t *testing.T) {
	s := start(t)
	s.overwrite("ask", "", approval())
	for n, code := range []int{230071, 230072, 230075, 230031, 230011, 230110, 200810} {
		in := s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routePatch, Code: code})
		s.overwrite(fmt.Sprint(code), botMessages(s.dm)[0].ID, approval())
		if said := botMessages(s.dm); len(said) != n+2 || said[n+1].Type != "interactive" {
			t.Fatalf("code %d: the chat shows %+v", code, said)
		}
		in.Lift()
	}
}

func TestRefusedCardFallsBackToPostThenText(t *testing.T) {
	s := start(t)
	for _, cause := range []int{11310, 200570, 100290, 200621, 200861} {
		in := s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Carrying: "schema", Code: 230099, Msg: fmt.Sprint("ErrCode: ", cause)})
		s.overwrite(fmt.Sprint(cause), "", approval())
		said := botMessages(s.dm)
		if last := said[len(said)-1]; last.Type != "post" || !strings.Contains(last.Text, "[Read](https://example.com/a)") {
			t.Errorf("cause %d: the chat shows %+v", cause, said)
		}
		in.Lift()
	}
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: routeCreate, Code: 230001, Times: 2})
	s.overwrite("plain", "", approval())
	if m := botMessages(s.dm)[5]; m.Type != "text" || m.MentionsAll || !strings.Contains(m.Text, "https://example.com/a") {
		t.Errorf("the last resort: %+v", m)
	}
}

func TestEditFallsBackFromPostToText(t *testing.T) {
	s := start(t)
	s.mustDeliver(s.part(s.toAlice(), "a card that went out as a post"))
	id := botMessages(s.dm)[0].ID
	s.overwrite("first", id, chat.Card{Title: "Approved"})
	if said := botMessages(s.dm); len(said) != 1 || said[0].Text != "**Approved**" {
		t.Errorf("the chat shows %+v", said)
	}
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Carrying: "zh_cn", Code: 230001})
	s.overwrite("second", id, chat.Card{Title: "Done"})
	if said := botMessages(s.dm); len(said) != 1 || said[0].Text != "Done" || said[0].Type != "text" {
		t.Errorf("the chat shows %+v", said)
	}
}

func (s *setup) upload(to chat.Address, name, data string) *chat.SendError {
	return s.deliver(s.Split(chat.Reply{Key: name, To: to, File: &chat.Upload{Name: name, Content: strings.NewReader(data)}})...)
}

func TestFilesStayInTheirTopicUnderTheirChineseNames(t *testing.T) {
	s := start(t)
	group := s.platform.NewTopicGroup("alice", s.app)
	group.Say("question")
	to := s.nextMessage().ReplyAddress()
	s.app.InvalidateTokens() // the upload is repeated, and must not then be empty
	for n, c := range []struct{ name, data, messageType, shownAs string }{
		{"报告 (终).pdf", "%PDF", "file", "报告 (终).pdf"},
		{"a/\"b\"\r\n.mp4", "video", "file", "ab.mp4"},
		{"chart", png, "image", "image"},
		{"huge.png", png + strings.Repeat("x", maxImageBytes), "file", "huge.png"},
	} {
		if failure := s.upload(to, c.name, c.data); failure != nil {
			t.Fatal(failure)
		}
		m := botMessages(group)[n]
		if m.Type != c.messageType || m.File.Name != c.shownAs || string(m.File.Data) != c.data || m.ThreadID != string(to.Thread) {
			t.Errorf("%s arrived as %s %q in %q", c.name, m.Type, m.File.Name, m.ThreadID)
		}
	}
}

func TestRefusedUploads(t *testing.T) {
	s := start(t)
	for code, asFile := range map[int]bool{234011: true, 234039: true, 230055: true, 234006: false, 234010: false, 99991672: false} {
		fault := emulator.Fault{Kind: emulator.Refused, Route: "images", Code: code, Times: 1}
		if code == 230055 {
			fault.Route = routeCreate
		}
		s.platform.Inject(fault)
		name := fmt.Sprint(code, ".png")
		failure := s.upload(s.toAlice(), name, png)
		arrived := slices.ContainsFunc(botMessages(s.dm), func(m emulator.Message) bool { return m.Type == "file" && m.File.Name == name })
		if arrived != asFile || (!asFile && failure.Reason != chat.Rejected) || len(s.Problems()) > 0 {
			t.Errorf("code %d: arrived %v, %v; problems: %q", code, arrived, failure, s.Problems())
		}
	}
	before := s.calls()
	if failure := s.upload(s.toAlice(), "empty", ""); failure == nil || failure.Reason != chat.Rejected || s.calls() != before {
		t.Errorf("an empty file: %v", failure)
	}
}
