// Package transcript holds the entries of a conversation and their views.
//
// A transcript is append-only and is the only record of a conversation. A change to the
// past, such as a summary or an undo, is a new entry that refers to earlier ones by id.
// Entries are stored as JSON, so their field tags are a storage format.
package transcript

import (
	"cmp"
	"slices"
	"time"
)

// ID numbers the entries of one conversation, from 1. An id is never reused.
type ID int64

// Entry is one row of a transcript. Exactly one of its pointers is set, not counting Moderation.
type Entry struct {
	ID ID `json:"-"`
	// Turn is the id of the first entry of the turn that wrote this one, or zero outside any turn.
	Turn ID        `json:"-"`
	At   time.Time `json:"-"`
	// Damaged marks a [StandIn], which may have none of the pointers set.
	Damaged bool `json:"-"`
	// Took is how long the model call or tool run behind the entry lasted.
	Took time.Duration `json:"took,omitempty"`
	// Privacy is Public in a direct chat, and in a group until the turn reads something with a person's own rights.
	Privacy Privacy `json:"privacy,omitempty"`
	// Moderation is nil unless something in the entry was masked or blocked.
	Moderation *Moderation `json:"moderation,omitempty"`

	// These record what happened in a turn.
	User      *User      `json:"user,omitempty"`
	Assistant *Assistant `json:"assistant,omitempty"`
	Intent    *Intent    `json:"intent,omitempty"`
	Wait      *Wait      `json:"wait,omitempty"`
	Result    *Result    `json:"result,omitempty"`
	Review    *Review    `json:"review,omitempty"`
	Advice    *Advice    `json:"advice,omitempty"`
	Caption   *Caption   `json:"caption,omitempty"`
	Note      *Note      `json:"note,omitempty"`
	Delivery  *Delivery  `json:"delivery,omitempty"`
	End       *End       `json:"end,omitempty"`

	// These change how the model sees earlier entries.
	Summary        *Summary        `json:"summary,omitempty"`
	Shrink         *Shrink         `json:"shrink,omitempty"`
	Clip           *Clip           `json:"clip,omitempty"`
	SummaryFailure *SummaryFailure `json:"setback,omitempty"`
	Omit           *Omit           `json:"omit,omitempty"`
	Jump           *Jump           `json:"jump,omitempty"`
}

// Said returns the text of a request or an answer, and "" for any other entry.
func (e Entry) Said() string {
	switch {
	case e.User != nil:
		return e.User.Text
	case e.Assistant != nil:
		return e.Assistant.Text
	}
	return ""
}

// EditTexts applies edit, in place, to each text that a person, a model or a tool wrote in an
// entry that is not stored yet. It leaves signed reasoning alone, since an edit would break the signature.
func (e Entry) EditTexts(edit func(string) string) {
	var texts []*string
	switch {
	case e.User != nil:
		texts = []*string{&e.User.Text, &e.User.Context, &e.User.Note.From, &e.User.Note.Chat, &e.User.Note.Mentions}
	case e.Assistant != nil:
		texts = []*string{&e.Assistant.Text, &e.Assistant.Reasoning.Text}
		for i := range e.Assistant.Calls {
			texts = append(texts, &e.Assistant.Calls[i].Arguments)
		}
	case e.Result != nil:
		texts = []*string{&e.Result.Text}
	case e.Advice != nil:
		texts = []*string{&e.Advice.Text}
	case e.Caption != nil:
		texts = []*string{&e.Caption.Text}
	case e.End != nil:
		texts = []*string{&e.End.Error}
	}
	for _, text := range texts {
		*text = edit(*text)
	}
}

// User is a request: a message that a person sent to the model.
type User struct {
	Text   string `json:"text"`
	Sender string `json:"sender"`
	// Author is the id of the person who first wrote Text, if Sender only repeated it with /retry.
	Author string `json:"author,omitempty"`
	// Forwarded lists the ids of the people whose messages Text repeats, because Sender forwarded them.
	Forwarded []string `json:"forwarded,omitempty"`
	// Speaker is the name that the model sees before Text, in a conversation that several people share.
	Speaker string `json:"speaker,omitempty"`
	// Created is when the message was written. Platforms do not always deliver messages in that order.
	Created time.Time `json:"created"`
	// Note is empty in entries from before requests had notes.
	Note RequestNote `json:"about,omitzero"`
	// Context describes to the model what came with the message, such as a quoted message or an attachment.
	Context     string       `json:"context,omitempty"`
	Images      []Image      `json:"images,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Provenance  *Provenance  `json:"provenance,omitempty"`

	// Report marks the request that brings the results of background tasks. Its Text is the gateway's, and its Context holds them.
	Report bool `json:"report,omitempty"`
	// Steer marks a message sent to guide a turn that was already running.
	Steer bool `json:"steer,omitempty"`
	// Advised means that the advisor models answer first, for the turn's model to weigh.
	Advised bool `json:"advised,omitempty"`
	// AnswersInChat means that Sender wants the answer in the group, even if it uses their own access.
	AnswersInChat bool `json:"answers_in_chat,omitempty"`
	// Compress marks a request for a summary, with Text as its focus. Models never see such a request.
	Compress bool `json:"compress,omitempty"`
}

// Writer returns the id of the person who wrote Text.
func (u *User) Writer() string { return cmp.Or(u.Author, u.Sender) }

// Attachment is an inbound file in the workspace, with what is needed to download it again.
type Attachment struct {
	Path    string `json:"path"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Key     string `json:"key"`
	// Sender is the id of the person who sent it. It is empty in entries that the release with schema 8 stored.
	Sender string `json:"sender,omitempty"`
	// Voice marks a voice note. The request holds its words, unless Untranscribed is set.
	Voice         bool          `json:"voice,omitempty"`
	Untranscribed Untranscribed `json:"untranscribed,omitempty"`
}

