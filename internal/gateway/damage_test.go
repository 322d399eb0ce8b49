package gateway_test

import (
	"database/sql"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/test/storetest"
)

// execSQL changes the database behind the gateway's back, and has the gateway drop what it has cached.
func (w *world) execSQL(statement string, args ...any) {
	w.t.Helper()
	w.execSQLUnnoticed(statement, args...)
	if w.gateway != nil {
		w.gateway.ReleaseMemory()
	}
}

func (w *world) execSQLUnnoticed(statement string, args ...any) {
	w.t.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(w.dir, store.SQLiteFile)+"?_pragma=busy_timeout(5000)&_pragma=secure_delete(on)")
	w.must(err)
	defer db.Close()
	_, err = db.Exec(statement, args...)
	w.must(err)
}

// expectDamage checks that one row, of this kind, has been counted, and that the conversation works.
func (w *world) expectDamage(kind store.RowKind) {
	w.t.Helper()
	w.model.follow(echo)
	w.say("/stop")
	w.say("again")
	w.say("/new")
	w.say("anew")
	w.expectSent("Nothing is running.", "again…", "Started afresh…", "anew…")
	if w.metric("gatewayd_damaged_rows", string(kind)) != 1 || w.metric("gatewayd_damaged_rows") != 1 {
		w.t.Errorf("want one damaged %s, got:\n%s", kind, w.dump()["damaged_rows"])
	}
	if warnings := w.gateway.Warnings(w.t.Context()); len(warnings) != 1 || !strings.Contains(warnings[0], string(kind)) {
		w.t.Errorf("health warns of %q", warnings)
	}
	if problems := w.gateway.Problems(w.t.Context()); len(problems) > 0 {
		w.t.Errorf("the gateway is not ready: %q", problems)
	}
}

// expectKeptUntilErased checks that the word zebra, which only alice's damaged row holds, goes with her data.
func (w *world) expectKeptUntilErased(table string) {
	w.t.Helper()
	if !strings.Contains(w.dump()[table], "zebra") {
		w.t.Errorf("the damaged bytes are not in %s", table)
	}
	w.erase("alice")
	for table, content := range w.dump() {
		if strings.Contains(content, "zebra") {
			w.t.Errorf("the table %s still holds\n%s", table, content)
		}
	}
}

func TestDamagedEntryCostsOnlyItself(t *testing.T) {
	for name, tc := range map[string]struct{ id, body, prompt string }{
		"a request":   {"1", `{"user":{"text":"zebra`, "user: (This message could not be read from storage.)\nassistant: re a\nuser: b"},
		"an answer":   {"2", `{"zebra":1}`, "user: a\nassistant: (The rest of this exchange could not be read"},
		"an end":      {"3", `["zebra"]`, "user: a\nassistant: re a\nuser: b"},
		"a clip":      {"2", `{"clip":{"of":1,"bytes":-5,"path":"zebra"}}`, "user: a\nassistant: (The rest of this exchange could not be read"},
		"a summary":   {"2", `{"summary":{"through":900,"text":"zebra"}}`, "user: a\nassistant: (The rest of this exchange could not be read"},
		"a mixed one": {"1", `{"end":{"notice":"zebra"}}`, "user: (This message could not be read"},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.start()
				w.sayInGroup("alice", "a")
				w.execSQL(`UPDATE entries SET body = $1 WHERE id = $2`, tc.body, tc.id)
				w.sayInGroup("alice", "b")
				w.expectSent("a…", "Part of our earlier conversation is damaged…", "b…")
				if prompt := strings.ReplaceAll(w.model.prompt(), "[alice] ", ""); !strings.HasPrefix(prompt, tc.prompt) {
					t.Errorf("the model read %q", prompt)
				}
				w.sayInGroup("alice", "c")
				w.expectSent("c…")
				w.expectDamage(store.EntryRow)
				w.expectKeptUntilErased("entries")
			})
		})
	}
}

func TestDamagedJumpBringsNothingBack(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("a")
		w.say("/new")
		w.execSQL(`UPDATE entries SET body = '' WHERE turn = 0`)
		w.expectHistory()
	})
}

