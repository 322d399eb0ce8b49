package gateway_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway"
	"gatewayd/internal/gateway/erasure"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

func (w *world) erase(person chat.UserID) erasure.Report {
	w.t.Helper()
	report, err := w.gateway.Erase(w.t.Context(), "main", person, chat.Operator)
	w.must(err)
	w.platform.unread()
	return report
}

// onDisk reports whether text occurs in any file of the data directory, including the database's log and free pages.
func (w *world) onDisk(text string) (found bool) {
	w.must(filepath.WalkDir(w.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "-shm") {
			return err
		}
		content, err := os.ReadFile(path)
		found = found || bytes.Contains(content, []byte(text))
		return err
	}))
	return found
}

func (w *world) conversationIn(in chat.ChatID) store.Conversation {
	found, err := w.store.Read(w.t.Context()).ConversationsIn("main", in)
	w.must(err)
	return found[0]
}

func TestErasureLeavesNoByteOfADirectChat(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		first := w.say("my diagnosis is zebra-fever")
		w.say("/new")
		w.post(chat.Message{Sender: chat.Person{ID: "bob"}, Text: "bob likes okapis"})
		workspace := w.gateway.Bot("main").Workspace(w.conversationIn("alice").Key)
		w.must(os.MkdirAll(workspace, 0o700))
		w.must(os.WriteFile(filepath.Join(workspace, "notes"), []byte("zebra-fever"), 0o600))
		spent := func() store.Spending {
			today, err := w.store.Read(t.Context()).SpentByAgent(store.Payer{Agent: "default"})
			w.must(err)
			return today
		}
		before := spent()

		want := erasure.Report{Counts: erasure.Counts{Found: true, Conversations: 1, Messages: 2}, Overwritten: true}
		if got := w.erase("alice"); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if w.onDisk("zebra-fever") || !w.onDisk("okapis") {
			t.Errorf("on disk: alice's words %v, bob's %v", w.onDisk("zebra-fever"), w.onDisk("okapis"))
		}
		if after := spent(); after != before {
			t.Errorf("the agent's usage went from %+v to %+v", before, after)
		}
		log, err := w.store.Read(t.Context()).AuditLog(store.RecordFilter{}, 1<<62, 1)
		w.must(err)
		if log[0].Action != "person.erased" || log[0].Subject != "alice" {
			t.Errorf("the audit log ends in %+v", log)
		}

		w.post(first)
		w.expectSent() // a redelivery is still known
		w.say("hello again")
		w.expectSent("hello again…")
		if prompt := w.model.prompt(); strings.Contains(prompt, "zebra") {
			t.Errorf("the model saw %s", prompt)
		}
	})
}

func TestErasureInAGroupKeepsTheOthersTurns(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.addTool("look", tools.Traits{}, 0)
		w.model.script = callsThenEchoes("look")
		w.start()
		w.sayInGroup("bob", "bob before")
		hers := w.sayInGroup("alice", "zebra-fever")
		w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "bob"}, Mentioned: true, Text: "bob quoting", Quotes: hers.ID, Quoted: &hers})
		c := w.conversationIn("group")
		w.must(w.store.Write(t.Context(), func(tx *store.Tx) error {
			_, err := tx.Append(c.ID, transcript.Entry{Summary: &transcript.Summary{Through: c.LastEntry, Text: "alice has zebra-fever"}})
			return err
		}))

		if got := w.erase("alice"); got.Turns != 1 || got.Summaries != 1 || got.Quotes != 1 || got.Conversations != 0 {
			t.Errorf("got %+v", got)
		}
		w.sayInGroup("bob", "bob after") // the model checks that what it is shown is valid
		prompt := w.model.prompt()
		if !strings.Contains(prompt, "bob before") || !strings.Contains(prompt, "bob quoting") ||
			strings.Contains(prompt, "[alice]") || w.onDisk("alice has zebra") {
			t.Errorf("the model saw %s", prompt)
		}
	})
}

func TestErasureStopsTheirTurnAndResumesAnothers(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = slowly(time.Minute, echo)
		w.start()
		w.sayInGroup("alice", "zebra-fever")
		w.pass(time.Minute)
		w.sayInGroup("bob", "okapis")
		w.say("more on zebra-fever")
		w.say("/queue and zebra-fever again")

		w.erase("alice")
		w.pass(2 * time.Minute)
		w.expectSent("okapis…")
		if prompt := w.model.prompt(); strings.Contains(prompt, "zebra") || w.onDisk("zebra") {
			t.Errorf("her words are on disk, or in %s", prompt)
		}
	})
}

func TestErasureNeedsABotAndAPerson(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		for bot, person := range map[chat.BotID]chat.UserID{"main": "", "other": "alice"} {
			if _, err := w.gateway.Erase(t.Context(), bot, person, chat.Operator); !errors.Is(err, gateway.ErrNobodyToErase) {
				t.Errorf("%q of %q: %v", person, bot, err)
			}
		}
	})
}

func TestErasureGoesByWhoWroteARetriedRequest(t *testing.T) {
	for erased, stays := range map[chat.UserID]bool{"alice": false, "bob": false, "carol": true} {
		t.Run(string(erased), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.start()
				w.sayInGroup("alice", "zebra-fever")
				w.sayInGroup("bob", "/retry")
				w.sayInGroup("carol", "hello")
				w.erase(erased)
				w.sayInGroup("dave", "hello")
				if prompt := w.model.prompt(); strings.Contains(prompt, "zebra") != stays {
					t.Errorf("the model saw %s", prompt)
				}
			})
		})
	}
}
