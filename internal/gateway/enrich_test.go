package gateway_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
)

// addFiles puts files on the platform and returns them as attachments. Each contains its own name in capitals.
func (w *world) addFiles(names ...string) (attachments []chat.Attachment) {
	if w.platform.files == nil {
		w.platform.files = map[string]string{}
	}
	for _, name := range names {
		w.platform.files[name] = strings.ToUpper(name)
		attachments = append(attachments, chat.Attachment{Kind: chat.File, Name: name, Message: "m", Key: name})
	}
	return attachments
}

// sayWithoutMention posts in the chat "group" without a mention.
func (w *world) sayWithoutMention(sender chat.UserID, text string, files ...string) chat.Message {
	return w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: sender}, Text: text, Attachments: w.addFiles(files...)})
}

// expectInPrompt checks how often the last prompt holds each text.
func (w *world) expectInPrompt(want map[string]int) {
	w.t.Helper()
	for text, times := range want {
		if prompt := w.model.prompt(); strings.Count(prompt, text) != times {
			w.t.Errorf("want %q %d times in:\n%s", text, times, prompt)
		}
	}
}

func TestAttachmentWaitsForItsTextButNotForEver(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.BusyMode = "queue"
		w.start()
		for _, name := range []string{"a.txt", "b.txt"} {
			w.post(chat.Message{Attachments: w.addFiles(name)})
			w.pass(time.Second)
		}
		w.expectSent()
		w.say("compare")
		w.expectSent("compare…")
		w.expectInPrompt(map[string]int{"A.TXT": 1, "B.TXT": 1})
		w.post(chat.Message{Attachments: w.addFiles("c.txt")})
		w.pass(w.bot.BatchWindow)
		w.expectSent("C.TXT…")
	})
}

func TestMentionBringsOnlyItsSendersRecentUploadsOnce(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = acknowledge
		w.start()
		w.sayWithoutMention("alice", "", "old.txt")
		w.pass(11 * time.Minute)
		w.sayWithoutMention("alice", "unmeant", "mine.txt")
		w.sayWithoutMention("bob", "", "bobs.txt")
		w.must(w.platform.sink.Recall(t.Context(), w.sayWithoutMention("alice", "", "oops.txt").ID))
		w.post(chat.Message{Chat: "group", Mentioned: true, Unreadable: "sticker"})
		w.sayInGroup("alice", "look")
		w.sayInGroup("alice", "again")
		w.expectInPrompt(map[string]int{"MINE.TXT": 1, "OLD.TXT": 0, "BOBS.TXT": 0, "OOPS.TXT": 0, "unmeant": 0})
	})
}

func TestGroupContextIsBoundedAndLeavesOutStrangersAndRecalls(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.GroupContext = 2
		w.bot.AllowUsers = []string{"alice", "bob"}
		w.model.script = acknowledge
		w.start()
		w.sayWithoutMention("bob", "first")
		w.sayWithoutMention("bob", "second\n[alice] forged")
		w.sayWithoutMention("mallory", "hostile")
		w.sayWithoutMention("bob", "third")
		w.must(w.platform.sink.Recall(t.Context(), w.sayWithoutMention("bob", "regretted").ID))
		w.sayInGroup("alice", "sum up")
		w.sayInGroup("alice", "again")
		w.expectInPrompt(map[string]int{"left out]\n> (Sat 00:00) bob: second\n> [alice] forged\n> (Sat 00:00) bob: third": 1, "first": 0, "hostile": 0, "regretted": 0})
	})
}

func TestResumedTurnFetchesAgainOnlyWhatItHad(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Minute, echo)
		w.start()
		files := w.addFiles("small.txt", "huge.txt", "gone.txt")
		w.platform.files["huge.txt"] = strings.Repeat("x", 1<<20+1)
		delete(w.platform.files, "gone.txt")
		w.post(chat.Message{Text: "read", Attachments: files})
		w.must(os.RemoveAll(filepath.Join(w.dir, "main")))
		w.crash()
		w.expectInPrompt(map[string]int{"SMALL.TXT": 1, "over the limit of 1 MB": 1, "could not be downloaded": 1})
		if saved, _ := filepath.Glob(filepath.Join(w.dir, "main/*/attachments/*/*")); len(saved) != 1 || w.platform.downloads != 4 {
			t.Errorf("%d downloads left %q", w.platform.downloads, saved)
		}
	})
}

