package feishu

// These tests cover what live tenants do that Feishu's documentation does not say.

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	emulator "gatewayd/test/feishu"
)

const routeNames = "POST /open-apis/contact/v3/users/basic_batch"

// contentsOf downloads a message's attachments.
func (s *setup) contentsOf(m chat.Message) (contents []string) {
	s.t.Helper()
	for _, file := range m.Attachments {
		var data bytes.Buffer
		if err := s.Download(s.t.Context(), file, &data, 100); err != nil {
			s.t.Error(err)
		}
		contents = append(contents, file.Name+" "+data.String())
	}
	return contents
}

func TestFilesArriveHoweverTheyAreSent(t *testing.T) {
	s := start(t)
	files := []emulator.File{{Name: "a.txt", Data: []byte("A")}, {Name: "b.txt", Data: []byte("B")}}
	elsewhere := s.platform.NewGroup("bob")
	inner := elsewhere.Post(emulator.Draft{Forward: []*emulator.Posted{elsewhere.Post(emulator.Draft{File: &files[1]})}})
	forward := []*emulator.Posted{elsewhere.Post(emulator.Draft{Text: "compare", Files: files[:1]}), inner}
	for name, d := range map[string]emulator.Draft{
		"with a caption":             {Text: "compare", Files: files},
		"as an unsupported type":     {Text: "compare", Files: files, Unsupported: true},
		"forwarded":                  {Forward: forward},
		"as an unsupported forward ": {Forward: forward, Unsupported: true},
	} {
		heard := s.expanded(s.dm, d)
		quoted, err := s.Fetch(t.Context(), heard.Chat, heard.ID)
		quoted, _ = s.Expand(t.Context(), quoted)
		for _, m := range []chat.Message{heard, quoted} {
			if got := s.contentsOf(m); err != nil || !slices.Equal(got, []string{"a.txt A", "b.txt B"}) || !strings.Contains(m.Text, "compare") {
				t.Errorf("%s: %q with %q, %v", name, m.Text, got, err)
			}
		}
	}
}

func TestCardIsReadBehindItsUpgradeNotice(t *testing.T) {
	s := start(t)
	alert := emulator.Draft{From: "monitor", ByBot: true, Card: `{"schema":"2.0","body":{"elements":[{"tag":"markdown","content":"disk full"}]}}`}
	group := s.platform.NewGroup("alice", s.app)
	group.Post(alert)
	if m := s.nextMessage(); m.Text != "[Card]\n\ndisk full" {
		t.Errorf("in an event: %q", m.Text)
	}
	s.dm.Post(emulator.Draft{Card: alert.Card, Missed: true})
	history, err := s.History(t.Context(), s.toAlice(), time.Time{}, 1)
	if err != nil || len(history) != 1 {
		t.Fatal(history, err)
	}
	if m, err := s.Expand(t.Context(), history[0]); err != nil || m.Text != "[Card]\n\ndisk full" {
		t.Errorf("in history: %q, %v", m.Text, err)
	}
	forwarded := s.expanded(s.dm, emulator.Draft{Forward: []*emulator.Posted{s.platform.NewGroup("bob").Post(alert)}})
	if !strings.Contains(forwarded.Text, "**monitor**") || !strings.HasSuffix(forwarded.Text, "> disk full") {
		t.Errorf("in a forward: %q", forwarded.Text)
	}
}

func TestAppOfTheOtherBrandIsToldToSetItsDomain(t *testing.T) {
	t.Parallel()
	s := newSetup(t)
	s.app.MoveToOtherBrand()
	findings := s.Diagnose(t.Context())
	if last := findings[len(findings)-1]; !strings.Contains(last.Fix, "domain: lark") {
		t.Errorf("doctor says %+v", last)
	}
	s.connect()
	s.waitUntil("the socket is refused", func() bool { return s.hasProblem("1000040351") })
	if !s.hasProblem("domain: lark") {
		t.Errorf("problems: %q", s.Problems())
	}
}

func TestDoctorListsScopesThatTheBotDoesNotUse(t *testing.T) {
	t.Parallel()
	s := newSetup(t)
	s.app.SetScopes(append(Scopes(), "docx:document")...)
	if findings := fmt.Sprint(s.Diagnose(t.Context())); !strings.Contains(findings, "docx:document") {
		t.Errorf("doctor says %s", findings)
	}
}

