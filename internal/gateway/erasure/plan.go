package erasure

import (
	"errors"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// A plan lists what must be removed from one transcript and its workspace: the person's turns, other people's
// quotes of them, and all that the bot wrote with any of those in view. It deletes only whole turns and
// entries that no other depends on, and blanks the rest, so what is left is still a valid transcript.
type plan struct {
	*chatPlan
	conversation store.Conversation
	// task and delegation are set if the conversation is a task.
	task       store.Task
	delegation store.Delegation
	// blanksGoal means that the bot wrote the task's goal with the person's words in view.
	blanksGoal bool

	cuts  []store.Cut
	files []string
	// personsTurns holds the times of the turns to delete.
	personsTurns []store.TimeRange
	// blankedTurns holds the other turns in which an answer is blanked, with what the asker wrote in each.
	blankedTurns map[transcript.ID]string
	calls        []blankedCall
	summaries    int
	quotes       int

	// The rest is the state of reading the transcript.
	lastRead     transcript.ID
	askedTurns   []transcript.ID // the person's turns according to the inbox, of which none has been reached yet
	exposure     exposure
	exposedAt    time.Time     // when the exposure first began
	erasedTurn   transcript.ID // the latest of the person's turns
	request      string        // what the asker of the latest turn has written
	roundBlanked bool          // the latest answer is blanked, so its results are too
}

// A blankedCall is a tool call whose arguments are blanked.
type blankedCall struct {
	key  string
	turn transcript.ID
}

// newPlan reads a whole transcript.
func (cp *chatPlan) newPlan(q store.Queries, conversation int64) (_ *plan, err error) {
	p := &plan{chatPlan: cp, blankedTurns: map[transcript.ID]string{}}
	p.conversation, err = q.Conversation(conversation)
	if err != nil {
		return nil, err
	}
	p.askedTurns, err = q.TurnsAskedBy(p.conversation, cp.person)
	if err != nil {
		return nil, err
	}
	if p.conversation.Parent != 0 {
		if err := p.readTask(q); err != nil {
			return nil, err
		}
	}
	return p, p.readOn(q)
}

func (p *plan) readTask(q store.Queries) (err error) {
	p.task, err = q.Task(p.conversation.ID)
	if err != nil {
		return err
	}
	p.delegation, err = q.Delegation(p.task.Delegation)
	if err != nil {
		return err
	}
	request, blanked := p.found.turns[turnKey{p.delegation.Parent, p.delegation.Turn}]
	if !blanked {
		return nil
	}
	goal, err := q.LatestItem(p.conversation)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	p.blanksGoal = goal.Request == nil || goal.Request.Context != "" || !isDictated(goal.Request.Text, request)
	if p.blanksGoal {
		p.expose(transcript.Entry{ID: 1, At: p.delegation.Started})
	}
	return nil
}

// isDictated reports whether a text that the bot passed to a tool stands word for word in the request.
// It is then the asker's own, whatever else the bot had in view.
func isDictated(text, request string) bool {
	return strings.Contains(strings.ToLower(request), strings.ToLower(text))
}

// readOn adds the entries that the plan has not read yet.
func (p *plan) readOn(q store.Queries) error {
	for entry, err := range q.EveryEntry(p.conversation.ID, p.lastRead) {
		if err != nil {
			return err
		}
		p.lastRead = entry.ID
		if err := p.add(q, entry); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) add(q store.Queries, entry transcript.Entry) error {
	asked := p.passAskedTurns(entry)
	if entry.Jump != nil {
		p.exposure.jump(entry)
		return nil
	}
	if p.beginsTurnToErase(entry, asked) {
		p.erasedTurn = entry.Turn
		p.personsTurns = append(p.personsTurns, store.TimeRange{From: entry.At})
		p.schema8.addSpeakerName(entry.User)
	}
	inErasedTurn := p.erasedTurn != 0 && entry.Turn == p.erasedTurn
	if inErasedTurn && entry.User != nil && !entry.IsRefused() && (asked || !entry.Damaged) { // no model has seen a refused request
		p.expose(entry)
	}
	provenance, err := p.provenanceOf(q, entry)
	if err != nil {
		return err
	}
	switch {
	case inErasedTurn:
		p.personsTurns[len(p.personsTurns)-1].To = entry.At
		p.delete(entry, provenance)
	case mayHoldAnyonesWords(entry) || p.derivesFromRemoved(entry):
		p.delete(entry, provenance)
	case entry.Note != nil && p.showsErasedFact(entry):
		p.expose(entry)
		p.delete(entry, provenance)
	case entry.User != nil:
		if err := p.addRequest(q, entry, provenance); err != nil {
			return err
		}
		if entry.ID == entry.Turn {
			p.request = ""
		}
		p.request += entry.User.Text + "\n"
	case entry.Result != nil:
		p.addResult(entry, provenance)
	case entry.End != nil && entry.End.Error != "" && p.exposure.covers(entry): // a provider's error may repeat the prompt
		entry.End.Error = ""
		p.replace(entry)
	case entry.Assistant != nil:
		p.roundBlanked = p.exposure.covers(entry) && !entry.Assistant.Erased
		if p.roundBlanked {
			p.blankAnswer(entry)
		}
	}
	return nil
}

// passAskedTurns reports whether an entry begins a turn that, according to the inbox, the person asked for.
// If retention has deleted such a turn, what follows it is exposed: it was written with that turn in view.
func (p *plan) passAskedTurns(entry transcript.Entry) (asked bool) {
	for len(p.askedTurns) > 0 && p.askedTurns[0] <= entry.ID {
		asked = p.askedTurns[0] == entry.ID
		if !asked {
			p.expose(transcript.Entry{ID: p.askedTurns[0], At: entry.At})
		}
		p.askedTurns = p.askedTurns[1:]
	}
	return asked
}

// expose records that the model has had the person's words in view from an entry on.
func (p *plan) expose(entry transcript.Entry) {
	if p.exposure.isEmpty() {
		p.exposedAt = entry.At
	}
	p.exposure.begin(entry)
	p.found.addTime(entry.At)
}

// beginsTurnToErase reports whether an entry is the first of a turn that the person asked for, wrote or owns.
// A turn whose request is damaged may be anyone's, so it goes.
func (p *plan) beginsTurnToErase(entry transcript.Entry, asked bool) bool {
	if entry.User == nil || entry.ID != entry.Turn {
		return false
	}
	c := p.conversation
	ended := entry.ID <= c.LastEntry && entry.Turn != c.Turn
	if p.turnsStopped && !ended { // it began after the erasure had stopped their turns, so it stays
		return false
	}
	return asked || entry.Damaged || entry.User.Sender == string(p.person) || entry.User.Author == string(p.person) || p.owned[c.ID]
}

// mayHoldAnyonesWords reports whether an entry is damaged, so that nobody can tell whom it quotes.
// A turn's first entry goes only with its whole turn.
func mayHoldAnyonesWords(entry transcript.Entry) bool { return entry.Damaged && entry.User == nil }

// provenanceOf returns the provenance that an entry records, or infers it if the entry records none.
func (p *plan) provenanceOf(q store.Queries, entry transcript.Entry) (transcript.Provenance, error) {
	switch {
	case entry.User != nil && entry.User.Provenance != nil:
		return *entry.User.Provenance, nil
	case entry.Result != nil && entry.Result.Provenance != nil:
		return *entry.Result.Provenance, nil
	}
	return p.schema8.inferProvenance(q, p.conversation, entry)
}

// derivesFromRemoved reports whether an entry was made from something that the plan removes, and can go without a stand-in.
func (p *plan) derivesFromRemoved(entry transcript.Entry) bool {
	switch {
	case entry.Summary != nil, entry.Advice != nil:
		return p.exposure.covers(entry)
	case entry.Review != nil:
		return p.roundBlanked
	case entry.Caption != nil:
		return slices.Contains(p.files, entry.Caption.Path)
	case entry.Clip != nil:
		return slices.ContainsFunc(p.cuts, func(c store.Cut) bool { return c.From <= entry.Clip.Of && entry.Clip.Of <= c.To })
	}
	return false
}

// showsErasedFact reports whether a note shows a fact of the person's, or may show one that was made from their words.
func (p *plan) showsErasedFact(note transcript.Entry) bool {
	for _, fact := range p.found.facts {
		if slices.Contains(note.Note.From, fact.Person) && !note.At.Before(fact.At) {
			return true
		}
	}
	return slices.Contains(note.Note.From, string(p.person))
}

// addRequest plans for someone else's request.
func (p *plan) addRequest(q store.Queries, entry transcript.Entry, provenance transcript.Provenance) error {
	user := entry.User
	person := string(p.person)
	quotesPerson := slices.Contains(provenance.Quoted, person)
	reportsExposedTask := user.Report && p.found.parents[p.conversation.ID] && p.found.isAfterFirst(entry.At) && user.Context != erasedContext
	switch {
	case entry.ID == entry.Turn && p.blanksGoal:
		p.blankGoal(entry)
	case slices.Contains(user.Forwarded, person):
		p.expose(entry)
		p.blankForward(entry, person)
	case quotesPerson || reportsExposedTask || p.mayQuoteBlankedAnswer(entry):
		if err := p.schema8.fillSenders(q, user.Attachments); err != nil {
			return err
		}
		p.expose(entry)
		p.blankContext(entry, person)
	}
	return nil
}

// addResult plans for a tool's result in someone else's turn.
func (p *plan) addResult(entry transcript.Entry, provenance transcript.Provenance) {
	switch {
	case slices.Contains(provenance.Quoted, string(p.person)) || p.mayQuoteBlankedAnswer(entry):
		p.expose(entry)
		p.quotes++
		p.files = append(p.files, provenance.Files...)
		p.blankResult(entry, transcript.Provenance{})
	case p.roundBlanked: // it may repeat the call's arguments
		p.blankResult(entry, provenance)
	}
}

// mayQuoteBlankedAnswer reports whether an entry repeats something that the bot said
// in the chat after it had seen the person's words. No entry records which answer it repeats.
func (p *plan) mayQuoteBlankedAnswer(entry transcript.Entry) bool {
	return p.found.isAfterFirst(entry.At) && quotesBot(entry)
}
