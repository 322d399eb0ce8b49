package dingtalk

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"gatewayd/internal/chat"
	fake "gatewayd/test/dingtalk"
)

func TestAReplyUsesItsHandleUntilThatExpires(t *testing.T) {
	s := newFixture(t).connect()
	chats := []*fake.Chat{s.dm, s.server.NewGroup("alice")}
	addresses := []chat.Address{s.ask(chats[0]), s.ask(chats[1])}
	for _, to := range addresses {
		s.mustDeliver(chat.Reply{Key: "1", To: to, Text: "**now**"})
	}
	assertEqual(t, s.server.QuotaUsed(), 0)

	s.server.ExpireHandles()
	for i, to := range addresses {
		s.mustDeliver(chat.Reply{Key: "2", To: to, Text: "later"})
		s.mustDeliver(chat.Reply{Key: "3", To: to, Text: "last"})
		assertEqual(t, botTexts(chats[i]), []string{"**now**", "later", "last"})
		assertEqual(t, fromBot(chats[i])[0].Title, "now")
	}
	assertEqual(t, s.server.Calls(fake.PathReply), 4)
}

func TestAnOutsiderIsReachedOnlyByAHandle(t *testing.T) {
	s := newFixture(t).connect()
	theirs := s.server.Direct("namesake")
	theirs.Post(fake.Draft{Text: "hello", Fields: map[string]any{"senderCorpId": "other", "senderStaffId": fake.UserID("alice")}})
	to := receiveFrom(t, s.messages).ReplyAddress()
	s.mustDeliver(chat.Reply{Key: "1", To: to, Text: "welcome"})
	s.server.ExpireHandles()
	for _, address := range []chat.Address{to, {Chat: to.Chat}} {
		_, failure := s.deliver(chat.Reply{Key: "2", To: address, Text: "private"})
		assertEqual(t, failure.Reason, chat.Rejected)
	}
	assertEqual(t, [][]string{botTexts(theirs), botTexts(s.dm)}, [][]string{{"welcome"}, nil})
}

func TestTheLatestHandleIsUsedWhileTheAPIRefuses(t *testing.T) {
	for problem, settings := range map[string]fake.Settings{
		"monthly quota": {QuotaSpent: true},
		scopeSend:       {MissingScopes: []string{fake.ScopeSend}},
	} {
		t.Run(problem, func(t *testing.T) {
			s := newFixture(t).connect()
			s.server.Configure(func(c *fake.Settings) { *c = settings })
			s.ask(s.dm)
			s.mustDeliver(chat.Reply{Key: "1", To: toAlice(), Text: "a reminder"})
			assertEqual(t, botTexts(s.dm), []string{"a reminder"})
			s.assertProblem(problem)

			_, failure := s.deliver(chat.Reply{Key: "2", To: toAlice(), File: &chat.Upload{Name: "a.pdf", Content: strings.NewReader("a")}})
			assertEqual(t, failure.Reason, chat.Rejected)

			s.server.ExpireHandles()
			_, failure = s.deliver(chat.Reply{Key: "3", To: toAlice(), Text: "another"})
			assertEqual(t, failure.Reason != chat.Rejected, true)
		})
	}
}

func TestAThumbReportsTheMessageThatWasSent(t *testing.T) {
	s := newFixture(t).connect()
	const thumbs = chat.Thumbs("1-2")
	part := s.Split(chat.Reply{Key: "k", To: toAlice(), Text: "a private answer"})[0]
	part.Thumbs = thumbs
	id, err := s.Send(t.Context(), part)
	s.must(err)
	up := thumbs.Buttons()[0]
	_, err = s.dm.Click("alice", fromBot(s.dm)[0].ID, up.Label)
	s.must(err)
	press := receiveFrom(t, s.presses)
	assertEqual(t, []any{press.Action, press.Message}, []any{up.Action, id})
}