func TestInvalidFieldIsNamedAndNotMendedWithOtherContent(t *testing.T) {
	s := start(t)
	p := s.part(s.toAlice(), "*hi*")
	p.Key = strings.Repeat("k", 51)
	if failure := s.attempt(p); failure == nil || failure.Replacements != nil || !strings.Contains(failure.Error(), "uuid") {
		t.Errorf("got %#v", failure)
	}
}

func TestDirectMessagesArriveWhereSendsAreRestricted(t *testing.T) {
	s := start(t)
	s.dm.Say("first")
	recalled := s.dm.Say("second")
	recalled.Recall()
	answer := s.toAlice()
	answer.ReplyTo = chat.MessageID(recalled.ID)
	s.client.directChat = func(_ context.Context, person chat.UserID) (chat.Address, bool) {
		return answer, person == idOf("alice")
	}
	for _, allowed := range []emulator.DirectSends{emulator.NotByOpenID, emulator.OnlyReplies} {
		s.app.RestrictDirectSends(allowed)
		for n, to := range []chat.Address{{User: idOf("alice"), Direct: true}, s.toAlice(), answer} {
			text := fmt.Sprint("message ", allowed, n)
			s.mustDeliver(s.part(to, text))
			if shown := s.dm.Messages(); shown[len(shown)-1].Text != text {
				t.Errorf("%q did not arrive", text)
			}
		}
		if allowed == emulator.NotByOpenID && len(s.platform.Refusals()) > 0 {
			t.Errorf("the known chat was not preferred: %q", s.platform.Refusals())
		}
	}
	failure := s.attempt(s.part(chat.Address{User: idOf("bob"), Direct: true}, "**never met**"))
	if failure == nil || failure.Reason != chat.Rejected || failure.Replacements != nil || !strings.Contains(failure.Error(), "write to the bot") {
		t.Errorf("for someone who has never written: %#v", failure)
	}
	if warnings := s.logs.FilterMessageSnippet("personal account").Len(); warnings != 1 {
		t.Errorf("the operator got %d warnings", warnings)
	}
}

func TestFilteredContactsAreMaskedOnce(t *testing.T) {
	s := start(t)
	for _, contact := range []string{"li.lei@example.com", "13812345678"} {
		s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Code: 230028, Carrying: contact})
	}
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Code: 230022, Carrying: "forbidden"})
	card := &chat.Card{Title: "Approve?", Text: "mail li.lei@example.com", Buttons: []chat.Button{{Label: "Yes", Action: "yes"}}}
	s.mustDeliver(s.Split(chat.Reply{Key: "k", To: s.toAlice(), Text: "请打13812345678。", Card: card})...)
	shown := botMessages(s.dm)
	if len(shown) != 2 || !strings.HasPrefix(shown[0].Text, "请打•••••••5678。\n\n（") ||
		!strings.Contains(shown[1].Text, "l•••＠example.com\n\n(") || len(shown[1].Buttons) != 1 {
		t.Errorf("the chat shows %+v", shown)
	}
	before := s.platform.Calls()[routeCreate]
	failure := s.deliver(s.part(s.toAlice(), "forbidden 13812345678"))
	if calls := s.platform.Calls()[routeCreate] - before; failure == nil || failure.Reason != chat.Filtered || calls != 2 {
		t.Errorf("after %d calls: %v", calls, failure)
	}
}

func TestCrowdKeepsItsNames(t *testing.T) {
	const people = 150
	s := start(t, func(o *Options) { o.Pacing = true })
	s.platform.SetRateLimits(true)
	group := chat.ChatID(s.platform.NewGroup("alice", s.app).ID)
	concurrently(people, func(n int) {
		name := fmt.Sprint("member", n)
		m, err := s.Expand(t.Context(), chat.Message{Chat: group, Sender: chat.Person{ID: chat.UserID(emulator.OpenID(name))}})
		if err != nil || m.Sender.Name != name || m.ChatName == "" {
			t.Errorf("%s became %+v: %v", name, m, err)
		}
	})
	calls := s.platform.Calls()
	if len(s.platform.Refusals()) > 0 || calls[routeNames] > people/2 || calls["GET /open-apis/im/v1/chats/{id}"] != 1 {
		t.Errorf("calls: %v; refused: %d", calls, len(s.platform.Refusals()))
	}
}

func TestNameOutlastsARateLimit(t *testing.T) {
	s := start(t)
	s.platform.Inject(emulator.Fault{Kind: emulator.ChatRateLimited, Route: routeNames, Times: 1})
	if name, err := s.NameOf(t.Context(), idOf("bob")); name != "bob" {
		t.Errorf("got %q, %v", name, err)
	}
}
