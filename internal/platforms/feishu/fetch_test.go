package feishu

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
	emulator "gatewayd/test/feishu"
)

func (s *setup) expanded(in *emulator.Chat, d emulator.Draft) chat.Message {
	s.t.Helper()
	in.Post(d)
	m, err := s.Expand(s.t.Context(), s.nextMessage())
	if err != nil {
		s.t.Error(err)
	}
	return m
}

func TestNamesAreLookedUpOnlyInGroupsAndOnlyOnce(t *testing.T) {
	s := start(t)
	before := s.calls()
	s.expanded(s.dm, emulator.Draft{Text: "hi"})
	if s.calls() != before {
		t.Errorf("a direct message cost %d calls", s.calls()-before)
	}
	group := s.platform.NewGroup("alice", s.app)
	for range 3 {
		if m := s.expanded(group, emulator.Draft{From: "bob", Text: "hi"}); m.Sender.Name != "bob" || m.ChatName != "alice's chat" {
			t.Errorf("expanded to %+v", m)
		}
	}
	if s.calls() != before+2 {
		t.Errorf("three messages cost %d calls", s.calls()-before)
	}
}

func TestMissingNameScopeDegradesAndWarnsOnce(t *testing.T) {
	s := start(t)
	missing := s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "basic_batch", Code: 99991672})
	group := s.platform.NewGroup("alice", s.app)
	for _, user := range []string{"alice", "bob", "carol"} {
		if m := s.expanded(group, emulator.Draft{From: user, Text: "hi"}); m.Sender.Name != "" || m.ChatName == "" || m.Text != "hi" {
			t.Errorf("expanded to %+v", m)
		}
	}
	if warnings := s.logs.FilterMessageSnippet("lacks a scope").Len(); missing.Hits() != 1 || warnings != 1 {
		t.Errorf("%d refusals, %d warnings", missing.Hits(), warnings)
	}
}

func TestReferencesAreFollowed(t *testing.T) {
	s := start(t)
	group := s.platform.NewGroup("bob", s.app)
	for want, d := range map[string]emulator.Draft{
		"[Shared contact: carol, " + emulator.OpenID("carol") + "]": {Type: "share_user", Content: `{"user_id":"` + emulator.OpenID("carol") + `"}`},
		"[Shared group: bob's chat, " + group.ID + "]":              {Type: "share_chat", Content: `{"chat_id":"` + group.ID + `"}`},
		"[Shared group: oc_closed]":                                 {Type: "share_chat", Content: `{"chat_id":"oc_closed"}`},
		"[Card]\n\nAlert":                                           {Type: "interactive", Content: `{"title":"Alert"}`},
	} {
		if m := s.expanded(s.dm, d); m.Text != want || m.Platform != nil {
			t.Errorf("got %q, want %q", m.Text, want)
		}
	}
}

func TestMergedForwardIsReadWithinBounds(t *testing.T) {
	s := start(t)
	elsewhere := s.platform.NewGroup("bob")
	file := elsewhere.Post(emulator.Draft{From: "carol", File: &emulator.File{Name: "报告.pdf"}})
	inner := elsewhere.Post(emulator.Draft{Forward: []*emulator.Posted{file}})
	m := s.expanded(s.dm, emulator.Draft{Forward: []*emulator.Posted{elsewhere.Say("if x:\n    y"), inner}})
	for _, want := range []string{"\n> **bob** 20", "\n> if x:\n>     y\n", "\n> > **carol** ", "\n> > [file: 报告.pdf]"} {
		if !strings.Contains(m.Text, want) || len(m.Attachments) != 1 {
			t.Errorf("%q is not in %q", want, m.Text)
		}
	}

	deep := elsewhere.Say("bottom")
	long := elsewhere.Say(strings.Repeat("很长\n", maxForwardBytes/10) + strings.Repeat("长", 9000))
	for range maxForwardDepth {
		deep = elsewhere.Post(emulator.Draft{Forward: []*emulator.Posted{deep}})
	}
	for _, forwarded := range [][]*emulator.Posted{{deep}, {long, long, elsewhere.Say("bottom")}} {
		m := s.expanded(s.dm, emulator.Draft{Forward: forwarded})
		if len(m.Text) > maxForwardBytes+100 || strings.Contains(m.Text, "bottom") || !strings.HasSuffix(m.Text, "left out]") {
			t.Errorf("%d bytes: %.200q", len(m.Text), m.Text)
		}
	}

	s.platform.Inject(emulator.Fault{Kind: emulator.ServerError, Route: "GET"})
	s.dm.Post(emulator.Draft{Forward: []*emulator.Posted{inner}})
	if m, err := s.Expand(t.Context(), s.nextMessage()); err == nil || !strings.Contains(m.Text, "could not be read") {
		t.Errorf("in an outage: %q, %v", m.Text, err)
	}
}