func TestAnAnswerIsJudgedByItsBody(t *testing.T) {
	for body, fails := range map[string]bool{
		`{"errcode": "0", "errmsg": "ok"}`:                      false,
		`{"errcode": "300001"}`:                                 true,
		`{"success": true, "result": true}`:                     false,
		`{"success": false, "code": "param.stream.outTrackId"}`: true,
		`{"success": false}`:                                    true,
	} {
		err := readInto(nil)(response{status: http.StatusOK, body: strings.NewReader(body)})
		if (err != nil) != fails || (fails && classify(err).reason != chat.Rejected) {
			t.Errorf("%s gave %v", body, err)
		}
	}
}

func TestEachRefusalGetsItsReaction(t *testing.T) {
	s := newFixture(t).connect()
	for _, c := range []struct {
		status  int
		code    string
		want    chat.SendReason
		problem string
	}{
		{401, "InvalidAuthentication", chat.Unavailable, ""},
		{403, "Forbidden.AccessDenied.AccessTokenPermissionDenied", chat.Unavailable, scopeSend},
		{403, "Forbidden.AccessDenied.QpsLimitForApi", chat.RateLimited, ""},
		{400, "too.many.group", chat.RateLimited, ""},
		{403, "Forbidden.AccessDenied.ApiCountLimitForOrg", chat.QuotaSpent, "monthly quota"},
		{200, "90020", chat.QuotaSpent, "monthly quota"},
		{400, "contain.notAllowed.text", chat.Filtered, ""},
		{400, "token.notExisted", chat.Unavailable, ""},
		{400, "invalidParameter.robotCode.notExsit", chat.Unavailable, "no robot"},
		{403, "Forbidden.AccessDenied.IpNotInWhiteList", chat.Unavailable, "this machine's address"},
		{200, "60020", chat.Unavailable, "this machine's address"},
		{200, "90006", chat.RateLimited, ""},
		{400, "bot.stopped", chat.Rejected, ""},
		{400, "a.new.code", chat.Rejected, ""},
		{400, "unknown.send.result", chat.Ambiguous, ""},
		{502, "", chat.Ambiguous, ""},
		{407, "", chat.Unavailable, ""},
	} {
		s.server.Inject(fake.Fault{Kind: fake.Refused, Paths: []string{fake.PathSendDirect}, Times: 1, Status: c.status, Code: c.code})
		_, failure := s.deliver(chat.Reply{Key: "k", To: toAlice(), Text: "hi"})
		if failure == nil || failure.Reason != c.want || (c.problem == "") != (s.Problems() == nil) {
			t.Errorf("%d %s gave %v and the problems %q", c.status, c.code, failure, s.Problems())
		}
		s.assertProblem(c.problem)
		s.mustDeliver(chat.Reply{Key: "k", To: toAlice(), Text: "hi"})
		assertEqual(t, s.Problems(), nil)
	}
	_, failure := s.deliver(chat.Reply{Key: "k", To: chat.Address{User: "nobody"}, Text: "hi"})
	assertEqual(t, failure.Reason, chat.Rejected)
}

func TestAStaleTokenIsReplaced(t *testing.T) {
	s := newFixture(t).connect()
	reply := chat.Reply{Key: "k", To: toAlice(), Text: "hi"}
	s.mustDeliver(reply)
	s.server.InvalidateTokens()
	_, failure := s.deliver(reply)
	assertEqual(t, failure.Reason, chat.Unavailable)
	s.mustDeliver(reply)

	s.dm.Post(fake.Draft{File: &fake.File{Data: []byte("picture"), Picture: true}})
	s.server.InvalidateTokens()
	s.must(s.Download(t.Context(), receiveFrom(t, s.messages).Attachments[0], io.Discard, 100))
}

func TestNoErrorShowsASecret(t *testing.T) {
	s := newFixture(t).connect()
	to := s.ask(s.dm)
	s.server.Inject(fake.Fault{Kind: fake.ResponseLost})
	for _, r := range []chat.Reply{{To: to, Text: "hi"}, {To: to, File: &chat.Upload{Name: "a.pdf", Content: strings.NewReader("a")}}} {
		if _, failure := s.deliver(r); strings.Contains(failure.Error(), "?") || strings.Contains(failure.Error(), s.server.ClientSecret) {
			t.Errorf("the error shows an address: %v", failure)
		}
	}
}

