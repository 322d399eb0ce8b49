package gateway_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/platforms"
	"gatewayd/internal/transcript"
)

// pacedPlatform is a platform with Feishu's rates: 4 messages a second in a chat, and 15 in all.
type pacedPlatform struct {
	*platform
	perChat, all *platforms.Pacer
}

func (w *world) pace() {
	w.adapter = pacedPlatform{
		platform: w.platform,
		perChat:  platforms.NewPacer(platforms.Rate{PerSecond: 4, Burst: 1}),
		all:      platforms.NewPacer(platforms.Rate{PerSecond: 15, Burst: 1}),
	}
}

func (p pacedPlatform) Send(ctx context.Context, part chat.Part) (chat.MessageID, error) {
	err := p.perChat.WaitInChat(ctx, string(part.To.Chat))
	if err == nil {
		err = p.all.Wait(ctx, "")
	}
	if err != nil {
		return "", &chat.SendError{Reason: chat.RateLimited, Err: err}
	}
	return p.platform.Send(ctx, part)
}

// numberedParts returns a text that the fake platform splits into count parts.
func numberedParts(count int) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, "part %03d\n\n¦", n)
	}
	return text.String()
}

func (w *world) answerWith(text string) {
	w.model.script = func(context.Context, llm.Request) (transcript.Assistant, error) {
		return transcript.Assistant{Text: text}, nil
	}
}

func (w *world) expectAmongSent(text string) {
	w.t.Helper()
	if sent := w.platform.unread(); !slices.ContainsFunc(sent, func(s string) bool { return strings.Contains(s, text) }) {
		w.t.Fatalf("%q is not among %q", text, sent)
	}
}

func TestBusyGroupHoldsNoSlotsWhileItWaits(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const topics = 140
		w.pace()
		w.start()
		for n := range topics {
			id := fmt.Sprint(n)
			w.post(chat.Message{Chat: "group", Thread: chat.ThreadID(id), Sender: chat.Person{ID: chat.UserID(id)}, Mentioned: true, Text: "hi"})
		}
		w.say("direct")
		w.pass(200 * time.Millisecond)
		w.expectAmongSent("direct")
		w.pass(topics * time.Second / 4)
		if sent := w.metric("gatewayd_sends_total", "sent"); sent != topics+1 {
			t.Errorf("%v replies were sent in the time that the group's rate needs for all", sent)
		}
	})
}

func TestControlReplyOvertakesLongAnswers(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.pace()
		w.answerWith(numberedParts(5))
		w.settings.DrainTimeout = 0
		w.start()
		for n := range 140 {
			w.post(chat.Message{Sender: chat.Person{ID: chat.UserID(fmt.Sprint(n))}, Text: "hi"})
		}
		w.say("/stop")
		w.pass(300 * time.Millisecond)
		w.expectAmongSent("Nothing is running")

		// The first of these answers is waiting for the bot's rate limit, and the second for a place in the pool.
		for _, person := range []chat.UserID{"100", "139"} {
			w.post(chat.Message{Sender: chat.Person{ID: person}, Text: "/stop"})
			w.pass(500 * time.Millisecond)
			w.expectAmongSent("Stopped sending")
		}
	})
}

func TestRestOfALongAnswerGoesAsOneFile(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		answer := numberedParts(300)
		w.answerWith(answer)
		w.start()
		w.say("go on")
		sent, uploads := w.platform.unread(), w.platform.uploads()
		if len(sent) < 9 || len(sent) > 11 || len(uploads) != 1 || !strings.Contains(sent[len(sent)-2], "The rest is in the file") {
			t.Fatalf("sent %q and %d files", sent, len(uploads))
		}
		whole := strings.Join(sent, "") + string(uploads[0])
		if count := strings.Count(whole, "part "); count != 300 {
			t.Errorf("the messages and the file hold %d of the 300 parts", count)
		}
	})
}

func TestStopDropsWhatIsUnsent(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.pace()
		w.answerWith(numberedParts(300))
		w.start()
		w.sayInGroup("alice", "go on")
		w.expectSent("part 000…")
		w.sayInGroup("alice", "/stop")
		w.pass(time.Minute)
		w.expectSent("part 001…", "Stopped sending…") // the first of these was on its way
		if dropped := w.metric("gatewayd_sends_total", "dropped"); dropped != 1 {
			t.Errorf("counted %v dropped replies", dropped)
		}

		w.answerWith(numberedParts(3))
		w.sayInGroup("alice", "once more")
		w.sayInGroup("bob", "/stop")
		w.pass(time.Minute)
		w.expectSent("part 000…", "part 001…", "part 002…", "Nothing is running…")
	})
}

func TestStopDropsAnAnswerThatWaitsOutAnOutage(t *testing.T) {
	inWorld(t, func(_ *testing.T, w *world) {
		w.platform.fault = func(part chat.Part) *chat.SendError {
			if strings.Contains(part.Text, "hello") {
				return &chat.SendError{Reason: chat.RateLimited, RetryAfter: time.Hour}
			}
			return nil
		}
		w.start()
		w.say("hello")
		w.say("/stop")
		w.expectSent("Stopped sending…")
	})
}
