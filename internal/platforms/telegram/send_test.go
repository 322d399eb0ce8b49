package telegram

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	fake "gatewayd/test/telegram"
)

func TestFailuresAreClassified(t *testing.T) {
	s := newFixture(t).connect()
	hi := chat.Reply{To: addressOf(s.ann), Text: "hi"}
	for _, c := range []struct {
		fault fake.Fault
		want  chat.SendReason
	}{
		{fake.Fault{Kind: fake.RateLimited}, chat.RateLimited},
		{fake.Fault{Kind: fake.Refused, Status: 403, Description: "Forbidden: bot was blocked by the user"}, chat.Rejected},
		{fake.Fault{Kind: fake.Refused, Description: "Bad Request: chat not found"}, chat.Rejected},
		{fake.Fault{Kind: fake.Refused, Status: 401, Description: "no such bot: " + s.bot.Token}, chat.Unavailable},
		{fake.Fault{Kind: fake.ServerError}, chat.Ambiguous},
		{fake.Fault{Kind: fake.ResponseLost}, chat.Ambiguous},
	} {
		c.fault.Method, c.fault.Times = "sendMessage", 1
		s.server.Inject(c.fault)
		failure := s.sendError(t.Context(), hi)
		s.assertEqual([]any{failure.Reason, len(failure.Replacements), failure.RetryAfter > 0}, []any{c.want, 0, c.want == chat.RateLimited})
	}
	s.assertEqual(s.server.Calls()["sendMessage"], 6)
	s.awaitProblem("replies are not reaching")
	s.reply(hi)
	s.awaitProblem("")
}

func TestAProxysPageIsNotTakenForSuccess(t *testing.T) {
	for status, want := range map[int]chat.SendReason{200: chat.Ambiguous, 302: chat.Unavailable, 403: chat.Unavailable, 504: chat.Ambiguous} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				http.Redirect(w, r, r.URL.Path, status)
			}))
			t.Cleanup(proxy.Close)
			s := newFixture(t, func(o *Options) { o.Config.Domain = proxy.URL }).connect()
			s.assertEqual(s.sendError(t.Context(), chat.Reply{To: addressOf(s.ann), Text: "hi"}).Reason, want)
		})
	}
}

func TestARepeatedMessageCarriesANote(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Inject(fake.Fault{Kind: fake.ResponseLost, Method: "sendMessage", Times: 1})
	full := strings.Repeat("a", partUnits)
	s.reply(chat.Reply{Text: full})
	s.assertEqual(texts(s.ann), []string{full, full + "\n\n(Sent again: this may be a repeat.)"})
}

func TestALongReplyQuotesOnce(t *testing.T) {
	s := newFixture(t).connect()
	group := s.server.NewGroup("ann", s.bot)
	asked := group.Say("?")
	s.reply(chat.Reply{To: s.nextMessage().ReplyAddress(), Text: strings.Repeat("😀", 3000)})
	seen := group.Messages()
	s.assertEqual([]any{len(seen), seen[1].ReplyTo, seen[2].ReplyTo, seen[1].Text + seen[2].Text},
		[]any{3, asked.ID, 0, strings.Repeat("😀", 3000)})
}

func TestRejectedStylesFallBackToPlainText(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Inject(fake.Fault{Kind: fake.Refused, Carrying: `"bold"`, Description: "Bad Request: can't parse entities"})
	s.reply(chat.Reply{Card: &chat.Card{Title: "Sign in", Text: "`@bobby`", Buttons: []chat.Button{
		{Label: "Open", URL: "https://example.com/a"}, {Label: "Skip", Action: "skip"},
	}}})
	m := latest(s.ann)
	s.assertEqual(m.Text, "Sign in\n\n@\u2060bobby\nOpen: https://example.com/a")
	s.assertEqual(m.Buttons, []fake.Button{{Label: "Skip", Data: "skip"}})

	s.server.Inject(fake.Fault{Kind: fake.Refused, Method: "sendMessage", Description: "Bad Request: no"})
	plain := s.sendError(t.Context(), chat.Reply{To: addressOf(s.ann), Text: "a"}).Replacements[0]
	p, err := decodePart(plain)
	s.must(err)
	s.assertEqual(len(fallbackParts(p, &callError{method: sendMessage, status: 400})), 0)
}

