package gateway_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/gateway"
	"gatewayd/internal/store"
)

// impersonal lists the tables that hold no personal data, with what they hold instead.
var impersonal = map[string]string{
	"goose_db_version": "the schema's version",
	"sqlite_sequence":  "counters",
	"probe":            "random ballast",
	"gaps":             "names of bots, and times",
	"locks":            "names of bots and chores",
	"agent_totals":     "names of agents, and sums",
	"model_waits":      "names of bots and models, and times",
	"prompts":          "the agents' system prompts, from the configuration",
	"requests":         "digests",

	"stateless_activity": "names of bots, and sums",

	"knowledge_bases":     "names of bases, and times",
	"knowledge_documents": "copies of the company's documents, which follow their sources",
	"knowledge_chunks":    "the text of those documents",
	"knowledge_vectors":   "embeddings of that text",
}

// derived lists the tables of the history index. They hold numbers and hashes, in which no word can be looked for.
var derived = []string{"history_spans", "history_deletions", "index_segments", "index_buckets"}

// dump returns all that each table holds, as text.
func (w *world) dump() map[string]string {
	db, err := sql.Open("sqlite", "file:"+filepath.Join(w.dir, "gatewayd.db")+"?mode=ro")
	w.must(err)
	defer db.Close()
	var names string
	w.must(db.QueryRow(`SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'`).Scan(&names))
	tables := map[string]string{}
	for name := range strings.FieldsSeq(names) {
		var columns, content string
		w.must(db.QueryRow(`SELECT group_concat('"' || name || '"') FROM pragma_table_info($1)`, name).Scan(&columns))
		w.must(db.QueryRow(fmt.Sprintf(`SELECT coalesce(group_concat(concat_ws(' ', %s), char(10)), '') FROM %s`, columns, name)).Scan(&content))
		tables[name] = content
	}
	return tables
}

// leaveTraces puts alice's id, or the word zebra, into every table that can hold a person's data.
func (w *world) leaveTraces() {
	ctx := w.t.Context()
	w.must(w.platform.sink.Opened(ctx, chat.Opening{Chat: "alice", Direct: true, Person: "alice"}))
	w.say("zebra")
	w.must(w.platform.sink.React(ctx, chat.Reaction{Message: chat.MessageID(w.platform.shown[0].Key), Person: "alice", Emoji: "zebra", Rating: chat.RatedBad}))
	w.say("/new")
	w.say("/background zebra")
	w.run("a", gateway.PostRequest{To: chat.Address{Chat: "alice"}, Prompt: "zebra, asks the operator"})
	w.run("b", gateway.PostRequest{To: chat.Address{User: "alice", Direct: true}, Text: "zebra, says the operator"})

	c := w.conversationIn("alice")
	w.execSQL(`INSERT INTO damaged_rows VALUES ($1, 'operation', 'id', 'main', 'alice', 0, 'zebra')`, c.ID)
	w.execSQL(`INSERT INTO sessions VALUES ('id', '@member:zebra', '', '', '', 0)`)
	caller := assistant.Caller{Bot: "main", Conversation: c.ID, Chat: "alice", Direct: true, Person: "alice"}
	_, err := w.store.Memories().Remember(ctx, caller, "fact", assistant.Fact{Scope: assistant.ScopePerson, Text: "zebra"}, 10)
	w.must(err)
	_, err = w.store.Schedules().Add(ctx, "job", assistant.Job{Owner: caller, Prompt: "zebra", Next: time.Now().Add(time.Hour)}, 10)
	w.must(err)
	_, err = w.store.WebChat().Add(ctx, "default.a", chat.Post{Key: "post", Text: "zebra"}, "", "")
	w.must(err)
	w.must(w.store.WebChat().SaveDraft(ctx, "default.a", chat.Draft{ID: "draft", Text: "zebra"}))
	file := chat.Part{To: chat.Address{Chat: "alice"}, File: &chat.Upload{Name: "zebra", Blob: "zebra"}}
	now := w.store.Now()
	write := func(fn func(tx *store.Tx) error) { w.must(w.store.Write(ctx, fn)) }
	write(func(tx *store.Tx) error {
		return tx.SaveQuestion(store.Question{Conversation: c.ID, ID: "id", Bot: "main", Asker: "alice", Text: "zebra", Created: now, Expires: now})
	})
	write(func(tx *store.Tx) error { return tx.SaveShownText(c.ID, 1, "zebra") })
	w.execSQL(`INSERT INTO names VALUES ('main', 'alice', 'person', 'zebra', 0)`)
	w.execSQL(`INSERT INTO quoted_people VALUES ('alice', $1)`, c.ID)
	w.execSQL(`INSERT INTO undelivered_turns VALUES ($1, 1, 'zebra')`, c.ID)
	write(func(tx *store.Tx) error {
		return tx.PutBlob(c.ID, "zebra", strings.NewReader("zebra"))
	})
	write(func(tx *store.Tx) error {
		return tx.KeepUndelivered(store.OutboxReply{Bot: "main", Conversation: c.ID, Created: now, Parts: []chat.Part{file}})
	})
	write(func(tx *store.Tx) error {
		return tx.Reserve(store.Reservation{ID: "id", Payer: store.Payer{Agent: "default", Bot: "main", Person: "alice"}})
	})
	write(func(tx *store.Tx) error {
		return tx.AddApproval(store.Approval{ID: "id", Bot: "main", Conversation: c.ID, Requester: "alice", Decision: store.Denied,
			Arguments: "zebra", Created: now, Expires: now})
	})
	write(func(tx *store.Tx) error {
		return tx.Audit(store.AuditRecord{Bot: "main", Conversation: c.ID, Person: "alice", Detail: "zebra"})
	})
	write(func(tx *store.Tx) error {
		return tx.SaveAccessRecord(store.AccessRecord{Bot: "main", Person: "alice", ID: "admission", Name: "zebra", State: store.Admitted})
	})
	write(func(tx *store.Tx) error {
		return tx.SaveOperation(store.Operation{Bot: "main", Conversation: c.ID, Person: "alice"})
	})
	write(func(tx *store.Tx) error {
		return tx.SaveConnection(connections.Person{Bot: "main", ID: "alice"}, store.Connection{
			Connection: connections.Connection{Name: "zebra", Since: now},
		})
	})
}