func TestDamagedOpenTurnEndsAndRunsNoToolAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		statement, told string
		kind            store.RowKind
	}{
		"its request": {`UPDATE entries SET body = 'x' WHERE id = 1`, "record of this request is damaged…", store.EntryRow},
		"its intent":  {`UPDATE entries SET body = 'null' WHERE body LIKE '%"intent"%'`, "record of this request is damaged…", store.EntryRow},
		"its entries": {`DELETE FROM entries`, "record of this request is damaged…", store.EntryRow},
		"its message": {`UPDATE inbox SET body = '{}'`, "record of this request is damaged…", store.MessageRow},
		"no message":  {`DELETE FROM inbox`, "I have repaired it…", store.ConversationRow},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				pay := w.addTool("pay", tools.Traits{}, time.Hour)
				w.model.script = callsThenEchoes("pay")
				w.start()
				w.say("a")
				w.kill()
				w.execSQL(tc.statement)
				w.start()
				w.expectSent(tc.told)
				w.expectRuns(pay, 1)
				w.expectDamage(tc.kind)
			})
		})
	}
}

func TestDamagedRunningTurnCanBeStopped(t *testing.T) {
	for _, statement := range []string{`UPDATE entries SET body = 'x'`, `DELETE FROM entries`, `UPDATE inbox SET body = 'x'`} {
		t.Run(statement, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.model.script = slowly(time.Hour, echo)
				w.start()
				w.say("a")
				w.execSQL(statement)
				w.say("/status")
				w.platform.unread()
				w.say("/stop")
				w.expectSent("Stopped…")
			})
		})
	}
}

func TestDamagedConversationIsRepaired(t *testing.T) {
	for _, change := range []string{`last_entry = 'x'`, `last_entry = 1`, `turn = 1`, `turn = 99`, `branch = 'x', stopping = 'x'`} {
		t.Run(change, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.start()
				w.say("a")
				w.execSQL(`UPDATE conversations SET ` + change)
				w.say("b")
				w.expectSent("re a", "I have repaired it…", "re b")
				w.expectHistory("a", "b")
				w.expectDamage(store.ConversationRow)
			})
		})
	}
}

// columnsOf lists a table's columns other than its id.
func columnsOf(t *testing.T, table string) []string {
	dir := t.TempDir()
	storetest.Prepare(t, dir)
	db, err := sql.Open("sqlite", "file:"+filepath.Join(dir, store.SQLiteFile))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var names string
	if err := db.QueryRow(`SELECT group_concat(name) FROM pragma_table_info($1) WHERE name <> 'id'`, table).Scan(&names); err != nil {
		t.Fatal(err)
	}
	return strings.Split(names, ",")
}

// This takes the columns from the schema, so that it also covers those that are added later.
func TestNoDamagedColumnSilencesOrFloodsAChat(t *testing.T) {
	for _, table := range []string{"conversations", "outbox"} {
		for _, column := range columnsOf(t, table) {
			if column == "agent" { // any text is a possible name there, and the person is told that the agent is gone
				continue
			}
			t.Run(table+"."+column, func(t *testing.T) {
				inWorld(t, func(t *testing.T, w *world) {
					w.platform.fault = func(chat.Part) *chat.SendError { return &chat.SendError{Reason: chat.Unavailable} }
					w.start()
					w.say("a")
					w.stop()
					w.execSQL(`UPDATE ` + table + ` SET ` + column + ` = 'x'`)
					w.platform.fault = nil
					w.start()
					w.say("b")
					w.pass(20 * time.Second)
					sent := w.platform.unread()
					if len(sent) > 3 || !slices.Contains(sent, "re b") {
						t.Errorf("the chat was sent %.500q", sent)
					}
				})
			})
		}
	}
}

func TestDamagedWaitingMessageIsRefused(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.agent.BusyMode = "queue"
		w.model.script = slowly(time.Second, echo)
		w.start()
		w.say("a")
		w.say("zebra")
		w.say("c")
		w.execSQL(`UPDATE inbox SET body = rtrim(body, '}') WHERE message_id = 'm2'`)
		w.pass(3 * time.Second)
		w.expectSent("re a", "a message of yours is damaged…", "re c")
		w.expectDamage(store.MessageRow)
		w.expectKeptUntilErased("inbox")
	})
}

func TestDamagedReplyHoldsUpNoOther(t *testing.T) {
	for _, change := range []string{`parts = '[{"text":"zebra'`, `parts = '[{"zebra":1}]'`, `attempts = 'zebra'`} {
		t.Run(change, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.bot.Admins = []string{"alice"}
				w.platform.fault = func(chat.Part) *chat.SendError { return &chat.SendError{Reason: chat.Unavailable} }
				w.start()
				w.sayInGroup("alice", "a")
				w.sayInGroup("bob", "b")
				w.kill()
				w.execSQL(`UPDATE outbox SET ` + change + ` WHERE id = 1`)
				w.platform.fault = nil
				w.start()
				w.pass(time.Second)
				w.expectSent("b…", "A reply of mine was damaged…")
				w.say("/resend")
				w.platform.unread()
				w.expectDamage(store.ReplyRow)
				w.expectKeptUntilErased("outbox")
			})
		})
	}
}

