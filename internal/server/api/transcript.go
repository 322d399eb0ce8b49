package api

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// maxPageEntries ends a page of long turns early.
const maxPageEntries = 1000

type turn struct {
	ID            transcript.ID    `json:"id"`
	LastEntry     transcript.ID    `json:"last_entry"`
	At            time.Time        `json:"at"`
	Took          int64            `json:"took_ms"`
	Usage         transcript.Usage `json:"usage"`
	Outcome       string           `json:"outcome,omitempty"`
	Cause         string           `json:"cause,omitempty"`
	Error         string           `json:"error,omitempty"`
	Notice        string           `json:"notice,omitempty"`
	Delivery      string           `json:"delivery,omitempty"`
	Agent         string           `json:"agent,omitempty"`
	PromptVersion string           `json:"prompt_version,omitempty"`
	Items         []turnItem       `json:"items"`
	Tasks         []task           `json:"tasks,omitempty"`
}

type transcriptPage struct {
	list[turn]
	LastEntry transcript.ID `json:"last_entry"`
	Later     transcript.ID `json:"later,omitempty"`
	LeftBy    string        `json:"left_by,omitempty"`
}

func (a *API) transcript(r *request) (any, error) {
	id := r.conversationID()
	before := r.idCursor()
	at := r.count("at", 0, math.MaxInt32)
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	c, err := r.db.Conversation(id)
	if err != nil {
		return nil, err
	}
	if err := a.auditRead(r, store.AuditRecord{Bot: c.Key.Bot, Conversation: id, Action: "transcript.read", Subject: string(c.Key.Chat)}); err != nil {
		return nil, err
	}
	p := position{head: min(c.LastEntry, transcript.ID(before))}
	if at != 0 && r.query("cursor") == "" {
		jumps, err := r.db.JumpsAfter(id, transcript.ID(at))
		if err != nil {
			return nil, err
		}
		p, err = positionAround(r.db.Transcript(id), jumps, c.LastEntry, transcript.ID(at), limit/2)
		if err != nil {
			return nil, err
		}
	}
	entries, next, err := latestTurns(r.db.Transcript(id), p.head, limit)
	if err != nil {
		return nil, err
	}
	turns := listOf(transcript.SplitTurns(entries), func(t transcript.Turn) turn { return turnOf(t, t[0].Turn == c.Turn) })
	page := transcriptPage{list: turns, LastEntry: c.LastEntry, Later: p.later, LeftBy: p.leftBy}
	r.nameItems(c.Key.Bot, page.Items)
	if next != 0 {
		page.Next = fmt.Sprint(next)
	}
	if err := addDeliveries(r.db, c, page.Items); err != nil {
		return nil, err
	}
	err = a.addTasks(r.db, id, page.Items)
	return page, cmp.Or(err, r.err)
}

// latestTurns returns, in order, the entries of up to limit turns that lead to head, and the entry before them, if any.
func latestTurns(read transcript.Reader, head transcript.ID, limit int) (entries []transcript.Entry, next transcript.ID, err error) {
	turns := 0
	for e, err := range transcript.Backward(read, head) {
		if err != nil {
			return nil, 0, err
		}
		if len(entries) == 0 || e.Turn != entries[len(entries)-1].Turn {
			turns++
			if turns > limit || len(entries) >= maxPageEntries {
				next = e.ID
				break
			}
		}
		entries = append(entries, e)
	}
	slices.Reverse(entries)
	return entries, next, nil
}

func turnOf(entries transcript.Turn, open bool) turn {
	first, last := entries[0], entries[len(entries)-1]
	t := turn{ID: first.ID, LastEntry: last.ID, At: first.At, Items: itemsOf(entries, open)}
	if first.Turn != 0 {
		t.Took = last.At.Sub(first.At).Milliseconds()
	}
	if end := last.End; end != nil {
		t.Outcome = string(end.Outcome)
		t.Cause = end.Cause
		t.Error = end.Error
		t.Notice = end.Notice
		t.Agent = end.Agent
		t.PromptVersion = end.PromptVersion
	}
	for _, i := range t.Items {
		t.Usage = t.Usage.Plus(i.Usage)
	}
	return t
}
