package gateway_test

import (
	"archive/zip"
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/erasure"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// gossips calls the tools that it is told to, with the word SECRET in their arguments standing for
// what it knows, and says what it knows in every answer. It knows zebra if that is anywhere in its view.
func gossips(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
	known := "nothing"
	if strings.Contains(render(req.Messages), "zebra") {
		known = "zebra"
	}
	answer, err := callsAsTold(ctx, req)
	answer.Text = "I know of " + known
	answer.Reasoning.Text = answer.Text
	for i, call := range answer.Calls {
		answer.Calls[i].Arguments = strings.ReplaceAll(call.Arguments, "SECRET", known)
	}
	return answer, err
}

// expectZebraOnlyIn checks which tables still hold the word zebra, and that the group's next prompt does not.
func (w *world) expectZebraOnlyIn(tables ...string) {
	w.t.Helper()
	for name, content := range w.dump() {
		if strings.Contains(content, "zebra") && !slices.Contains(tables, name) {
			w.t.Errorf("the table %s still holds\n%s", name, content)
		}
	}
	w.sayInGroup("dave", "hello")
	w.expectInPrompt(map[string]int{"zebra": 0})
}

// eraseAsPreviewed erases a person, and checks that the preview gave the same counts.
func (w *world) eraseAsPreviewed(person chat.UserID) erasure.Report {
	w.t.Helper()
	preview, err := w.gateway.PreviewErasure(w.t.Context(), "main", person)
	w.must(err)
	report := w.erase(person)
	if report.Counts != preview {
		w.t.Errorf("the preview said %+v, and the erasure %+v", preview, report.Counts)
	}
	return report
}

func TestErasureBlanksTheAnswersThatHadTheWordsInView(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = gossips
		w.start()
		w.sayInGroup("bob", "bob before")
		w.sayInGroup("alice", "I earn one zebra")
		w.sayInGroup("bob", "recap, please")
		w.sayInGroup("bob", "/new")
		w.sayInGroup("bob", "bob afresh")
		w.sayInGroup("bob", "/resume 1")
		w.sayInGroup("bob", "bob resumed")

		if got := w.eraseAsPreviewed("alice"); got.Turns != 1 || got.Answers != 2 {
			t.Errorf("got %+v", got)
		}
		if kept := strings.Count(w.dump()["entries"], `"assistant":{"text":"I know of nothing"`); kept != 2 || w.onDisk("zebra") {
			t.Errorf("%d of the 2 answers without her words in view are left; her words are on disk: %v", kept, w.onDisk("zebra"))
		}
		w.expectZebraOnlyIn()
		w.expectInPrompt(map[string]int{"bob before": 1, "recap, please": 1, "removed my answer": 2})
	})
}

func TestErasureFollowsTheWordsPastANewStart(t *testing.T) {
	for name, recall := range map[string]func(w *world, recap chat.MessageID){
		"a search": func(w *world, _ chat.MessageID) { w.sayInGroup("carol", `search_history {"query":"know of"}`) },
		"a quote that came with the event": func(w *world, recap chat.MessageID) {
			quoted := &chat.Message{ID: recap, Sender: chat.Person{ID: "bot", IsBot: true}, Text: "I know of zebra"}
			w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "carol"}, Mentioned: true, Text: "really?", Quotes: recap, Quoted: quoted})
		},
		"a quote without an author": func(w *world, _ chat.MessageID) {
			quoted := &chat.Message{ID: "quote", Sender: chat.Person{Name: chat.UnknownAuthor}, Text: "I earn one zebra"}
			w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "carol"}, Mentioned: true, Text: "really?", Quotes: "quote", Quoted: quoted})
		},
		"a quote whose stored copy is blank": func(w *world, recap chat.MessageID) {
			w.execSQL(`UPDATE sent SET text = ''`)
			quoted := &chat.Message{ID: recap, Sender: chat.Person{ID: "bot", Name: "Helper", IsBot: true}, Text: "I know of zebra"}
			w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "carol"}, Mentioned: true, Text: "really?", Quotes: recap, Quoted: quoted})
		},
		"a quote": func(w *world, recap chat.MessageID) {
			w.post(chat.Message{Chat: "group", Sender: chat.Person{ID: "carol"}, Mentioned: true, Text: "really?", Quotes: recap})
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.startWithTools("search_history")
				w.model.script = gossips
				w.sayInGroup("alice", "I earn one zebra")
				w.sayInGroup("bob", "recap, please")
				recap := chat.MessageID(w.platform.shown[len(w.platform.shown)-1].Key)
				w.sayInGroup("bob", "/new")
				recall(w, recap)
				if !strings.Contains(w.model.prompt(), "zebra") {
					t.Fatalf("the words did not return: %s", w.model.prompt())
				}
				if got := w.eraseAsPreviewed("alice"); got.Answers != 2 || got.Quotes != 1 {
					t.Errorf("got %+v", got)
				}
				w.expectZebraOnlyIn()
			})
		})
	}
}