func TestDamagedUploadHoldsUpNoOtherReply(t *testing.T) {
	for _, change := range []string{`blob_pieces SET data = 'zebra'`, `blob_pieces SET number = 9`, `blobs SET size = 'x'`} {
		t.Run(change, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.start()
				w.say("a")
				w.platform.fault = func(chat.Part) *chat.SendError { return &chat.SendError{Reason: chat.Unavailable} }
				reply := w.gateway.Bot("main").Outbox.Pack(w.conversationIn("alice").ID, chat.Reply{To: chat.Address{Chat: "alice"}, Text: "a file"})
				reply.Parts[0].File = &chat.Upload{Name: "f", Blob: "blob", Content: strings.NewReader("a zebra")}
				w.must(w.store.Write(t.Context(), func(tx *store.Tx) error { return tx.Enqueue(reply) }))
				w.stop()
				w.execSQL(`UPDATE ` + change)
				w.platform.fault = nil
				w.start()
				w.pass(time.Minute)
				w.expectSent("re a", "A file of mine was damaged…")
				w.expectDamage(store.UploadRow)
				w.expectKeptUntilErased("blob_pieces")
			})
		})
	}
}

func TestDamagedScheduleIsPaused(t *testing.T) {
	for _, timetable := range []string{`{"zone":"zebra`, `{"zone":"zebra"}`, `{"cron":"zebra"}`} {
		t.Run(timetable, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.startWithTools("schedule")
				w.schedule(`"every":"1h"`, "first")
				w.pass(time.Second)
				w.schedule(`"every":"1h"`, "second")
				w.execSQL(`UPDATE schedules SET timetable = $1 WHERE id = 1`, timetable)
				w.model.follow(echo)
				w.pass(time.Hour + time.Second)
				w.expectSent("is damaged in my storage…", "second…")
				w.say("/schedules resume 1")
				w.expectSent("paused because it is damaged…")
				w.expectDamage(store.ScheduleRow)
				w.expectKeptUntilErased("schedules")
			})
		})
	}
}

func TestDamagedApprovalIsWithdrawn(t *testing.T) {
	for name, meet := range map[string]func(*world){
		"by a press":      func(w *world) { w.expectToast("carol", w.cardIn("alice"), "Approve", "is damaged") },
		"by a message":    func(w *world) { w.say("hello?") },
		"by /stop":        func(w *world) { w.say("/stop") },
		"by its deadline": func(w *world) { w.pass(w.agent.ApprovalTimeout) },
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				deploy := w.addDeployTool()
				w.start()
				w.say("go")
				w.model.follow(echo)
				w.execSQL(`UPDATE approvals SET body = '{"tool":"zebra'`)
				meet(w)
				if shown := strings.Join(w.platform.unread(), "\n"); !strings.Contains(shown, "request for approval is damaged") {
					t.Errorf("the bot sent %q", shown)
				}
				w.expectRuns(deploy, 0)
				w.expectDamage(store.ApprovalRow)
				w.execSQL(`UPDATE audit SET subject = ''`) // the audit log keeps the names of tools
				w.expectKeptUntilErased("approvals")
			})
		})
	}
}

func TestDamagedOperationEndsItsWait(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.askToConnect(time.Hour)
		w.execSQL(`UPDATE connection_operations SET body = rtrim(body, '}')`)
		w.execSQL(`UPDATE audit SET subject = ''`) // the audit log keeps the names of targets
		w.pass(6 * time.Second)
		w.expectSent("connection card is damaged…", "stopped…")
		w.expectDamage(store.OperationRow)
		w.expectKeptUntilErased("damaged_rows")
	})
}

func TestRetentionReachesDamagedRows(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.platform.fault = func(chat.Part) *chat.SendError { return &chat.SendError{Reason: chat.Unavailable} }
		w.say("a")
		w.kill()
		for _, change := range []string{`outbox SET parts`, `inbox SET body`, `entries SET body`} {
			w.execSQL(`UPDATE ` + change + ` = 'zebra'`)
		}
		w.platform.fault = nil
		w.start()
		w.pass(time.Minute)
		_, err := w.store.ExpireTextCopies(t.Context(), time.Now())
		w.must(err)
		_, err = w.store.ExpireTurns(t.Context(), w.conversationIn("alice"), time.Now())
		w.must(err)
		tables := w.dump()
		for table, content := range tables {
			if strings.Contains(content, "zebra") || tables["damaged_rows"] != "" {
				t.Errorf("the table %s still holds\n%s", table, content)
			}
		}
	})
}
