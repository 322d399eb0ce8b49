// Package transcript holds the entries of a conversation and their views.
//
// A transcript is append-only and is the only truth about a conversation. What
// changes the past, such as a summary or an undo, is an entry that refers to ids.
// Entries are stored as JSON, so their field tags are a storage format.
package transcript

import (
	"cmp"
	"time"
)

// ID numbers the entries of one conversation, from 1. It is given once.
type ID int64

// Entry is one fact. Exactly one of its pointers is set.
type Entry struct {
	ID ID `json:"-"`
	// Turn is the id of the first entry of the turn that wrote this one, or zero outside any turn.
	Turn ID        `json:"-"`
	At   time.Time `json:"-"`
	// Took is how long the model call or tool run behind the entry lasted.
	Took time.Duration `json:"took,omitempty"`

	// What happened in a turn.
	User      *User      `json:"user,omitempty"`
	Assistant *Assistant `json:"assistant,omitempty"`
	Intent    *Intent    `json:"intent,omitempty"`
	Wait      *Wait      `json:"wait,omitempty"`
	Result    *Result    `json:"result,omitempty"`
	Review    *Review    `json:"review,omitempty"`
	Advice    *Advice    `json:"advice,omitempty"`
	Caption   *Caption   `json:"caption,omitempty"`
	Note      *Note      `json:"note,omitempty"`
	End       *End       `json:"end,omitempty"`

	// How earlier entries are to be seen from here on.
	Summary *Summary `json:"summary,omitempty"`
	Shrink  *Shrink  `json:"shrink,omitempty"`
	Clip    *Clip    `json:"clip,omitempty"`
	Setback *Setback `json:"setback,omitempty"`
	Omit    *Omit    `json:"omit,omitempty"`
	Jump    *Jump    `json:"jump,omitempty"`
}

// User is something that a person said.
type User struct {
	Text   string `json:"text"`
	Sender string `json:"sender"`
	// Author is who first wrote the words, if Sender has only asked them again.
	Author string `json:"author,omitempty"`
	// Speaker is how the model knows who wrote them, where several people share the conversation.
	Speaker string `json:"speaker,omitempty"`
	// Created is when it was written, which platforms do not always deliver in order.
	Created time.Time `json:"created"`
	// Context is what came with the words, such as a quoted message or a file, worded for the model.
	Context     string       `json:"context,omitempty"`
	Images      []Image      `json:"images,omitempty"`
	Attachments []Attachment `json:"attachments,omitempty"`
	Provenance  *Provenance  `json:"provenance,omitempty"`

	// Steer marks words sent to guide a turn that was already at work.
	Steer bool `json:"steer,omitempty"`
	// Advised asks for the advisors' answers first.
	Advised bool `json:"advised,omitempty"`
	// Compress asks only for a summary, with Text as its focus. It is in no model's view.
	Compress bool `json:"compress,omitempty"`
}

// Writer returns the id of the person who wrote Text.
func (u *User) Writer() string { return cmp.Or(u.Author, u.Sender) }

// Attachment is a file in the workspace, and where on the platform it can be had again.
type Attachment struct {
	Path    string `json:"path"`
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Key     string `json:"key"`
	// Sender is the id of the person who sent it. It is empty in entries that the release with schema 8 stored.
	Sender string `json:"sender,omitempty"`
}

// Intent says that a call is about to run. With no Result after it, its outcome is unknown.
type Intent struct {
	CallID     string `json:"call_id"`
	ApprovedBy string `json:"approved_by,omitempty"`
}

// Wait says that a call has begun something which it will be asked about again.
type Wait struct {
	CallID string `json:"call_id"`
	ID     string `json:"id"`
}

// Result answers a call of the latest Assistant entry.
type Result struct {
	CallID string  `json:"call_id"`
	Text   string  `json:"text"`
	Images []Image `json:"images,omitempty"`
	// Sent names the workspace files that went to the chat.
	Sent       []string    `json:"sent,omitempty"`
	Provenance *Provenance `json:"provenance,omitempty"`

	Failed    bool `json:"failed,omitempty"`
	Throttled bool `json:"throttled,omitempty"`
	Denied    bool `json:"denied,omitempty"`  // by a person, or by their silence
	Blocked   bool `json:"blocked,omitempty"` // by the guardrail
}

// Review is what the guardrail had to say about the latest round, if anything.
type Review struct {
	Verdicts []Verdict `json:"verdicts"`
}

// Verdict concerns one call.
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

// Caption describes an image to a model that cannot see. Its text is empty if that failed.
type Caption struct {
	Path string `json:"path"`
	Text string `json:"text"`
}

// End closes a turn.
type End struct {
	Outcome Outcome `json:"outcome"`
	// Cause refines the outcome: the kind of a model's failure, a detector, or a budget.
	Cause string `json:"cause,omitempty"`
	// Notice is what the gateway told the person in its own words. Models never see it.
	Notice string `json:"notice,omitempty"`
}

// Outcome says how a turn ended. It is also a metric label.
type Outcome string

// The ways for a turn to end.
const (
	Answered    Outcome = "answered"
	Compressed  Outcome = "compressed" // it was asked only for that
	Stopped     Outcome = "stopped"    // by a person
	Failed      Outcome = "failed"
	Halted      Outcome = "halted" // by the guardrail
	OutOfSteps  Outcome = "out_of_steps"
	OutOfTime   Outcome = "out_of_time"
	OutOfTokens Outcome = "out_of_tokens"
	OutOfRoom   Outcome = "out_of_room" // compression could not make it fit
	// Crashed and SetAside turns are left out of the model's view: their content
	// may have crashed the process, or was refused by the model.
	Crashed  Outcome = "crashed"
	SetAside Outcome = "set_aside"
)

// Outcomes lists every Outcome.
func Outcomes() []Outcome {
	return []Outcome{Answered, Compressed, Stopped, Failed, Halted, OutOfSteps, OutOfTime, OutOfTokens, OutOfRoom, Crashed, SetAside}
}
