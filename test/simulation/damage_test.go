package simulation

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// damagedChat is the only chat whose rows are damaged. In the other, every promise must hold as usual.
const damagedChat = "alice"

// TestDamagedRows runs one seed for every seedsPerDamagedSeed that the flag -seeds asks for.
const seedsPerDamagedSeed = 4

// A damageTarget is a column that can be damaged. That happens when one of the first rows is inserted into the table trigger.
type damageTarget struct {
	table, column, trigger string
	firstRows              int
}

var damageTargets = []damageTarget{
	{"entries", "body", "entries", 12},
	{"inbox", "body", "inbox", 2},
	{"outbox", "parts", "outbox", 2},
	{"approvals", "body", "approvals", 1},
	{"schedules", "timetable", "schedules", 1},
	{"conversations", "last_entry", "entries", 12},
}

func TestDamagedRows(t *testing.T) {
	var begun atomic.Uint64
	var total totals
	onEveryCore(func() bool {
		n := begun.Add(1)
		if n > max(*seeds/seedsPerDamagedSeed, 1) || t.Failed() {
			return false
		}
		seed := *firstSeed + n - 1
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { total.add(simulateDamage(t, seed)) })
		return true
	})
	fmt.Printf("figure: from seed %d: %v\n", *firstSeed, &total)
	if total.counts["runs"] >= 50 {
		total.mustHave(t, "damaged entry", "damaged message", "damaged reply", "damaged approval", "damaged schedule", "damaged conversation")
	}
}

// simulateDamage runs a seed's plan, with its faults, and damages one row meanwhile. The seed chooses the kind
// of row, and the plan begins with a request that has rows of every kind. It ends with what the person would then try.
func simulateDamage(t *testing.T, seed uint64) (counts map[string]int) {
	s := randomPlan(seed)
	opening := plannedMessage{chat: damagedChat, sender: "alice", thinking: 50 * time.Millisecond, rounds: [][]string{{"schedule", "deploy", "pay"}}}
	s.messages = slices.Insert(s.messages, 0, opening)
	firstAfterwards := len(s.messages)
	for _, command := range []string{"/stop", "", "/new", ""} {
		s.messages = append(s.messages, plannedMessage{pause: 2 * time.Second, chat: damagedChat, sender: "alice", command: command})
	}
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, s)
		defer w.end()
		w.planDamage(damageTargets[seed%uint64(len(damageTargets))])
		w.play()
		w.checkDamagedChat(firstAfterwards)
		w.checkOtherChat()
		counts = w.counts
	})
	return counts
}

// planDamage adds a trigger to the database, which damages one row in damagedChat.
func (w *world) planDamage(target damageTarget) {
	r := rand.New(rand.NewPCG(w.plan.seed, 2))
	value := pick(r, `'x' || substr(`+target.column+`, 1, 20)`, `'{}'`, `'null'`, `''`)
	row := "new.rowid"
	if target.table == "conversations" {
		row = "new.conversation"
	}
	trigger := fmt.Sprintf(`CREATE TRIGGER damage AFTER INSERT ON %s
		WHEN new.rowid = %d AND new.conversation IN (SELECT id FROM conversations WHERE chat = '%s')
		BEGIN UPDATE %s SET %s = %s WHERE rowid = %s; END`,
		target.trigger, 1+r.IntN(target.firstRows), damagedChat, target.table, target.column, value, row)
	w.trace = append(w.trace, trigger)
	db, err := sql.Open("sqlite", filepath.Join(w.dir, store.SQLiteFile))
	must(w.t, err)
	defer db.Close()
	_, err = db.Exec(trigger)
	must(w.t, err)
}

// checkDamagedChat checks that nothing is left waiting, that the person heard of any row that
// was set aside, and that their messages from the index firstAfterwards on ended visibly.
func (w *world) checkDamagedChat(firstAfterwards int) {
	q := w.db.Read(w.t.Context())
	open, err := q.CountOpen(bot)
	must(w.t, err)
	unsent, err := q.Unsent()
	must(w.t, err)
	if open > 0 || len(unsent) > 0 {
		w.t.Errorf("%s: %d are still open, and the outbox holds %+v", messageLost, open, unsent)
	}
	setAside, err := q.CountDamage(time.Time{})
	must(w.t, err)
	var unanswered []chat.MessageID
	for n := firstAfterwards; n < len(w.plan.messages); n++ {
		answers := func(part chat.Part) bool {
			return part.Text != "" && (part.To.ReplyTo == messageID(n) || strings.Contains(part.Text, requestTag(n)))
		}
		item, err := q.Item(bot, messageID(n))
		must(w.t, err)
		stopped := item.Reason == string(transcript.Stopped) // it overtook the /stop, and joined the turn that this ended
		if !stopped && !slices.ContainsFunc(w.shown, answers) {
			unanswered = append(unanswered, messageID(n))
		}
	}
	if len(unanswered) > setAside[store.ReplyRow] {
		w.t.Errorf("%s: %v got no reply", messageLost, unanswered)
	}
	for kind := range setAside {
		w.counts["damaged "+string(kind)]++
	}
	tells := func(part chat.Part) bool {
		return part.To.Chat == damagedChat && strings.Contains(part.Text+string(part.Platform), "damaged")
	}
	if told := slices.ContainsFunc(w.shown, tells); told != (len(setAside) > 0) {
		w.t.Errorf("set aside were %v, and whether the person was told is %v", setAside, told)
	}
}

func (w *world) checkOtherChat() {
	items := map[int]store.InboxItem{}
	for n, planned := range w.plan.messages {
		if planned.chat == damagedChat {
			continue
		}
		item, err := w.db.Read(w.t.Context()).Item(bot, messageID(n))
		must(w.t, err)
		items[n] = item
	}
	for _, r := range w.recordsOf(items) {
		r.checkOutage()
		r.checkEachRequestHadOneTurn()
		r.checkOrder()
		r.checkWhatWasShown()
		r.checkTools()
	}
}
