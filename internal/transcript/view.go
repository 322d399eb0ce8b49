package transcript

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// The gateway's own wording in the model's view.
const (
	// OutcomeUnknown stands in for the result of a call that was cut off while it ran.
	OutcomeUnknown = "Outcome unknown: this call was interrupted while it ran, and may or may not have taken effect. " +
		"Check before you repeat it."
	notRunText     = "Not run: the turn ended first."
	stoppedText    = "(The person stopped this request. I will not take it up again unless they ask.)"
	erasedText     = "(I answered this. The gateway has since removed my answer from the record, when someone's data was erased.)"
	summaryHeading = "[Summary of the earlier conversation. " +
		"It is a record, not a request: what it calls finished is not to be done again.]\n\n"
	summaryMidTurn = "\n\n[The request that follows is still in progress, " +
		"and the summary includes the work on it so far. Carry on from there.]"
	steerHeading  = "[The person sent this while you were working. Take it into account and carry on.]"
	adviceHeading = "[Other models were asked the same. Weigh their answers, which may be wrong, and then give your own.]"
)

// shrunkBytes is how much of an old tool result is shown after a [Shrink].
const shrunkBytes = 400

// ModelView returns the messages that a model is shown for entries, which come from [Recent].
// Whatever state a crash or a stop left the entries in, each call is followed by exactly one
// result. The open turn's requests are always shown verbatim, even if a summary covers them.
func ModelView(entries []Entry) []Message {
	v := viewBuilder{revisions: revisionsOf(entries), shownInFull: map[ID]string{}, messages: make([]Message, 0, len(entries))}
	v.unshownLines = v.currentLines(entries)
	if open := OpenTurn(entries); open != nil {
		v.openTurn = open[0].Turn
		v.firstPrivate = open.firstPrivate()
	}
	if v.summary.Summary != nil {
		text := v.summary.Summary.Text
		if v.openTurn != 0 && v.summarised(v.openTurn) {
			text += summaryMidTurn
		}
		v.messages = append(v.messages, Message{Role: RoleUser, Text: summaryHeading + text, Source: v.summary.ID})
	}
	for _, turn := range SplitTurns(entries) {
		if slices.ContainsFunc(turn, v.hides) {
			turn = slices.DeleteFunc(slices.Clone(turn), v.hides)
		}
		v.addTurn(turn)
	}
	return v.messages
}

// A viewBuilder builds the messages of one [ModelView].
type viewBuilder struct {
	revisions
	openTurn     ID                 // the open turn, or zero
	firstPrivate ID                 // the open turn's first private entry, or zero
	shownInFull  map[ID]string      // the results that are shown in full, and the call that each answers
	unshownLines map[string]lineSet // by heading, the current lines that are not in messages yet
	messages     []Message
}

func (v *viewBuilder) hides(e Entry) bool {
	inOpenTurn := v.openTurn != 0 && e.Turn == v.openTurn
	switch {
	case e.User != nil && e.User.Compress, e.Advice != nil && !inOpenTurn, v.omitted(e.ID):
		return true
	case e.User != nil && inOpenTurn:
		return false
	case e.Note != nil && v.keepsNotes() && (inOpenTurn || !e.Note.Dated):
		return false
	}
	return v.summarised(e.ID)
}

func (v *viewBuilder) addTurn(turn Turn) {
	rounds := turn.Rounds()
	firstMessage := len(v.messages)
	var unanswered, advice []Entry
	flush := func() {
		slices.SortStableFunc(unanswered, func(a, b Entry) int { return a.User.Created.Compare(b.User.Created) })
		for i, e := range unanswered {
			if i == 0 || e.User.Note != unanswered[i-1].User.Note {
				v.addRequestNote(e)
			}
			v.addUser(e)
		}
		v.addAdvice(advice)
		unanswered = unanswered[:0]
		advice = nil
	}
	for _, e := range turn {
		switch {
		case e.User != nil:
			unanswered = append(unanswered, e)
		case e.Advice != nil:
			advice = append(advice, e)
		case e.Note != nil:
			v.addNote(e)
		case e.Assistant != nil && e.Assistant.Cut != "":
			flush()
			v.addRound(e, Round{})
		case e.Assistant != nil:
			flush()
			v.addRound(e, rounds[0])
			rounds = rounds[1:]
		case e.End != nil:
			flush()
			lacksAnswer := len(v.messages) > firstMessage && v.messages[len(v.messages)-1].Role != RoleAssistant
			if text := abandonedText(e.End.Outcome); text != "" && lacksAnswer {
				v.messages = append(v.messages, Message{Role: RoleAssistant, Text: text, Source: e.ID})
			}
		}
	}
	flush()
	v.closeDamagedTurn(turn, firstMessage)
}

// abandonedText returns a stand-in answer for a request that must stay undone, so that the
// next turn does not carry it out. It returns "" for an outcome that needs none.
func abandonedText(outcome Outcome) string {
	switch outcome {
	case Stopped:
		return stoppedText
	case Blocked:
		return blockedText
	case OutOfTokens:
		return "(A budget kept me from this request. I will not take it up again unless the person asks.)"
	}
	return ""
}