func (w *world) run(key string, e gateway.PostRequest) {
	e.Bot = "main"
	_, err := w.gateway.Post(w.t.Context(), key, e)
	w.must(err)
	w.pass(time.Second)
}

func TestErasureAccountsForEveryTable(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.leaveTraces()
		w.must(w.store.Indexer().UpdateHistory(t.Context(), 1))
		if w.dump()["index_buckets"] == "" {
			t.Error("nothing was indexed")
		}
		for table, content := range w.dump() {
			traced := strings.Contains(content, "alice") || strings.Contains(content, "zebra")
			if traced == (impersonal[table] != "") && !slices.Contains(derived, table) {
				t.Errorf("the table %s must either have a row from leaveTraces, which Erase then removes, or be listed as impersonal", table)
			}
		}

		w.erase("alice")
		w.must(w.store.EraseWebChats(t.Context()))
		_, err := w.store.ErasePerson(t.Context(), chat.Web, chat.MemberID("zebra"))
		w.must(err)
		for table, content := range w.dump() {
			if strings.Contains(content, "zebra") || (strings.Contains(content, "alice") && table != "audit") { // the audit log keeps who did what
				t.Errorf("the table %s still holds\n%s", table, content)
			}
			// Nobody else has said anything. What is left of a segment is its range of ids and its size.
			if slices.Contains(derived, table) && table != "index_segments" && content != "" {
				t.Errorf("the table %s is not empty", table)
			}
		}
	})
}

func TestErasingTheOperatorLeavesOthersTheirChats(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.start()
		w.say("okapis")
		w.run("a", gateway.PostRequest{To: chat.Address{Chat: "alice"}, Prompt: "zebra"})
		if got := w.erase(chat.Operator); got.Turns != 1 || got.Conversations != 0 || w.onDisk("zebra") || !w.onDisk("okapis") {
			t.Errorf("got %+v", got)
		}
	})
}