func TestReplyWithOnlyARootGetsAThreadOnlyInATopicGroup(t *testing.T) {
	s := start(t)
	topics, group := s.platform.NewTopicGroup("alice", s.app), s.platform.NewGroup("alice", s.app)
	unseen := topics.Post(emulator.Draft{Type: "system", Content: "{}"}) // which the adapter drops
	for range 2 {
		topics.Post(emulator.Draft{Text: "reply", ReplyTo: unseen.ID, OmitThreadID: true})
		if m := s.nextMessage(); string(m.Thread) != topics.Messages()[0].ThreadID || string(m.Root) != unseen.ID || m.Quotes != "" {
			t.Errorf("in a topic group: %+v", m)
		}
	}
	if calls := s.platform.Calls(); calls["GET /open-apis/im/v1/chats/{id}"] != 1 || calls["GET /open-apis/im/v1/messages/{id}"] != 1 {
		t.Errorf("calls: %v", calls)
	}
	first := group.Say("first")
	s.nextMessage()
	group.Post(emulator.Draft{Text: "thread", ReplyTo: first.ID, InThread: true})
	s.nextMessage()
	group.Post(emulator.Draft{Text: "quote", ReplyTo: first.ID, OmitThreadID: true})
	if m := s.nextMessage(); m.Thread != "" || m.Root != "" || string(m.Quotes) != first.ID {
		t.Errorf("in an ordinary group: %+v", m)
	}
}

func TestHungLookUpLeavesTimeForTheAck(t *testing.T) {
	s, _, _ := newSetupWithHandler(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	s.sink.accept = func(ctx context.Context) error { return ctx.Err() }
	r := &receiver{sink: s.sink, identity: s.identity, directory: s.directory, log: s.log, metrics: s.metrics}
	body := messageBody("user", "ou_a", `{"text":"hi"}`)
	message := body["message"].(map[string]any)
	message["root_id"], message["parent_id"] = "om_0", "om_0"
	payload := encode(map[string]any{"header": map[string]any{"event_type": eventMessage}, "event": body})
	if _, err := r.receive(t.Context(), []byte(payload)); err != nil {
		t.Fatal(err)
	}
	if m := s.nextMessage(); m.Quotes != "om_0" {
		t.Errorf("heard %+v", m)
	}
}

func TestFetchReadsOnlyItsOwnChat(t *testing.T) {
	s := start(t)
	group := s.platform.NewGroup("alice", s.app)
	posted := group.Post(emulator.Draft{From: "bob", Text: "hello", Mention: s.app})
	want, _ := s.Expand(t.Context(), s.nextMessage())
	got, err := s.Fetch(t.Context(), want.Chat, want.ID)
	got, _ = s.Expand(t.Context(), got)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v: %s", err, diff)
	}
	if _, err := s.Fetch(t.Context(), chat.ChatID(s.dm.ID), want.ID); err == nil {
		t.Error("a message was read from another chat")
	}
	posted.Recall()
	if _, err := s.Fetch(t.Context(), want.Chat, want.ID); err == nil {
		t.Error("a recalled message was read")
	}
	id, _ := s.Send(t.Context(), s.part(s.toAlice(), "**ours**"))
	if m, err := s.Fetch(t.Context(), chat.ChatID(s.dm.ID), id); err != nil || m.Text != "**ours**" || !m.Sender.IsBot {
		t.Errorf("the bot's own: %+v, %v", m, err)
	}
}

func TestHistoryGivesWhatEventsWouldHave(t *testing.T) {
	s := start(t)
	since := time.Now()
	group := s.platform.NewGroup("alice", s.app)
	var heard []chat.Message
	for n := range 70 {
		group.Post(emulator.Draft{Text: fmt.Sprint(n), Mention: s.app})
		heard = append(heard, s.nextMessage())
	}
	in := chat.Address{Chat: heard[0].Chat}
	s.mustDeliver(s.part(in, "not a person's"))
	group.Say("recalled").Recall()
	s.nextMessage()
	for _, limit := range []int{100, 60} {
		got, err := s.History(t.Context(), in, since, limit)
		if diff := cmp.Diff(heard[max(0, len(heard)-limit):], got); err != nil || diff != "" {
			t.Errorf("limit %d: %v: %s", limit, err, diff)
		}
	}

	group.Post(emulator.Draft{Text: "in a topic", ReplyTo: string(heard[0].ID), InThread: true})
	reply := s.nextMessage()
	if got, err := s.History(t.Context(), reply.ReplyAddress(), reply.Created, 1); err != nil || !cmp.Equal(got, []chat.Message{reply}) {
		t.Errorf("a topic: %+v, %v", got, err)
	}
	if got, err := s.History(t.Context(), reply.ReplyAddress(), reply.Created.Add(time.Millisecond), 10); err != nil || len(got) > 0 {
		t.Errorf("a topic, later: %+v, %v", got, err)
	}
}

