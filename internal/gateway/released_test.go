package gateway_test

import (
	"bytes"
	"compress/gzip"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
)

// Each file in testdata is a database that a release wrote, and is never written again.
var freeze = flag.String("freeze", "", "write a database of today's format to this new file, such as testdata/schema-N.db.gz")

func TestReleasedDatabasesOpenWhole(t *testing.T) {
	if *freeze != "" {
		t.Run("freeze", func(t *testing.T) { inWorld(t, freezeDatabase) })
		return
	}
	files, err := filepath.Glob("testdata/*.db.gz")
	if len(files) == 0 {
		t.Fatal("there is no released database", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.restoreDatabase(file)
				w.expectEveryRowKept()
				w.expectWorkToResume()
			})
		})
	}
}

// startForUpgrade starts the same agent before and after the upgrade.
func (w *world) startForUpgrade() (deploy, pay *tool) {
	deploy = w.addTool("deploy", tools.Traits{}, 0)
	pay = w.addTool("pay", tools.Traits{}, time.Hour)
	deploy.spec.Approval = true
	w.startWithTools("memory", "schedule", "search_history")
	return deploy, pay
}

// sayOnce gives a message an id that follows from its sender and text.
func (w *world) sayOnce(person chat.UserID, text string) {
	w.post(chat.Message{ID: chat.MessageID(string(person) + text), Sender: chat.Person{ID: person}, Text: text})
}

// freezeDatabase leaves a row in every table that holds people's data, an index of their history, and work at every stage.
func freezeDatabase(_ *testing.T, w *world) {
	w.startForUpgrade()
	w.leaveTraces()
	w.model.script = orSummarising(callsAsTold, saying(summaryHeadings+"They spoke of okapis."))
	for _, text := range []string{
		longMessage(1) + longMessage(2), "/compress", "仓库 😀", "forget this", "/undo",
		`memory {"action":"remember","scope":"person","text":"likes tea"}`, create(`"every":"2h"`, "water the plants"),
	} {
		w.sayOnce("bob", text)
	}
	w.must(w.store.Indexer().UpdateHistory(w.t.Context(), 1))
	w.sayOnce("carol", "deploy {}")
	w.sayOnce("dave", "pay {}")
	w.sayOnce("dave", "/queue and then this")
	w.platform.fault = func(chat.Part) *chat.SendError {
		return &chat.SendError{Reason: chat.Unavailable, Err: errors.New("down")}
	}
	w.sayOnce("erin", "still unsent")
	w.kill()

	database, err := os.ReadFile(filepath.Join(w.dir, "gatewayd.db"))
	w.must(err)
	file, err := os.OpenFile(*freeze, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	w.must(err)
	packer := gzip.NewWriter(file)
	_, err = packer.Write(database)
	w.must(errors.Join(err, packer.Close(), file.Close()))
}

func (w *world) restoreDatabase(file string) {
	packed, err := os.ReadFile(file)
	w.must(err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	w.must(err)
	database, err := io.ReadAll(unpacker)
	w.must(err)
	w.must(os.WriteFile(filepath.Join(w.dir, "gatewayd.db"), database, 0o600))
}

// expectEveryRowKept migrates the database, and checks that every old column but due_at keeps its values.
func (w *world) expectEveryRowKept() {
	db, err := sql.Open("sqlite", filepath.Join(w.dir, "gatewayd.db"))
	w.must(err)
	defer db.Close()
	text := func(query string) (text string) {
		w.must(db.QueryRow(query).Scan(&text))
		return text
	}
	before := map[string]string{}
	for table := range strings.FieldsSeq(text(`SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'`)) {
		if impersonal[table] == "" {
			columns := text(`SELECT group_concat('quote("' || name || '")') FROM pragma_table_info('` + table + `') WHERE name <> 'due_at'`)
			query := fmt.Sprintf(`SELECT coalesce(group_concat(line, char(10) ORDER BY line), '')
				FROM (SELECT concat_ws(' ', %s) AS line FROM %s)`, columns, table)
			before[query] = text(query)
		}
	}
	migrated, err := store.Open(w.t.Context(), w.dir, store.Config{})
	w.must(err)
	w.must(migrated.Close())
	for query, want := range before {
		if got := text(query); got != want {
			w.t.Errorf("%s\ngave\n%s\nand now gives\n%s", query, want, got)
		}
	}
}

// expectWorkToResume checks that what was stored still means the same.
func (w *world) expectWorkToResume() {
	time.Sleep(time.Minute)
	deploy, pay := w.startForUpgrade()
	resumed := w.platform.unread()
	slices.Sort(resumed)
	if len(resumed) != 3 || !strings.Contains(resumed[0], "unknown") || resumed[1] != "and then this" || resumed[2] != "still unsent" {
		w.t.Errorf("the unfinished work gave %q", resumed)
	}
	w.expectRuns(pay, 0)

	pending, err := w.store.Read(w.t.Context()).PendingApprovals("main")
	w.must(err)
	if len(pending) != 1 {
		w.t.Fatalf("%d approvals are pending", len(pending))
	}
	w.sayOnce("root", "/approve "+pending[0].ID)
	w.expectRuns(deploy, 1)

	w.platform.unread()
	w.sayOnce("bob", "forget this") // a duplicate
	w.sayOnce("bob", "/memory")
	w.sayOnce("bob", "hello")
	w.expectSent("likes tea…", "hello")
	w.expectInPrompt(map[string]int{"They spoke of okapis.": 1, "FACT001": 0, "user: 仓库 😀": 1, "forget this": 0})
	w.stop()
	time.Sleep(2 * time.Hour)
	w.start()
	if shown := w.platform.unread(); !slices.Contains(shown, "water the plants") {
		w.t.Errorf("the schedule gave %q", shown)
	}
}
