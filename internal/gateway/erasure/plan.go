package erasure

import (
	"context"
	"slices"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// The texts that stand in the place of what has been blanked.
const (
	erasedContext = "[What came with this message has been erased]"
	erasedResult  = "[This result has been erased]"
)

// A plan lists what must be removed from one transcript and its workspace.
type plan struct {
	cuts     []store.Cut
	files    []string
	lastRead transcript.ID // the newest entry that the plan takes into account

	turns     int
	summaries int
	quotes    int
}

// planFor reads a whole transcript, and plans to delete the person's turns and to blank other people's
// quotes of them. Only whole turns are deleted, so what is left is still a valid transcript.
func (e *eraser) planFor(ctx context.Context, conversation int64) (*plan, error) {
	q := e.store.Read(ctx)
	c, err := q.Conversation(conversation)
	if err != nil {
		return nil, err
	}
	p := &plan{}
	var erasedTurn transcript.ID // the latest of the person's turns
	for entry, err := range q.EveryEntry(c.ID, 0) {
		if err != nil {
			return nil, err
		}
		p.lastRead = entry.ID
		if e.beginsTurnToErase(c, entry) {
			erasedTurn = entry.Turn
			p.turns++
			e.schema8.addSpeakerName(entry.User)
		}
		inErasedTurn := erasedTurn != 0 && entry.Turn == erasedTurn && entry.Jump == nil
		provenance := e.provenanceOf(entry)
		quotesPerson := slices.Contains(provenance.Quoted, string(e.person))
		switch {
		case inErasedTurn || mayHoldAnyonesWords(entry) || p.derivesFromErased(entry):
			p.delete(entry, provenance)
		case quotesPerson && entry.Result != nil:
			p.blankResult(entry, provenance)
		case quotesPerson && entry.User != nil:
			if err := e.schema8.fillSenders(q, entry.User.Attachments); err != nil {
				return nil, err
			}
			p.blankContext(entry, string(e.person))
		}
	}
	return p, nil
}

// beginsTurnToErase reports whether an entry is the first of a turn that the person asked for, wrote or owns.
// A turn of theirs that is still open began after the erasure had stopped their turns, so it stays.
// A turn whose request is damaged may be anyone's, so it goes.
func (e *eraser) beginsTurnToErase(c store.Conversation, entry transcript.Entry) bool {
	if entry.User == nil || entry.ID != entry.Turn {
		return false
	}
	ended := entry.ID <= c.LastEntry && entry.Turn != c.Turn
	theirs := entry.Damaged || entry.User.Sender == string(e.person) || entry.User.Author == string(e.person) || e.owned[c.ID]
	return ended && theirs
}

// mayHoldAnyonesWords reports whether an entry is damaged, so that nobody can tell whom it quotes.
// A turn's first entry goes only with its whole turn, and a jump holds no words.
func mayHoldAnyonesWords(entry transcript.Entry) bool {
	return entry.Damaged && entry.User == nil && entry.Jump == nil
}

// provenanceOf returns the provenance that an entry records, or infers it if the entry records none.
func (e *eraser) provenanceOf(entry transcript.Entry) transcript.Provenance {
	switch {
	case entry.User != nil && entry.User.Provenance != nil:
		return *entry.User.Provenance
	case entry.Result != nil && entry.Result.Provenance != nil:
		return *entry.Result.Provenance
	}
	return e.schema8.inferProvenance(entry)
}

// derivesFromErased reports whether an entry was made from something that the plan already removes.
// That holds for every later summary, because each summary is written from the one before it.
func (p *plan) derivesFromErased(entry transcript.Entry) bool {
	switch {
	case entry.Summary != nil:
		return len(p.cuts) > 0
	case entry.Caption != nil:
		return slices.Contains(p.files, entry.Caption.Path)
	case entry.Clip != nil:
		return slices.ContainsFunc(p.cuts, func(c store.Cut) bool { return c.From <= entry.Clip.Of && entry.Clip.Of <= c.To })
	}
	return false
}

// delete plans to delete an entry and its files.
func (p *plan) delete(entry transcript.Entry, provenance transcript.Provenance) {
	if p.continuesLastCut(entry) {
		p.cuts[len(p.cuts)-1].To = entry.ID
	} else {
		p.cuts = append(p.cuts, store.Cut{From: entry.ID, To: entry.ID})
	}
	p.files = append(p.files, provenance.Files...)
	switch {
	case entry.User != nil:
		for _, file := range entry.User.Attachments {
			p.files = append(p.files, file.Path)
		}
	case entry.Clip != nil && entry.Clip.Path != "":
		p.files = append(p.files, entry.Clip.Path)
	case entry.Summary != nil:
		p.summaries++
	}
}

// continuesLastCut reports whether an entry directly follows the last range to be deleted.
// Each turn starts a range of its own, which keeps a single write small.
func (p *plan) continuesLastCut(entry transcript.Entry) bool {
	if len(p.cuts) == 0 || entry.ID == entry.Turn {
		return false
	}
	last := p.cuts[len(p.cuts)-1]
	return last.Replacement == nil && last.To == entry.ID-1
}

// blankResult plans to replace the text of a tool result in someone else's turn, and to delete its files.
func (p *plan) blankResult(entry transcript.Entry, provenance transcript.Provenance) {
	p.files = append(p.files, provenance.Files...)
	entry.Result.Text = erasedResult
	entry.Result.Provenance = &transcript.Provenance{}
	p.replace(entry)
}

// blankContext plans to replace the context of someone else's request, and to delete the attachments that person sent.
// The request keeps its own text and other people's attachments, and still names those people for their own erasure.
func (p *plan) blankContext(entry transcript.Entry, person string) {
	user := entry.User
	if user.Provenance != nil { // the files of the tasks that it reports
		p.files = append(p.files, user.Provenance.Files...)
	}
	var remaining []transcript.Attachment
	provenance := &transcript.Provenance{}
	for _, file := range user.Attachments {
		if file.Sender == person {
			p.files = append(p.files, file.Path)
			user.Images = slices.DeleteFunc(user.Images, func(image transcript.Image) bool { return image.Path == file.Path })
			continue
		}
		remaining = append(remaining, file)
		if file.Sender != user.Sender {
			provenance.AddQuoted(file.Sender)
		}
	}
	user.Context = erasedContext
	user.Attachments = remaining
	user.Provenance = provenance
	p.replace(entry)
}

func (p *plan) replace(entry transcript.Entry) {
	p.quotes++
	p.cuts = append(p.cuts, store.Cut{From: entry.ID, To: entry.ID, Replacement: &entry})
}
