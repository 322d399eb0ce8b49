package erasure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// A chatPlan holds the plans for the conversations of one chat. They are made together, because words pass
// between those: in quotes of the bot's answers, in remembered facts, and in the goals and results of tasks.
type chatPlan struct {
	*eraser
	chat  chat.ChatID
	plans []*plan
	found findings
}

// findings is what one conversation's plan must know of the others.
type findings struct {
	// first is when the model first had the person's words in view in the chat, or zero.
	first time.Time
	// turns holds the turns with a blanked answer, with what the asker wrote in each.
	turns map[turnKey]string
	// parents holds the conversations with an exposed task.
	parents map[int64]bool
	// The rest is what the calls of blanked answers have left: facts and approvals by id, jobs by the call's key,
	// and that key for the question of each conversation.
	facts     map[int64]assistant.Fact
	approvals map[string]store.Approval
	jobs      map[string]bool
	questions map[int64]string
}

type turnKey struct {
	conversation int64
	turn         transcript.ID
}

func (f *findings) addTime(exposed time.Time) {
	if f.first.IsZero() || exposed.Before(f.first) {
		f.first = exposed
	}
}

func (f *findings) isAfterFirst(t time.Time) bool { return !f.first.IsZero() && !t.Before(f.first) }

func (f *findings) size() int { return len(f.turns) + len(f.parents) + len(f.facts) }

// planChat plans for the conversations of a chat. It reads them again for as long as one reading finds something new.
func (e *eraser) planChat(ctx context.Context, in chat.ChatID) (*chatPlan, error) {
	cp := &chatPlan{eraser: e, chat: in, found: findings{
		turns: map[turnKey]string{}, parents: map[int64]bool{},
		facts: map[int64]assistant.Fact{}, approvals: map[string]store.Approval{}, jobs: map[string]bool{}, questions: map[int64]string{},
	}}
	for {
		first, size := cp.found.first, cp.found.size()
		if err := cp.readConversations(e.store.Read(ctx)); err != nil {
			return nil, err
		}
		if cp.found.first.Equal(first) && cp.found.size() == size {
			return cp, nil
		}
	}
}

func (cp *chatPlan) readConversations(q store.Queries) error {
	cp.plans = nil
	for _, c := range cp.conversations {
		if c.Key.Chat != cp.chat {
			continue
		}
		p, err := cp.newPlan(q, c.ID)
		if errors.Is(err, store.ErrNotFound) { // retention has deleted it meanwhile
			continue
		}
		if err != nil {
			return fmt.Errorf("conversation %d: %w", c.ID, err)
		}
		cp.plans = append(cp.plans, p)
		if err := cp.found.add(q, p); err != nil {
			return err
		}
	}
	return nil
}

// add learns from one conversation's plan.
func (f *findings) add(q store.Queries, p *plan) error {
	for turn, request := range p.blankedTurns {
		f.turns[turnKey{p.conversation.ID, turn}] = request
	}
	if p.conversation.Parent != 0 && !p.exposure.isEmpty() && !p.owned[p.conversation.ID] {
		f.parents[p.conversation.Parent] = true
	}
	for _, call := range p.calls {
		if err := f.addCall(q, call.key, p.blankedTurns[call.turn]); err != nil {
			return err
		}
	}
	if len(p.calls) == 0 {
		return nil
	}
	question, err := q.QuestionIn(p.conversation.ID)
	if slices.ContainsFunc(p.calls, func(call blankedCall) bool { return call.key == question.CallKey }) {
		f.questions[p.conversation.ID] = question.CallKey
	}
	return err
}

// addCall finds what a blanked call has left in other tables.
func (f *findings) addCall(q store.Queries, key, request string) error {
	stored, err := q.StoredByCall(key)
	if err != nil {
		return err
	}
	if stored.Fact.ID != 0 && !isDictated(stored.Fact.Text, request) {
		f.facts[stored.Fact.ID] = stored.Fact
	}
	if stored.JobPrompt != "" && !isDictated(stored.JobPrompt, request) {
		f.jobs[key] = true
	}
	if stored.Approval.ID != "" {
		f.approvals[stored.Approval.ID] = stored.Approval
	}
	return nil
}

// addTo adds what the plan removes and keeps to counts.
func (cp *chatPlan) addTo(counts *Counts) {
	counts.Memories += len(cp.found.facts)
	counts.SchedulesKept += len(cp.found.jobs)
	for _, p := range cp.plans {
		if cp.owned[p.conversation.ID] {
			counts.Conversations++
			continue
		}
		counts.Turns += len(p.personsTurns)
		counts.Answers += len(p.blankedTurns)
		counts.Summaries += p.summaries
		counts.Quotes += p.quotes
		if p.conversation.Parent != 0 && !p.exposure.isEmpty() {
			counts.Tasks++
		}
	}
}