func TestErasureDeletesFactsMadeFromTheWordsAndReportsSchedules(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("memory", "schedule")
		w.model.script = gossips
		w.sayInGroup("alice", "I earn one zebra")
		w.sayInGroup("bob", `memory {"action":"remember","text":"okapis are shy"}`)
		w.sayInGroup("bob", `memory {"action":"remember","text":"she earns a SECRET"}`)
		w.sayInGroup("bob", `schedule {"action":"create","prompt":"water the SECRET","cron":"0 9 * * *"}`)
		w.sayInGroup("bob", "/new")
		w.pass(time.Second)
		w.sayInGroup("carol", "what do you remember?")

		if got := w.eraseAsPreviewed("alice"); got.Memories != 1 || got.Answers != 4 || got.SchedulesKept != 1 {
			t.Errorf("got %+v", got)
		}
		w.expectZebraOnlyIn("audit", "schedules")
		w.expectInPrompt(map[string]int{"okapis are shy": 1})
		if !strings.Contains(w.dump()["schedules"], "water the zebra") {
			t.Error("Bob's schedule is gone")
		}
	})
}

func TestErasureBlanksOthersTasksThatWereGivenTheWords(t *testing.T) {
	for name, pace := range map[string]time.Duration{"ended": 0, "running": time.Hour} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.startWithTasks()
				w.model.script = func(ctx context.Context, req llm.Request) (transcript.Assistant, error) {
					if strings.Contains(render(req.Messages), "look into zebra") && !strings.Contains(render(req.Messages), "I earn") {
						return slowly(pace, gossips)(ctx, req)
					}
					return gossips(ctx, req)
				}
				w.sayInGroup("alice", "I earn one zebra")
				w.sayInGroup("bob", inBackground("look into SECRET"))
				w.pass(time.Second)
				if got := w.eraseAsPreviewed("alice"); got.Tasks != 1 {
					t.Errorf("got %+v", got)
				}
				w.pass(time.Minute)
				w.expectZebraOnlyIn("audit")
			})
		})
	}
}

func TestErasureBlanksOnlyThePersonsApprovalRows(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.Approvers = []string{"carol"}
		w.addTool("wipe", tools.Traits{}, 0).spec.Approval = true
		w.model.script = gossips
		w.start()
		for _, request := range []struct {
			asker chat.UserID
			text  string
		}{{"bob", `wipe {"what":"okapi"}`}, {"alice", `wipe {"what":"zebra"}`}, {"bob", `wipe {"what":"okapi"}`}} {
			w.sayInGroup(request.asker, request.text)
			w.sayInGroup("carol", "/approve")
		}
		w.erase("alice")
		if kept := strings.Count(w.dump()["audit"], "okapi"); kept != 6 { // each call's request, decision and start
			t.Errorf("%d of Bob's rows have their arguments:\n%s", kept, w.dump()["audit"])
		}
		w.expectZebraOnlyIn()
	})
}