func TestTextThatGrowsInJSONStillFits(t *testing.T) {
	s := newFixture(t).connect()
	for _, unit := range []string{`"`, `\\`, "<", "a\n", "字", " @a", "[a](b:c) "} {
		s.mustDeliver(chat.Reply{Key: "k", To: toAlice(), Text: strings.Repeat(unit, 10_000)})
	}
	assertEqual(t, strings.Count(strings.Join(botTexts(s.dm), ""), "字"), 10_000)
}

func TestATextThatIsRefusedAsTooLongIsCut(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Inject(fake.Fault{Kind: fake.Refused, Paths: []string{fake.PathReply}, Times: 1, Code: "460101"})
	s.mustDeliver(chat.Reply{Key: "k", To: s.ask(s.dm), Text: strings.Repeat("word\n\n", 500)})
	texts := botTexts(s.dm)
	assertEqual(t, []int{len(texts), strings.Count(strings.Join(texts, ""), "word")}, []int{2, 500})
}

func TestPacingSpreadsTheCallsOfManyChats(t *testing.T) {
	s := newFixture(t, func(o *Options) { o.Pacing = true }).connect()
	began := time.Now()
	var senders sync.WaitGroup
	for range 21 {
		to := chat.Address{Chat: chat.ChatID(s.server.NewGroup("alice").ID)}
		senders.Go(func() {
			if _, failure := s.deliver(chat.Reply{Key: "k", To: to, Text: "hi"}); failure != nil {
				t.Error(failure)
			}
		})
	}
	senders.Wait()
	if took := time.Since(began); took < time.Second {
		t.Errorf("21 calls left within %v, and DingTalk allows 20 a second", took)
	}
}

func TestABusyGroupDefersRepliesBeforeDingTalkRefusesThem(t *testing.T) {
	s := newFixture(t, func(o *Options) { o.Pacing = true }).connect()
	s.server.Configure(func(c *fake.Settings) { c.RateLimits = true })
	part := s.Split(chat.Reply{Key: "k", To: s.ask(s.server.NewGroup("alice")), Text: "hi"})[0]
	var err error
	for err == nil {
		_, err = s.Send(chat.WithPriority(t.Context(), chat.AnswerPriority), part)
	}
	if _, busy := errors.AsType[*chat.BusyError](err); !busy {
		t.Errorf("got %v", err)
	}
}

func TestFiles(t *testing.T) {
	s := newFixture(t).connect()
	s.server.Configure(func(c *fake.Settings) { c.OnlyListedFileTypes = true })
	send := func(name, content string) *chat.SendError {
		_, failure := s.deliver(chat.Reply{Key: name, To: toAlice(), File: &chat.Upload{Name: name, Content: strings.NewReader(content)}})
		return failure
	}
	const png = "\x89PNG\r\n\x1a\n…"
	assertEqual(t, send("chart.png", png), nil)
	assertEqual(t, send("notes.md", "# Notes"), nil)
	assertEqual(t, send("empty.pdf", "").Reason, chat.Rejected)
	assertEqual(t, send("large.pdf", strings.Repeat("a", maxUploadBytes+1)).Reason, chat.Rejected)
	s.server.Inject(fake.Fault{Kind: fake.Refused, Paths: []string{fake.PathSendDirect}, Status: http.StatusBadRequest, Code: "a.new.code"})
	assertEqual(t, send("refused.png", png).Reason, chat.Rejected)

	shown := fromBot(s.dm)
	assertEqual(t, []any{len(shown), shown[0].File.Picture, shown[1].File.Name}, []any{2, true, "notes.md.zip"})
	archive, err := zip.NewReader(bytes.NewReader(shown[1].File.Data), int64(len(shown[1].File.Data)))
	s.must(err)
	entry, err := archive.Open("notes.md")
	s.must(err)
	content, err := io.ReadAll(entry)
	s.must(err)
	assertEqual(t, string(content), "# Notes")
}