func TestRepliesArriveAfterATopicIsDeletedOrAGroupIsUpgraded(t *testing.T) {
	s := newFixture(t).connect()
	forum := s.server.NewForum("ann", s.bot)
	topic := forum.NewTopic("plans")
	forum.Post(fake.Draft{Text: "?", ThreadID: topic})
	forum.Delete(topic)
	s.reply(chat.Reply{To: s.nextMessage().ReplyAddress(), Text: "in General"})
	s.assertEqual(texts(forum), []string{"in General"})

	group := s.server.NewGroup("ann", s.bot)
	upgraded := group.Upgrade()
	s.reply(chat.Reply{To: addressOf(group), Text: "moved"})
	s.assertEqual(texts(upgraded), []string{"moved"})

	s.reply(chat.Reply{To: chat.Address{User: formatID[chat.UserID](fake.UserID("ann"))}, Text: "by person"})
	s.assertEqual(texts(s.ann), []string{"by person"})
}

func TestCardsAreOverwritten(t *testing.T) {
	s := newFixture(t).connect()
	id := s.reply(chat.Reply{Card: &chat.Card{Title: "Run *it*?", Tone: chat.Attention, Text: "`ls`", Buttons: []chat.Button{
		{Label: "Approve", Action: "yes", Tone: chat.Good}, {Label: "Who", URL: "tg://user?id=1"},
	}}})
	m := latest(s.ann)
	s.assertEqual([]any{m.Text, len(m.Notified)}, []any{"⚠️ Run *it*?\n\nWho: tg://user?id=1\n\nls", 0})
	s.assertEqual(m.Buttons, []fake.Button{{Label: "Approve", Data: "yes", Style: "success"}})

	done := chat.Reply{To: addressOf(s.ann), Card: &chat.Card{Title: "Approved"}, Replaces: "first"}
	part := s.Split(done)[0]
	part.Edits = id
	for _, part.Uncertain = range []bool{false, true} {
		edited, err := s.Send(t.Context(), part)
		s.must(err)
		s.assertEqual([]any{edited, texts(s.ann), len(latest(s.ann).Buttons)}, []any{id, []string{"Approved"}, 0})
	}

	s.ann.Delete(m.ID)
	_, err := s.Send(t.Context(), part)
	instead := err.(*chat.SendError).Replacements[0] //nolint:errorlint // Send returns no other error
	s.assertEqual(instead.Replaces, "")
	_, err = s.Send(t.Context(), instead)
	s.must(err)
	s.assertEqual(texts(s.ann), []string{"Approved"})
}

func TestUploads(t *testing.T) {
	s := newFixture(t).connect()
	png := &chat.Upload{Name: "a.png", Content: strings.NewReader("\x89PNG\r\n\x1a\n")}
	s.reply(chat.Reply{File: png})
	s.assertEqual(latest(s.ann).Type, "photo")
	s.server.Inject(fake.Fault{Kind: fake.Refused, Method: "sendPhoto", Description: "Bad Request: PHOTO_INVALID_DIMENSIONS"})
	s.reply(chat.Reply{File: png})
	s.assertEqual(latest(s.ann).Type, "document")

	forum := s.server.NewForum("ann", s.bot)
	topic := forum.NewTopic("plans")
	asked := forum.Post(fake.Draft{Text: "?", ThreadID: topic})
	s.reply(chat.Reply{To: s.nextMessage().ReplyAddress(), File: &chat.Upload{Name: "报告 \"1\"\r\n.txt", Content: strings.NewReader("abc")}})
	m := latest(forum)
	s.assertEqual([]any{m.File, m.ThreadID, m.ReplyTo}, []any{&fake.File{Name: `报告 "1" .txt`, Data: []byte("abc")}, topic, asked.ID})
	s.assertEqual(s.sendError(t.Context(), chat.Reply{To: addressOf(s.ann), File: &chat.Upload{Name: "empty", Content: strings.NewReader("")}}).Reason, chat.Rejected)
}

func TestPacingKeepsWithinTheLimits(t *testing.T) {
	s := newFixture(t, func(o *Options) { o.Pacing = true }).connect()
	s.server.EnforceRateLimits()
	for range 5 {
		s.reply(chat.Reply{Text: "hi"})
	}
	for i := range 35 {
		s.reply(chat.Reply{To: addressOf(s.bot.Direct(fmt.Sprint("person", i))), Text: "hi"})
	}
	s.assertEqual(s.server.Refusals(), []string(nil))
}