func TestDownloads(t *testing.T) {
	s := start(t)
	data := bytes.Repeat([]byte("0123456789"), api.MaxResponseBytes/9)
	s.dm.Post(emulator.Draft{File: &emulator.File{Name: "big.bin", Data: data}})
	file, size := s.nextMessage().Attachments[0], int64(len(data))
	s.app.InvalidateTokens()
	var got bytes.Buffer
	if err := s.Download(t.Context(), file, &got, size); err != nil || !bytes.Equal(got.Bytes(), data) {
		t.Errorf("%d of %d bytes: %v", got.Len(), size, err)
	}
	got.Reset()
	if err := s.Download(t.Context(), file, &got, size-1); !errors.Is(err, chat.ErrTooLarge) || int64(got.Len()) >= size {
		t.Errorf("over the limit: %d bytes, %v", got.Len(), err)
	}
	for _, code := range []int{234003, 234037, 234038, 234043} {
		for _, status := range []int{400, 200} {
			s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "resources", Code: code, Status: status, Times: 1})
			got.Reset()
			if err := s.Download(t.Context(), file, &got, size); err == nil || got.Len() > 0 || errors.Is(err, chat.ErrTooLarge) != (code == 234037) {
				t.Errorf("code %d with HTTP %d: %v", code, status, err)
			}
		}
	}
	s.dm.Post(emulator.Draft{Type: "post", Content: `{"content":[[{"tag":"img","image_key":"IMAGE_KEY"}]]}`, Image: []byte(png)})
	if err := s.Download(t.Context(), s.nextMessage().Attachments[0], &got, size); err != nil || got.String() != png {
		t.Errorf("a post's image: %q, %v", got.String(), err)
	}
}

func TestDepartmentsIncludeThoseAbove(t *testing.T) {
	s := start(t)
	s.platform.AddToDepartment("alice", "od-eng", "od-infra", "od-sre")
	s.platform.AddToDepartment("alice", "od-eng", "od-web")
	s.platform.AddToDepartment("boss")
	for user, want := range map[chat.UserID][]string{
		idOf("alice"): {"od-eng", "od-infra", "od-sre", "od-web"},
		idOf("boss"):  {"0"},
		idOf("guest"): nil,
	} {
		if got, err := s.Departments(t.Context(), user); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %q, %v", user, got, err)
		}
	}
	s.platform.Inject(emulator.Fault{Kind: emulator.ServerError, Route: "departments"})
	if got, err := s.Departments(t.Context(), idOf("alice")); err == nil {
		t.Errorf("half an answer passed for a whole one: %q", got)
	}
}

func TestDepartmentNamesFallBackOnIDs(t *testing.T) {
	s := start(t)
	for scope, want := range map[string]string{"contact:department.base:readonly": "web", "im:message": "od-hr"} {
		s.platform.AddToDepartment(want, "od-eng", "od-"+strings.TrimPrefix(want, "od-"))
		s.app.SetScopes(scopeDepartments, scope)
		if got, err := s.DepartmentNames(t.Context(), chat.UserID(emulator.OpenID(want))); err != nil || !slices.Equal(got, []string{want}) {
			t.Errorf("with %s: got %q, %v", scope, got, err)
		}
	}
}

