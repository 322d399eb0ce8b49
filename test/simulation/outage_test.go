package simulation

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	waitForModel = 20 * time.Second
	outageNotice = "The model service is not responding"
)

// An outage is the time in which the model is down, counted from the start of the run.
type outage struct{ from, lasts time.Duration }

// randomOutage gives one run in four an outage. Some outlast waitForModel.
func randomOutage(r *rand.Rand) outage {
	if r.IntN(4) > 0 {
		return outage{}
	}
	return outage{from: pick(r, 0, 0, 300*time.Millisecond, 2*time.Second), lasts: pick(r, time.Second, 6*time.Second, 25*time.Second)}
}

// outageError returns the model's error if it is down now, and otherwise nil.
func (w *world) outageError() error {
	into := time.Since(w.began) - w.plan.outage.from
	if into < 0 || into >= w.plan.outage.lasts {
		return nil
	}
	w.count("outage")
	return &llm.Error{Kind: llm.Overloaded, Outage: &llm.Outage{Model: "main"}}
}

// budget is never spent. In a run with an outage it makes each model call reserve its tokens.
func (s plan) budget() agent.Budget {
	if s.outage.lasts == 0 {
		return agent.Budget{}
	}
	return agent.Budget{UserDailyTokens: 1e6, DailyTokens: 1e6}
}

// checkOutage checks that no turn gave up on the model early or told of the outage twice. It takes the notices out of r.texts.
func (r *chatRecord) checkOutage() {
	turns := 0
	for _, turn := range transcript.SplitTurns(r.entries) {
		last := turn[len(turn)-1]
		if last.End == nil {
			continue
		}
		turns++
		if waited := last.At.Sub(turn[0].At); last.End.Cause == string(llm.Overloaded) && waited < waitForModel {
			r.t.Errorf("%s: the turn %d gave up on the model after %v", messageLost, last.Turn, waited)
		}
	}
	var others []chat.Part
	for _, part := range r.texts {
		if !strings.HasPrefix(part.Text, outageNotice) {
			others = append(others, part)
		}
	}
	notices := len(r.texts) - len(others)
	if notices > turns {
		r.t.Errorf("%s: %d turns told of the outage %d times", happenedTwice, turns, notices)
	}
	r.counts["outage notice"] += notices
	r.texts = others
}

// checkNoWaitOrTokenIsLeft checks that no turn still waits for the model, and that the budget has counted each recorded token once.
func (w *world) checkNoWaitOrTokenIsLeft() {
	q := w.db.Read(w.t.Context())
	if waiting, err := q.ModelWaitBacklogs(); len(waiting) > 0 || err != nil {
		w.t.Errorf("turns still wait for the model: %+v (%v)", waiting, err)
	}
	payer := store.Payer{Agent: "default"}
	recorded, err := q.SpentByAgent(payer)
	if err != nil {
		w.t.Fatal(err)
	}
	use, err := q.UseByAgent(payer, store.Today)
	if err != nil || use.Spent.Tokens != recorded.Total() || (len(w.plan.faults) == 0 && use.Reserved.Tokens > 0) {
		w.t.Errorf("the budget has %+v of %d recorded tokens (%v)", use, recorded.Total(), err)
	}
}

func TestCrashOrLostResponseAtEveryPointOfAnOutage(t *testing.T) {
	s := plan{busyMode: "interrupt", outage: outage{lasts: 2 * time.Second}, messages: []plannedMessage{
		{chat: "alice", sender: "alice"}, {chat: "group", sender: "bob"},
	}}
	clean := simulate(t, s)
	if clean["outage notice"] != 2 || clean["turn answered"] != 2 {
		t.Fatalf("without a fault: %v", clean)
	}
	for i := range clean["points"] {
		for _, kind := range []faultKind{{crash, false}, {lose, true}} {
			s.faults = []fault{{kind: kind, at: i + 1}}
			simulate(t, s)
		}
	}
}