func TestErasureStopsAnothersTurnWhoseCallHadTheWordsInView(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.Approvers = []string{"carol"}
		wipe := w.addTool("wipe", tools.Traits{}, 0)
		wipe.spec.Approval = true
		w.model.script = gossips
		w.start()
		w.sayInGroup("alice", "I earn one zebra")
		w.sayInGroup("bob", `wipe {"what":"SECRET"}`)
		w.erase("alice")
		w.pass(time.Minute)
		w.sayInGroup("carol", "/approve")
		if wipe.started() != 0 || w.conversationIn("group").Turn != 0 {
			t.Errorf("the tool ran %d times, and the turn %d is open", wipe.started(), w.conversationIn("group").Turn)
		}
		w.expectZebraOnlyIn("audit")
	})
}

func TestErasureDropsAnUndeliveredAnswerThatHadTheWordsInView(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = gossips
		w.start()
		w.sayInGroup("alice", "I earn one zebra")
		w.sayInGroup("bob", "recap, please")
		c := w.conversationIn("group")
		turns, err := w.store.Read(t.Context()).TurnsAskedBy(c, "bob")
		w.must(err)
		recap := store.OutboxReply{Bot: "main", Conversation: c.ID, Turn: turns[0], Created: time.Now(), Parts: []chat.Part{{Text: "zebra"}}}
		w.must(w.store.Write(t.Context(), func(tx *store.Tx) error { return tx.KeepUndelivered(recap) }))
		if got := w.erase("alice"); got.Replies != 1 {
			t.Errorf("got %+v", got)
		}
		w.expectZebraOnlyIn()
	})
}

func TestErasureDropsAnAnswerThatIsQueuedWhileItRuns(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = gossips
		w.start()
		w.sayInGroup("alice", "I earn one zebra")
		w.sayInGroup("bob", "recap, please")
		c := w.conversationIn("group")
		turns, err := w.store.Read(t.Context()).TurnsAskedBy(c, "bob")
		w.must(err)
		// The trigger makes the reply the bot's, and records a copy of it, at the moment that the transcript is cut.
		recap := store.OutboxReply{Bot: "later", Conversation: c.ID, Turn: turns[0], Created: time.Now(), Parts: []chat.Part{{Text: "zebra"}}}
		w.must(w.store.Write(t.Context(), func(tx *store.Tx) error { return tx.KeepUndelivered(recap) }))
		w.execSQL(`CREATE TRIGGER meanwhile AFTER DELETE ON entries BEGIN UPDATE outbox SET bot = 'main'; UPDATE sent SET text = 'zebra'; END`)
		w.erase("alice")
		w.expectZebraOnlyIn()
	})
}

func TestErasureDropsAnUndeliveredCardButNoHooksPost(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = gossips
		w.start()
		w.sayInGroup("alice", "I earn one zebra")
		w.sayInGroup("bob", "recap, please")
		c := w.conversationIn("group")
		for _, reply := range []store.OutboxReply{
			{Key: "approval/id/0", Urgent: true, Parts: []chat.Part{{Text: "zebra"}}},
			{Key: store.HookPostKey("group"), Parts: []chat.Part{{Text: "okapi"}}},
		} {
			reply.Bot, reply.Conversation, reply.Created, reply.Error = "main", c.ID, time.Now(), "refused"
			w.must(w.store.Write(t.Context(), func(tx *store.Tx) error { return tx.KeepUndelivered(reply) }))
		}
		if got := w.erase("alice"); got.Replies != 1 || !w.onDisk("okapi") {
			t.Errorf("got %+v", got)
		}
		w.expectZebraOnlyIn()
	})
}

func TestErasureFindsForwardedMessagesInAnothersChat(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = gossips
		w.start()
		w.post(chat.Message{Sender: chat.Person{ID: "bob"}, Text: "okapis first"})
		w.post(chat.Message{Sender: chat.Person{ID: "bob"}, Text: "> Alice: I earn one zebra", Authors: []chat.UserID{"alice"}})
		if got := w.eraseAsPreviewed("alice"); got.Quotes != 1 || got.Answers != 1 || !w.onDisk("okapis") {
			t.Errorf("got %+v", got)
		}
		w.expectZebraOnlyIn()
	})
}

