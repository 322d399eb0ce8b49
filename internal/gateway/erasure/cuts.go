package erasure

import (
	"slices"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// The texts that stand in the place of what has been blanked.
const (
	erasedContext = "[What came with this message has been erased]"
	erasedResult  = "[This result has been erased]"
	erasedForward = "[These forwarded messages have been erased]"
	erasedGoal    = "[This goal has been erased]"
)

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

// blankAnswer plans to remove all that a model wrote in one call. The names of its tools and its tokens stay.
func (p *plan) blankAnswer(entry transcript.Entry) {
	answer := entry.Assistant
	// Shortened keeps the compressor from taking Usage for the size of the view, which is smaller now.
	entry.Assistant = &transcript.Assistant{Erased: true, Origin: answer.Origin, Usage: answer.Usage, Cut: answer.Cut, Shortened: true}
	for _, call := range answer.Calls {
		entry.Assistant.Calls = append(entry.Assistant.Calls, transcript.Call{ID: call.ID, Name: call.Name, Arguments: "{}"})
		p.calls = append(p.calls, blankedCall{key: transcript.CallKey(p.conversation.ID, entry.ID, call.ID), turn: entry.Turn})
	}
	p.blankedTurns[entry.Turn] = p.request
	p.replace(entry)
}

// blanksTurn reports whether the plan blanks an answer of a turn.
func (p *plan) blanksTurn(turn transcript.ID) bool {
	_, found := p.blankedTurns[turn]
	return found
}

// blankResult plans to replace the text of a tool result. The result keeps the given provenance, for other people's erasure.
func (p *plan) blankResult(entry transcript.Entry, provenance transcript.Provenance) {
	entry.Result.Text = erasedResult
	entry.Result.Images = nil
	entry.Result.Sent = nil
	entry.Result.Provenance = &provenance
	p.replace(entry)
}

// blankGoal plans to replace the request with which a task begins.
func (p *plan) blankGoal(entry transcript.Entry) {
	entry.User.Text = erasedGoal
	entry.User.Context = ""
	p.replace(entry)
}

// blankForward plans to replace a request that forwards the person's messages, and to delete the files that it brought.
func (p *plan) blankForward(entry transcript.Entry, person string) {
	user := entry.User
	user.Text = erasedForward
	user.Forwarded = nil
	for i, file := range user.Attachments {
		if file.Sender == user.Sender { // a forwarded file is recorded as the forwarder's
			user.Attachments[i].Sender = person
		}
	}
	p.blankContext(entry, person)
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
	if user.Context != "" {
		user.Context = erasedContext
	}
	user.Attachments = remaining
	user.Provenance = provenance
	p.quotes++
	p.replace(entry)
}

func (p *plan) replace(entry transcript.Entry) {
	p.cuts = append(p.cuts, store.Cut{From: entry.ID, To: entry.ID, Replacement: &entry})
}