func TestDepartmentNamesTellARefusalFromAnOutage(t *testing.T) {
	for name, c := range map[string]struct {
		cause       func(*setup)
		wantRefusal bool
	}{
		"an outage":        {func(s *setup) { s.platform.Inject(emulator.Fault{Kind: emulator.ServerError}) }, false},
		"a withheld field": {func(s *setup) { s.app.SetScopes("contact:contact.base:readonly") }, true},
		"a missing scope":  {func(s *setup) { s.app.SetScopes("im:message") }, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.platform.AddToDepartment("alice", "od-eng")
			c.cause(s)
			got, err := s.DepartmentNames(t.Context(), idOf("alice"))
			if got != nil || err == nil || errors.Is(err, chat.ErrRefused) != c.wantRefusal {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
}

func TestASpentQuotaIsNotTakenForAWithheldName(t *testing.T) {
	s := start(t)
	s.platform.AddToDepartment("alice", "od-eng")
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "departments", Status: 429, Code: 99991403, Times: 1})
	if got, err := s.DepartmentNames(t.Context(), idOf("alice")); !errors.Is(err, chat.ErrRefused) {
		t.Errorf("with the quota spent: got %q, %v", got, err)
	}
	if got, err := s.DepartmentNames(t.Context(), idOf("alice")); err != nil || !slices.Equal(got, []string{"eng"}) {
		t.Errorf("afterwards: got %q, %v", got, err)
	}
}

func TestCrowdsDepartmentsKeepUnderTheRateLimits(t *testing.T) {
	s := start(t, func(o *Options) { o.Pacing = true })
	s.platform.SetRateLimits(true)
	concurrently(70, func(n int) {
		name := fmt.Sprint("member", n)
		s.platform.AddToDepartment(name, "od-eng", "od-web")
		if got, err := s.Departments(t.Context(), chat.UserID(emulator.OpenID(name))); err != nil || len(got) != 2 {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	})
}

func TestMentionedPeopleComeWithTheirIDs(t *testing.T) {
	e := messageEvent{Message: eventMessageBody{Type: "text", Content: `{"text":"@_user_1 ask @_user_2 and @_user_3"}`, Mentions: []mention{
		{Key: "@_user_1", ID: userIDs{OpenID: "ou_bot"}, Name: "Bot"},
		{Key: "@_user_2", ID: userIDs{OpenID: "ou_bob"}, Name: "Bob"},
		{Key: "@_user_3", ID: userIDs{OpenID: "ou_bob"}, Name: "Bob"},
	}}}
	if m, err := e.translate("ou_bot"); err != nil || !slices.Equal(m.Mentions, []chat.Person{{ID: "ou_bob", Name: "Bob"}}) {
		t.Errorf("got %+v, %v", m.Mentions, err)
	}
}

func TestDepartmentOutsideTheContactRangeHidesNoOther(t *testing.T) {
	s := start(t)
	s.platform.AddToDepartment("alice", "od-eng", "od-web")
	s.platform.AddToDepartment("alice", "od-hr", "od-payroll") // the primary one is looked up first
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "departments", Status: 403, Code: 40014, Times: 1})
	if got, err := s.Departments(t.Context(), idOf("alice")); err != nil || !slices.Equal(got, []string{"od-eng", "od-payroll", "od-web"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDepartmentsWithheldNameTheirScope(t *testing.T) {
	s := start(t)
	s.platform.AddToDepartment("alice", "od-eng")
	s.app.SetScopes("contact:contact.base:readonly")
	if got, err := s.Departments(t.Context(), idOf("alice")); err == nil || !strings.Contains(err.Error(), "contact:user.department:readonly") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestDiagnose(t *testing.T) {
	t.Parallel()
	findings := func(s *setup) (lines []string) {
		for _, f := range s.Diagnose(t.Context()) {
			if f.Fix != "" {
				lines = append(lines, fmt.Sprint(f.Subject, " minor=", f.Minor, " ", f.Fix))
			}
		}
		return lines
	}
	expect := func(s *setup, patterns ...string) {
		t.Helper()
		matches := func(line, pattern string) bool { return regexp.MustCompile(pattern).MatchString(line) }
		if got := findings(s); !slices.EqualFunc(got, patterns, matches) {
			t.Errorf("found %q, want %q", got, patterns)
		}
	}
	expect(newSetup(t, func(o *Options) { o.Config.AppSecret = "wrong" }), "^credentials minor=false .*app_secret")

	s := newSetup(t)
	waiting := s.dm.Say("for the daemon").Events[0]
	expect(s, "^scopes minor=true .*self_manage")
	s.app.SetScopes(Scopes()...)
	expect(s)
	forChats := slices.DeleteFunc(Scopes(), func(name string) bool { return strings.HasPrefix(name, "d") }) // docs, docx and drive
	s.app.SetScopes(forChats...)
	expect(s)
	s.app.SetScopes(append(forChats, "docs:document.comment:read", "docx:document")...)
	expect(s, "minor=true .*comment:create", "minor=true .*metadata")
	s.app.SetScopes(slices.DeleteFunc(Scopes(), func(name string) bool { return name == "im:message:send_as_bot" || name == "im:resource" })...)
	expect(s, "^scopes minor=false .*send_as_bot", "^scopes minor=true .*im:resource")
	s.app.SetScopes(slices.DeleteFunc(Scopes(), func(name string) bool { return name == "im:message:recall" })...)
	expect(s)
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "bot/v3", Code: 230006})
	s.platform.Inject(emulator.Fault{Kind: emulator.Refused, Route: "ws/endpoint", Code: 1000040350})
	s.app.SetScopes(Scopes()...)
	expect(s, "^bot minor=false", "^socket minor=false")
	if len(waiting.Acks()) > 0 || s.app.Connections() > 0 {
		t.Error("an event was taken")
	}

	s = newSetup(t, func(o *Options) { o.Visibility = Visibility{GroupMessages: true, Bots: true, Departments: true} })
	s.app.SetScopes(Scopes()...)
	expect(s, "minor=false .*group_msg", "minor=false .*include_bot", "minor=false .*contact.base", "minor=false .*user.department")
	s.app.SetScopes(append(Scopes(), "im:message.group_msg.include_bot:read", "contact:contact:readonly_as_app")...)
	expect(s)
}