// Provenance records whose words and which files an entry holds, so that erasing a person can find them.
// It is nil in entries that the release with schema 8 stored, in requests without context, and in results that no tool produced.
type Provenance struct {
	// Quoted lists the ids of the people whose messages the entry's text repeats.
	Quoted []string `json:"quoted,omitempty"`
	// Files lists the workspace files that the gateway saved for a result, a task's goal or a report. A person's files are a request's Attachments.
	Files []string `json:"files,omitempty"`
}

// Quoted lists the ids of the people whose words a request, a result or a note repeats.
func (e Entry) Quoted() []string {
	switch {
	case e.User != nil && e.User.Provenance != nil:
		return slices.Concat(e.User.Forwarded, e.User.Provenance.Quoted)
	case e.User != nil:
		return e.User.Forwarded
	case e.Result != nil && e.Result.Provenance != nil:
		return e.Result.Provenance.Quoted
	case e.Note != nil:
		return e.Note.From
	}
	return nil
}

// AddQuoted adds a person's id to Quoted, unless it is empty or already there.
func (p *Provenance) AddQuoted(person string) {
	if person != "" && !slices.Contains(p.Quoted, person) {
		p.Quoted = append(p.Quoted, person)
	}
}

// Intent records that a call is about to run. If no Result follows, the call's outcome is unknown.
type Intent struct {
	CallID     string `json:"call_id"`
	ApprovedBy string `json:"approved_by,omitempty"`
}

// Wait records that a call has no result yet. The call runs again, with this ID, when the turn resumes.
// An empty ID records that the call has stopped waiting.
type Wait struct {
	CallID string `json:"call_id"`
	ID     string `json:"id"`
}

// Result answers a call of the latest Assistant entry.
type Result struct {
	CallID string  `json:"call_id"`
	Text   string  `json:"text"`
	Images []Image `json:"images,omitempty"`
	// Sent names the workspace files that were uploaded to the chat.
	Sent       []string    `json:"sent,omitempty"`
	Provenance *Provenance `json:"provenance,omitempty"`
	// Loaded names the tools that the call took from the index. Later requests describe them in full.
	Loaded []string `json:"loaded,omitempty"`

	Failed    bool `json:"failed,omitempty"`
	Throttled bool `json:"throttled,omitempty"`
	Denied    bool `json:"denied,omitempty"`  // a person refused the call, or nobody approved it in time
	Blocked   bool `json:"blocked,omitempty"` // the guardrail refused the call

	trim trim
}

// Review holds the guardrail's verdicts on the latest round. A round without verdicts has no Review.
type Review struct {
	Verdicts []Verdict `json:"verdicts"`
}

// Verdict is the guardrail's judgement of one call.
type Verdict struct {
	CallID   string `json:"call_id"`
	Detector string `json:"detector,omitempty"`
	Note     string `json:"note,omitempty"` // shown to the model after the result
	Halt     bool   `json:"halt,omitempty"`
	// SameAs is an earlier Result entry with the same large text.
	SameAs ID `json:"same_as,omitempty"`
}

// Advice is an advisor model's answer. Only its own turn sees it.
type Advice struct {
	Model   string `json:"model"`
	Text    string `json:"text,omitempty"`
	Failure string `json:"failure,omitempty"`
	Usage   Usage  `json:"usage,omitzero"`
}

// Caption describes an image to a model that cannot see. Its text is empty if the vision model failed.
type Caption struct {
	Path  string `json:"path"`
	Text  string `json:"text"`
	Usage Usage  `json:"usage,omitzero"`
}

// End closes a turn.
type End struct {
	Outcome Outcome `json:"outcome"`
	// Cause refines the outcome: the kind of a model's failure, a detector, or a budget.
	Cause string `json:"cause,omitempty"`
	// Error is what the model's provider said about a failure. Only operators are shown it.
	Error string `json:"error,omitempty"`
	// Notice is what the gateway told the person in its own words. Models never see it.
	Notice string `json:"notice,omitempty"`
	// Agent ran the turn, with the system prompt of PromptVersion. Both are empty in turns that an older release stored.
	Agent         string `json:"agent,omitempty"`
	PromptVersion string `json:"prompt,omitempty"`
}

// Outcome says how a turn ended. It is also a metric label.
type Outcome string

// The ways for a turn to end.
const (
	Answered    Outcome = "answered"
	Compressed  Outcome = "compressed" // the request was only for a summary
	Stopped     Outcome = "stopped"    // by a person
	Failed      Outcome = "failed"
	Halted      Outcome = "halted"  // by the guardrail
	Blocked     Outcome = "blocked" // by moderation, with the rule as its cause
	OutOfSteps  Outcome = "out_of_steps"
	OutOfTime   Outcome = "out_of_time"
	OutOfTokens Outcome = "out_of_tokens"
	OutOfRoom   Outcome = "out_of_room" // compression could not fit the turn into the model's window
	// Crashed and SetAside turns are left out of the model's view: their content
	// may have crashed the process, or was refused by the model.
	Crashed  Outcome = "crashed"
	SetAside Outcome = "set_aside"
)

// Outcomes lists every Outcome.
func Outcomes() []Outcome {
	return []Outcome{Answered, Compressed, Stopped, Failed, Halted, Blocked, OutOfSteps, OutOfTime, OutOfTokens, OutOfRoom, Crashed, SetAside}
}
