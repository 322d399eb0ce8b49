package gateway_test

import (
	"archive/zip"
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/erasure"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// startQuotingGroup starts an agent that calls the tools that it is told to, and never repeats what it has seen.
// Its tool dump gives results that are too long to show: first one for Alice, then one for Bob.
func (w *world) startQuotingGroup() {
	outputs := []string{"zebra-output\n", "okapi-output\n"}
	w.addTool("dump", tools.Traits{}, 0).says = func(run int) string { return strings.Repeat(outputs[run-1], 3000) }
	w.platform.files = map[string]string{"a": "zebra-report", "b": "zebra-scan", "c": "okapi-notes"}
	w.startWithTools("search_history")
	w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
		answer, err := callsAsTold(ctx, req)
		if len(answer.Calls) == 0 {
			answer.Text = "ok"
		}
		return answer, err
	}
}

// postInGroup posts m in the chat "group" with one attachment, unless fileKey is empty.
func (w *world) postInGroup(m chat.Message, fileKey, fileName string) chat.Message {
	m.Chat = "group"
	if fileKey != "" {
		m.Attachments = []chat.Attachment{{Kind: chat.File, Message: m.ID, Key: fileKey, Name: fileName}}
	}
	return w.post(m)
}

// quoteEachOther fills a group in which all that comes from Alice says zebra, and what must outlast her erasure says okapi.
// testdata/schema-8-group.zip is the data directory that the release with schema 8 wrote for the same messages.
func (w *world) quoteEachOther(carolsName string) {
	alice := chat.Person{ID: "alice", Name: "Alice"}
	bob := chat.Person{ID: "bob", Name: "Bob"}
	carol := chat.Person{ID: "carol", Name: carolsName}
	w.postInGroup(chat.Message{ID: "g1", Sender: alice, Mentioned: true, Text: "I have zebra-fever"}, "a", "report.txt")
	w.postInGroup(chat.Message{ID: "g2", Sender: alice, Mentioned: true, Text: "dump {}"}, "", "")
	w.postInGroup(chat.Message{ID: "g3", Sender: bob, Mentioned: true, Text: "dump {}"}, "", "")
	scan := w.postInGroup(chat.Message{ID: "g4", Sender: alice, Text: "here is my zebra-scan"}, "b", "scan.txt")
	w.postInGroup(chat.Message{ID: "g5", Sender: bob, Mentioned: true, Text: "compare these", Quotes: scan.ID, Quoted: &scan}, "c", "notes.txt")
	w.postInGroup(chat.Message{ID: "g6", Sender: bob, Mentioned: true, Text: `search_history {"query":"fever"}`}, "", "")
	remark := w.postInGroup(chat.Message{ID: "g7", Sender: carol, Text: "okapi-quote"}, "", "")
	w.postInGroup(chat.Message{ID: "g8", Sender: bob, Mentioned: true, Text: "is that so", Quotes: remark.ID, Quoted: &remark}, "", "")
}

// eraseAliceFromGroup erases Alice after quoteEachOther, and checks that exactly her words and files are gone.
func (w *world) eraseAliceFromGroup() {
	w.t.Helper()
	if !w.onDisk("zebra") {
		w.t.Fatal("there is nothing to erase")
	}
	want := erasure.Report{Counts: erasure.Counts{Found: true, Turns: 2, Quotes: 2, Answers: 4, Messages: 3}, Files: 3, Overwritten: true}
	if got := w.erase("alice"); got != want {
		w.t.Errorf("got %+v, want %+v", got, want)
	}
	if w.onDisk("zebra") {
		w.t.Error("Alice's words are still on disk")
	}
	if !w.onDisk("okapi-notes") || !w.onDisk(strings.Repeat("okapi-output\n", 3000)) {
		w.t.Error("one of Bob's files is gone")
	}
	w.sayInGroup("bob", "hello")
	w.expectInPrompt(map[string]int{"compare these": 1, "okapi-quote": 1, "zebra": 0})
}

func TestErasureRemovesQuotesAndFilesButNotANamesakes(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startQuotingGroup()
		w.quoteEachOther("Alice")
		w.eraseAliceFromGroup()
	})
}

func TestErasureRemovesQuotesAndFilesThatSchema8Stored(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		archive, err := zip.OpenReader("testdata/schema-8-group.zip")
		w.must(err)
		defer archive.Close()
		w.must(os.CopyFS(w.dir, archive))
		w.startQuotingGroup()
		w.eraseAliceFromGroup()
	})
}

func TestErasureRemovesThePeopleOfTheReleasedDatabase(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.restoreDatabase("testdata/schema-8.db.gz")
		time.Sleep(time.Minute) // fake time, so that the stored work is due
		w.startForUpgrade()
		// A message's id outlasts an erasure, and in this database it contains the text. The quotation marks tell the two apart.
		stored := map[chat.UserID]string{"bob": `"They spoke of okapis."`, "dave": `"and then this"`, "erin": `"still unsent"`}
		for person, words := range stored {
			if !w.onDisk(words) {
				t.Fatalf("%q is not on disk to begin with", words)
			}
			if got := w.erase(person); got.Conversations != 1 || w.onDisk(words) {
				t.Errorf("erasing %s gave %+v; their words are on disk: %v", person, got, w.onDisk(words))
			}
		}
	})
}

func TestErasureKeepsANamesakesSearchResults(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startQuotingGroup()
		w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "carol", Name: "Alice"}, Mentioned: true, Text: "I saw an okapi"})
		w.sayInGroup("bob", `search_history {"query":"okapi"}`)
		w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "alice", Name: "Alice"}, Mentioned: true, Text: "zebra"})
		w.erase("alice")
		w.sayInGroup("bob", "hello")
		w.expectInPrompt(map[string]int{"Alice: I saw an okapi": 1, "zebra": 0})
	})
}

func TestErasureFindsAQuotedFileAfterAnotherPersonsErasure(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.GroupContext = 5
		w.startQuotingGroup()
		scan := w.postInGroup(chat.Message{ID: "g1", Text: "my scan"}, "b", "scan.txt")
		w.postInGroup(chat.Message{Sender: chat.Person{ID: "carol"}, Text: "tapir"}, "", "")
		w.postInGroup(chat.Message{Sender: chat.Person{ID: "bob"}, Mentioned: true, Text: "look", Quotes: scan.ID, Quoted: &scan}, "", "")

		if got := w.erase("carol"); got.Quotes != 1 || w.onDisk("tapir") || !w.onDisk("zebra-scan") {
			t.Errorf("erasing Carol, who was overheard, gave %+v", got)
		}
		if got := w.erase("alice"); got.Files != 1 || w.onDisk("zebra-scan") {
			t.Errorf("erasing Alice gave %+v", got)
		}
	})
}