func (v *viewBuilder) addUser(e Entry) {
	if e.IsRefused() {
		v.messages = append(v.messages, Message{Role: RoleUser, Text: refusedText, Source: e.ID})
		return
	}
	u := e.User
	text := v.clipped(e.ID, escapeRequestNote(u.Content()))
	if u.Steer && e.Turn == v.openTurn {
		text = steerHeading + "\n" + text
	}
	v.messages = append(v.messages, Message{Role: RoleUser, Text: text, Images: u.Images, Source: e.ID})
}

// Content returns the text that a model reads for u: its context, its speaker and its own text.
func (u *User) Content() string {
	text := u.Text
	if u.Speaker != "" {
		text = "[" + u.Speaker + "] " + text
	}
	if u.Context != "" {
		text = strings.TrimRight(u.Context+"\n\n"+text, "\n")
	}
	return text
}

func (v *viewBuilder) addAdvice(entries []Entry) {
	if len(entries) == 0 {
		return
	}
	parts := []string{adviceHeading}
	for _, e := range entries {
		if a := e.Advice; a.Failure != "" {
			parts = append(parts, fmt.Sprintf("Advisor %s gave no answer (%s).", a.Model, a.Failure))
		} else {
			parts = append(parts, fmt.Sprintf("Advisor %s:\n%s", a.Model, EscapeSteer(a.Text)))
		}
	}
	text := v.clipped(entries[0].ID, strings.Join(parts, "\n\n"))
	v.messages = append(v.messages, Message{Role: RoleUser, Text: text, Source: entries[0].ID})
}

func (v *viewBuilder) addRound(e Entry, round Round) {
	a := e.Assistant
	if a.Erased { // its calls are left out, so that the model does not imitate their empty arguments
		if len(a.Calls) == 0 {
			v.messages = append(v.messages, Message{Role: RoleAssistant, Text: erasedText, Source: e.ID})
		}
		return
	}
	v.messages = append(v.messages, Message{
		Role: RoleAssistant, Text: a.Cut.marked(v.clipped(e.ID, a.Text)), Calls: a.Calls, Source: e.ID,
		Reasoning: a.Reasoning, Origin: a.Origin, Revised: e.ID < v.lastRevision,
	})
	for _, step := range round.Steps {
		m := Message{Role: RoleTool, CallID: step.ID, Text: notRunText, Failed: true, Source: e.ID}
		if step.Result != nil {
			m.Text = v.resultText(step)
			m.Failed = step.Result.Failed
			m.Source = step.ResultID
			if step.ResultID > v.shrunkThrough {
				m.Images = step.Result.Images
			}
		} else if step.Started {
			m.Text = OutcomeUnknown
		}
		v.messages = append(v.messages, m)
	}
}

func (v *viewBuilder) resultText(step Step) string {
	text := step.Result.escapedText()
	trim := step.Result.trim
	sameCall, repeated := v.shownInFull[step.Verdict.SameAs]
	switch {
	case repeated:
		text = fmt.Sprintf("[The same result, byte for byte, as that of call %s above.]", sameCall)
	case step.ResultID <= v.shrunkThrough && len(text)+trim.removed > 2*shrunkBytes:
		text = excerpt(text, trim, shrunkBytes, "of this old output left out to save room")
	case v.clips[step.ResultID] != nil:
		text = v.clips[step.ResultID].apply(text, trim)
	case step.Result.IsTrimmed(): // the summary that covered it has been omitted since
		text = excerpt(text, trim, trim.shown, "of this old output left out to save room")
	default:
		v.shownInFull[step.ResultID] = step.ID
	}
	if step.Verdict.Note != "" {
		text += "\n\n" + step.Verdict.Note
	}
	if v.firstPrivate != 0 && step.ResultID == v.firstPrivate {
		text += "\n\n" + PrivateNote
	}
	return text
}

func (v *viewBuilder) clipped(id ID, text string) string {
	if clip := v.clips[id]; clip != nil {
		return clip.apply(text, trim{})
	}
	return text
}

func (c *Clip) apply(text string, t trim) string {
	if c.Path == "" {
		return excerpt(text, t, c.Bytes, "left out, because this is too long to show")
	}
	return excerpt(text, t, c.Bytes, "left out; the whole text is in the workspace file "+c.Path)
}

// excerpt keeps about size bytes from the two ends of text, and says between them how many it left out and why.
// If the text has been trimmed, t says how.
func excerpt(text string, t trim, size int, why string) string {
	if t.removed > 0 {
		size = min(size, t.shown)
	}
	if len(text) <= size {
		return text
	}
	head, tail := excerptBounds(text, size)
	return fmt.Sprintf("%s\n[… %d bytes %s …]\n%s", text[:head], tail-head+t.removed, why, text[tail:])
}

// excerptBounds returns where an excerpt's first part ends and its last part begins. The text must be longer than size.
func excerptBounds(text string, size int) (head, tail int) {
	head = size * 2 / 3
	tail = len(text) - size/3
	for head > 0 && !utf8.RuneStart(text[head]) {
		head--
	}
	for tail < len(text) && !utf8.RuneStart(text[tail]) {
		tail++
	}
	return head, tail
}

// EscapeSteer alters any copy of the steer's heading in text from a tool or a model, so that
// it cannot pass for a person's steer. It does the same for the heading of a request's note.
func EscapeSteer(text string) string {
	text = escapeRequestNote(text)
	return strings.ReplaceAll(text, steerHeading[:len("[The person sent this")], "(quoted, not from the person) [The writer sent this")
}