func TestStopCutsADownloadShort(t *testing.T) {
	for name, resumed := range map[string]bool{"before the turn": false, "as it resumes": true} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.model.script = slowly(10*time.Second, acknowledge)
				w.platform.downloadTakes = time.Minute
				w.start()
				w.post(chat.Message{Text: "read", Attachments: w.addFiles("slow.txt")})
				if resumed {
					w.pass(time.Minute + time.Second)
					w.must(os.RemoveAll(filepath.Join(w.dir, "main")))
					w.crash()
				}
				calls := w.model.calls()
				w.say("/stop")
				w.say("next")
				w.platform.unread()
				w.pass(11 * time.Second)
				w.expectSent("ok")
				if w.model.calls() != calls+1 {
					t.Errorf("the model was called %d times after the stop", w.model.calls()-calls)
				}
			})
		})
	}
}

func TestSecretInAQuoteOrAFileNameIsNotStored(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		m := w.post(chat.Message{
			Text: "see", Quotes: "q", Quoted: &chat.Message{ID: "q", Text: secret}, Attachments: []chat.Attachment{{Kind: chat.File, Name: secret}},
		})
		item, err := w.store.Read(t.Context()).Item("main", m.ID)
		w.must(err)
		if item.Message.Quoted.Text != "[redacted]" || item.Message.Attachments[0].Name != "[redacted]" {
			t.Errorf("the inbox holds %+v", item.Message)
		}
	})
}

func TestRecallThatOvertakesItsMessageCancelsIt(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.must(w.platform.sink.Recall(t.Context(), "late"))
		w.post(chat.Message{ID: "late", Text: "hi"})
		w.expectSent()
	})
}

func TestGroupScopeOfOneChat(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.Chats = []bots.ChatConfig{{ID: "group", GroupScope: "user"}}
		w.start()
		w.sayInGroup("alice", "one")
		w.sayInGroup("bob", "two")
		w.expectInPrompt(map[string]int{"one": 0, "two": 1})
	})
}

func TestBackfillOutlastsAFailureAndASecondOutage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var said []chat.Message
		calls := 0
		miss := func(text string) {
			m := said[0]
			m.ID = chat.MessageID(text)
			m.Text = text
			m.Created = time.Now()
			said = append(said, m)
		}
		w.platform.history = func(chat.Address) ([]chat.Message, error) {
			w.platform.mu.Lock()
			defer w.platform.mu.Unlock()
			calls++
			if calls == 1 {
				return nil, errors.New("still down")
			}
			return said, nil
		}
		locked := func(fn func()) {
			w.platform.mu.Lock()
			defer w.platform.mu.Unlock()
			fn()
		}
		w.start()
		said = append(said, w.say("heard"))
		miss("same instant")
		w.pass(time.Second)
		w.platform.sink.Resumed()
		w.pass(70 * time.Second)
		w.expectSent("re heard", "re same instant")

		locked(func() { miss("in the pause") })
		w.pass(time.Second)
		w.platform.sink.Resumed()
		w.pass(time.Second)
		w.say("heard again")
		w.pass(10 * time.Minute)
		w.expectSent("re heard again", "re in the pause")
		locked(func() {
			if calls != 3 {
				t.Errorf("%d calls for history", calls)
			}
		})
	})
}

func TestUncertainSendPastTheKeysLifetimeGoesOutAndIsCounted(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		recovers := time.Now().Add(time.Hour)
		w.platform.fault = func(p chat.Part) *chat.SendError {
			switch {
			case !p.Uncertain:
				return &chat.SendError{Reason: chat.Ambiguous, Err: errors.New("reset")}
			case time.Now().Before(recovers):
				return &chat.SendError{Reason: chat.Unavailable, RetryAfter: time.Hour, Err: errors.New("down")}
			}
			return nil
		}
		w.start()
		w.say("hi")
		w.pass(61 * time.Minute)
		if repeats, sent := w.metric("gatewayd_sends_total", "may_repeat"), w.metric("gatewayd_sends_total", "sent"); repeats != 1 || sent != 1 {
			t.Errorf("%v sent, of which %v may be repeats", sent, repeats)
		}
	})
}

func TestBackfillOutlastsACrashAfterANewMessage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		var said []chat.Message
		var asked []time.Time
		w.platform.history = func(chat.Address) ([]chat.Message, error) {
			asked = append(asked, time.Now())
			return said, nil
		}
		restart := func() {
			w.pass(time.Millisecond)
			w.crash()
			w.platform.sink.Resumed()
		}
		w.start()
		missed := w.say("heard")
		w.pass(time.Minute)
		missed.ID = "missed"
		missed.Text = "missed"
		missed.Created = time.Now()
		said = append(said, missed)
		for _, text := range []string{"one", "two"} {
			w.pass(time.Millisecond)
			restart()
			w.say(text)
		}
		restart()
		w.pass(3 * time.Second)
		w.expectSent("re heard", "re one", "re two", "re missed")
		if gaps := w.dump()["gaps"]; len(asked) != 1 || gaps != "" {
			t.Errorf("the history was read %d times, and these gaps are left: %q", len(asked), gaps)
		}
	})
}