func TestErasureBlanksWhatFollowedATurnThatRetentionHasDeleted(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.model.script = gossips
		w.start()
		w.sayInGroup("alice", "I earn one zebra")
		w.pass(time.Hour)
		w.sayInGroup("bob", "recap, please")
		_, err := w.store.ExpireTurns(t.Context(), w.conversationIn("group"), time.Now().Add(-time.Minute))
		w.must(err)
		if got := w.erase("alice"); got.Turns != 0 || got.Answers != 1 {
			t.Errorf("got %+v", got)
		}
		w.expectZebraOnlyIn()
	})
}

func TestErasureOfAFactForEveryoneLeavesOtherChatsTheirAnswers(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTools("memory")
		admin := assistant.Caller{Bot: "main", Chat: "alice", Person: "alice", Admin: true}
		w.say("hello")
		_, err := w.store.Memories().Remember(t.Context(), admin, "key", assistant.Fact{Scope: assistant.ScopeEveryone, Text: "zebra"}, 10)
		w.must(err)
		w.sayInGroup("bob", "okapis")
		if got := w.eraseAsPreviewed("alice"); got.Memories != 1 || got.Answers != 0 {
			t.Errorf("got %+v", got)
		}
		w.expectZebraOnlyIn()
	})
}

func TestErasureKeepsANamesakesQuoteThatSchema8Stored(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		archive, err := zip.OpenReader("testdata/schema-8-group.zip")
		w.must(err)
		defer archive.Close()
		w.must(os.CopyFS(w.dir, archive))
		w.startQuotingGroup()
		w.execSQL(`UPDATE entries SET body = replace(body, 'Carol', 'Alice')`)
		if !strings.Contains(w.dump()["entries"], "Alice: okapi-quote") {
			t.Fatal("no namesake is quoted")
		}
		w.eraseAliceFromGroup()
	})
}

func TestErasureOfAnUnknownIDLeavesNoTrace(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("hello")
		if got := w.eraseAsPreviewed("Alice Zebra"); got.Found || w.onDisk("Alice Zebra") {
			t.Errorf("got %+v", got)
		}
	})
}

func TestErasureLeavesTheActivityAsItWas(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("one")
		w.pass(time.Second)
		w.sayInGroup("alice", "two")
		w.sayInGroup("bob", "three")
		activity := func() store.Activity {
			quarters, err := w.store.Read(t.Context()).Activity(nil, time.UnixMilli(1))
			w.must(err)
			return quarters[0]
		}
		before := activity()
		w.erase("alice")
		if after := activity(); after != before || before.Turns != 3 {
			t.Errorf("the activity went from %+v to %+v", before, after)
		}
	})
}

func TestErasureBlanksALongConversationInSeveralWrites(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		const turns = 450
		w.model.script = gossips
		w.start()
		w.sayInGroup("alice", "I earn one zebra")
		c := w.conversationIn("group")
		w.must(w.store.Write(t.Context(), func(tx *store.Tx) error {
			for range turns {
				w.must(tx.BeginTurn(c.ID))
				_, err := tx.Append(c.ID,
					transcript.Entry{User: &transcript.User{Text: "and?", Sender: "bob"}},
					transcript.Entry{Assistant: &transcript.Assistant{Text: "zebra"}},
					transcript.Entry{End: &transcript.End{Outcome: transcript.Answered}})
				w.must(err)
				w.must(tx.EndTurn(c.ID, transcript.Answered))
			}
			return nil
		}))
		if got := w.eraseAsPreviewed("alice"); got.Answers != turns || w.onDisk("zebra") {
			t.Errorf("got %+v; her words are on disk: %v", got, w.onDisk("zebra"))
		}
	})
}
