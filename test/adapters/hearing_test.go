package adapters

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/test/platform"
)

func TestADirectMessageIsHeardAndAnswered(t *testing.T) {
	onEvery(t, func(s *scene) {
		const text = "你好 😀 is a < b && c > d?"
		posted := s.dm.Post(platform.Draft{Text: text})
		m := s.heard(text)
		s.equal("the message", []any{m.Sender.ID, m.Sender.IsBot, m.Direct, m.Thread, time.Since(m.Created).Abs() < time.Hour},
			[]any{chat.UserID(s.platform.UserID("alice")), false, true, chat.ThreadID(""), true})
		s.until("it is acknowledged", posted.Acknowledged)

		s.equal("the answer has an id", s.say(m.ReplyAddress(), "an answer") != "", true)
		s.equal("the chat", said(s.dm), []string{"an answer"})
		s.ask(s.dm, platform.Draft{Text: "thanks"})
		s.equal("its own words, as heard", len(s.sink.with("an answer")), 0)
	})
}

func TestAnIDNamesOneMessage(t *testing.T) {
	onEvery(t, func(s *scene) {
		posted := s.dm.Post(platform.Draft{Text: "one"})
		s.platform.Direct("bob").Post(platform.Draft{Text: "two"})
		one, two := s.heard("one"), s.heard("two")
		s.equal("two chats share an id", one.ID == two.ID || one.Chat == two.Chat, false)

		posted.Redeliver()
		s.ask(s.dm, platform.Draft{Text: "three"})
		for _, again := range s.sink.with("one") {
			s.equal("the id of a redelivery", again.ID, one.ID)
		}
	})
}

// holdCommit stops the next commit until finish gives its result. Later ones succeed.
func (s *scene) holdCommit() (begun <-chan struct{}, finish func(error)) {
	entered, result := make(chan struct{}), make(chan error, 1)
	var once sync.Once
	s.sink.onCommit(func() (err error) {
		once.Do(func() {
			close(entered)
			err = <-result
		})
		return err
	})
	s.Cleanup(func() { close(result) })
	return entered, func(err error) { result <- err }
}

func (s *scene) await(what string, signal <-chan struct{}) {
	s.Helper()
	select {
	case <-signal:
	case <-time.After(patience):
		s.Fatalf("gave up waiting until %s", what)
	}
}

func TestOnlyACommitIsAcknowledged(t *testing.T) {
	onEvery(t, func(s *scene) {
		to := s.askDirectly()
		begun, finish := s.holdCommit()
		posted := s.dm.Post(platform.Draft{Text: "keep this"})
		s.await("the commit begins", begun)
		s.say(to, "meanwhile") // which gives an early acknowledgement time to arrive
		s.equal("acknowledged during the commit", posted.Acknowledged(), false)

		finish(errors.New("the disk is full"))
		s.heard("keep this")
		s.until("it is acknowledged", posted.Acknowledged)
	})
}

func TestOnlyAMentionOfTheBotCounts(t *testing.T) {
	onEveryRemote(t, func(s *scene) {
		group := s.platform.Group()
		for text, mention := range map[string]bool{"/new": true, "not for the bot": false} {
			group.Post(platform.Draft{Text: text, Mention: mention})
			m := s.heard(text)
			s.equal(text, []any{m.Mentioned, m.Direct, m.Thread}, []any{mention, false, chat.ThreadID("")})
		}
	})
}

func TestAFileIsDownloadedWithinALimit(t *testing.T) {
	onEveryRemote(t, func(s *scene) {
		file := &platform.File{Name: "报告 (终).bin", Data: bytes.Repeat([]byte{0, 1, 255}, 50_000)}
		s.dm.Post(platform.Draft{File: file})
		attachment, downloader := s.heard("").Attachments[0], optional[chat.Downloader](s)
		var got bytes.Buffer
		s.must(downloader.Download(s.Context(), attachment, &got, int64(len(file.Data))))
		s.equal("the file", []any{attachment.Kind, attachment.Name, bytes.Equal(got.Bytes(), file.Data)}, []any{chat.File, file.Name, true})
		err := downloader.Download(s.Context(), attachment, io.Discard, int64(len(file.Data))-1)
		s.equal("a byte too many is too large", errors.Is(err, chat.ErrTooLarge), true)
	})
}

func TestALostConnectionIsReportedAndMadeAgain(t *testing.T) {
	onEveryRemote(t, func(s *scene) {
		outage := s.platform.Break(platform.Frozen)
		s.platform.Drop()
		s.until("the loss is reported", func() bool { return len(s.Problems()) > 0 })
		outage.Lift()
		s.awaitReady()
		s.askDirectly()
	})
}

func TestAWrongSecretIsNamedAndNotShown(t *testing.T) {
	onEveryRemote(t, func(s *scene) {
		faults := func() (text string) {
			for _, f := range optional[chat.Diagnoser](s).Diagnose(s.Context()) {
				if f.Fix != "" && !f.Minor {
					text += f.Subject + f.Detail + f.Fix
				}
			}
			return text
		}
		s.equal("the faults of a sound bot", faults(), "")

		settings := s.platform.Settings()
		settings[s.subject.secret] += "hush"
		s.replace(settings)
		problems := func() string { return strings.Join(s.Problems(), "\n") }
		s.until("the setting is named", func() bool { return strings.Contains(problems(), s.subject.secret) })
		if found := faults(); !strings.Contains(found, s.subject.secret) || strings.Contains(found+problems(), "hush") {
			s.Errorf("the examination says %q, and health %q", found, problems())
		}
	})
}

func TestStoppingFinishesWhatIsInHandAndStillSends(t *testing.T) {
	onEvery(t, func(s *scene) {
		to := s.askDirectly()
		begun, finish := s.holdCommit()
		inHand := s.dm.Post(platform.Draft{Text: "in hand"})
		s.await("the commit begins", begun)
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			s.StopReceiving(s.Context())
		}()
		s.say(to, "while stopping")
		finish(nil)
		s.await("it has stopped", stopped)
		s.until("the message in hand is acknowledged", inHand.Acknowledged)

		late := s.dm.Post(platform.Draft{Text: "late"})
		s.say(to, "after stopping")
		s.equal("a late message is taken", late.Acknowledged() || len(s.sink.with("late")) > 0, false)
		s.replace(s.platform.Settings())
		s.heard("late")
	})
}

func TestItConnectsAgainAfterADisconnect(t *testing.T) {
	onEvery(t, func(s *scene) {
		s.must(errors.Join(s.Disconnect(s.Context()), s.Disconnect(s.Context())))
		s.connect()
		s.awaitReady()
		s.say(s.askDirectly(), "an answer")
		s.equal("the chat", said(s.dm), []string{"an answer"})
	})
}
