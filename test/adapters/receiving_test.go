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

func TestADirectMessageIsReceivedAndAnswered(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		const text = "你好 😀 is a < b && c > d?"
		posted := s.dm.Post(platform.Draft{Text: text})
		m := s.awaitMessage(text)
		s.assertEqual("the message", []any{m.Sender.ID, m.Sender.IsBot, m.Direct, m.Thread, time.Since(m.Created).Abs() < time.Hour},
			[]any{chat.UserID(s.platform.UserID("alice")), false, true, chat.ThreadID(""), true})
		s.waitUntil("it is acknowledged", posted.Acknowledged)

		s.assertEqual("the answer has an id", s.say(m.ReplyAddress(), "an answer") != "", true)
		s.assertEqual("the chat", botTexts(s.dm), []string{"an answer"})
		s.ask(s.dm, platform.Draft{Text: "thanks"})
		s.assertEqual("its own words, as heard", len(s.sink.messagesWithText("an answer")), 0)
	})
}

func TestAnIDNamesOneMessage(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		posted := s.dm.Post(platform.Draft{Text: "one"})
		s.platform.Direct("bob").Post(platform.Draft{Text: "two"})
		one, two := s.awaitMessage("one"), s.awaitMessage("two")
		s.assertEqual("two chats share an id", one.ID == two.ID || one.Chat == two.Chat, false)

		posted.Redeliver()
		s.ask(s.dm, platform.Draft{Text: "three"})
		for _, again := range s.sink.messagesWithText("one") {
			s.assertEqual("the id of a redelivery", again.ID, one.ID)
		}
	})
}

// blockCommit blocks the next commit until finish gives its result. Later commits succeed.
func (s *fixture) blockCommit() (begun <-chan struct{}, finish func(error)) {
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

func (s *fixture) await(what string, signal <-chan struct{}) {
	s.Helper()
	select {
	case <-signal:
	case <-time.After(testTimeout):
		s.Fatalf("gave up waiting until %s", what)
	}
}

func TestOnlyACommitIsAcknowledged(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		to := s.askDirectly()
		begun, finish := s.blockCommit()
		posted := s.dm.Post(platform.Draft{Text: "keep this"})
		s.await("the commit begins", begun)
		s.say(to, "meanwhile") // this round trip gives a premature acknowledgement time to arrive
		if !s.traits.NoAck {
			s.assertEqual("acknowledged during the commit", posted.Acknowledged(), false)
		}

		finish(errors.New("the disk is full"))
		s.awaitMessage("keep this")
		s.waitUntil("it is acknowledged", posted.Acknowledged)
	})
}

func TestOnlyAMentionOfTheBotCounts(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		group := s.platform.Group()
		for text, mention := range map[string]bool{"/new": true, "not for the bot": false} {
			if !mention && s.traits.OnlyMentions {
				continue
			}
			group.Post(platform.Draft{Text: text, Mention: mention})
			m := s.awaitMessage(text)
			s.assertEqual(text, []any{m.Mentioned, m.Direct, m.Thread}, []any{mention, false, chat.ThreadID("")})
		}
	})
}

func TestAFileIsDownloadedWithinALimit(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		file := &platform.File{Name: "报告 (终).bin", Data: bytes.Repeat([]byte{0, 1, 255}, 50_000)}
		s.dm.Post(platform.Draft{File: file})
		attachment, downloader := s.awaitMessage("").Attachments[0], optional[chat.Downloader](s)
		var got bytes.Buffer
		s.must(downloader.Download(s.Context(), attachment, &got, int64(len(file.Data))))
		s.assertEqual("the file", []any{attachment.Kind, attachment.Name, bytes.Equal(got.Bytes(), file.Data)},
			[]any{chat.File, file.Name, true})
		err := downloader.Download(s.Context(), attachment, io.Discard, int64(len(file.Data))-1)
		s.assertEqual("a byte too many is too large", errors.Is(err, chat.ErrTooLarge), true)
	})
}

func TestALostSocketIsReportedAndReopened(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		outage := s.platform.Break(platform.Frozen)
		s.platform.Drop()
		s.waitUntil("the loss is reported", func() bool { return len(s.Problems()) > 0 })
		outage.Lift()
		s.awaitReady()
		s.askDirectly()
	})
}

func TestAWrongSecretIsNamedAndNotShown(t *testing.T) {
	forEachRemoteAdapter(t, func(s *fixture) {
		faults := func() (text string) {
			for _, f := range optional[chat.Diagnoser](s).Diagnose(s.Context()) {
				if f.Fix != "" && !f.Minor {
					text += f.Subject + f.Detail + f.Fix
				}
			}
			return text
		}
		s.assertEqual("the faults of a sound bot", faults(), "")

		settings := s.platform.Settings()
		settings[s.subject.secret] += "hush"
		s.restart(settings)
		problems := func() string { return strings.Join(s.Problems(), "\n") }
		s.waitUntil("the setting is named", func() bool { return strings.Contains(problems(), s.subject.secret) })
		if found := faults(); !strings.Contains(found, s.subject.secret) || strings.Contains(found+problems(), "hush") {
			s.Errorf("the diagnosis says %q, and health %q", found, problems())
		}
	})
}

func TestStoppingFinishesEventsInFlightAndStillSends(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		to := s.askDirectly()
		begun, finish := s.blockCommit()
		inFlight := s.dm.Post(platform.Draft{Text: "in hand"})
		s.await("the commit begins", begun)
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			s.StopReceiving(s.Context())
		}()
		s.say(to, "while stopping")
		finish(nil)
		s.await("it has stopped", stopped)
		s.waitUntil("the message in hand is acknowledged", inFlight.Acknowledged)

		late := s.dm.Post(platform.Draft{Text: "late"})
		s.say(to, "after stopping")
		if s.traits.NoAck { // a message that the adapter refused would be lost
			s.awaitMessage("late")
			return
		}
		s.assertEqual("a late message is taken", late.Acknowledged() || len(s.sink.messagesWithText("late")) > 0, false)
		s.restart(s.platform.Settings())
		s.awaitMessage("late")
	})
}

func TestItConnectsAgainAfterADisconnect(t *testing.T) {
	forEachAdapter(t, func(s *fixture) {
		s.must(s.Disconnect(s.Context()))
		s.must(s.Disconnect(s.Context())) // a second Disconnect must be harmless
		s.connect()
		s.awaitReady()
		s.say(s.askDirectly(), "an answer")
		s.assertEqual("the chat", botTexts(s.dm), []string{"an answer"})
	})
}
