package transcript

import (
	"encoding/json"
	"fmt"
)

// Role says who speaks in a [Message].
type Role string

// The roles of the model's view. The system prompt is not part of a transcript.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one item of the model's view, in no provider's format.
type Message struct {
	Role   Role
	Text   string
	Images []Image // from a user or a tool
	// Source is the entry that the message shows. It is not sent to providers.
	Source ID
	// Note marks a user message that shows a [Note], or a request's note, instead of a person's words.
	Note bool

	// For an assistant:
	Calls     []Call
	Reasoning Reasoning
	Origin    string // as in [Assistant]
	// Revised means that the view of the earlier messages has changed since the model wrote this one.
	Revised bool

	// For a tool:
	CallID string
	Failed bool
}

// Assistant is what a model wrote in one call.
type Assistant struct {
	Text      string    `json:"text,omitempty"` // never holds reasoning
	Calls     []Call    `json:"calls,omitempty"`
	Reasoning Reasoning `json:"reasoning,omitzero"`
	// Origin identifies the provider and model that wrote it. Opaque data is sent back only to that model.
	Origin string `json:"origin,omitempty"`
	Usage  Usage  `json:"usage,omitzero"`
	// Incomplete marks output that stopped short: at the output cap, or by a failure.
	Incomplete bool `json:"incomplete,omitempty"`
	// Cut is set if the call never returned, and Text is what a preview had shown of it. Such an answer is no round.
	Cut Cut `json:"cut,omitempty"`
	// Shortened means that the model was sent only part of the view, so Usage does not measure the whole view.
	Shortened bool `json:"shortened,omitempty"`
	// Erased marks an answer that was written with an erased person's words in view. Its text,
	// its reasoning and its calls' arguments have been removed.
	Erased bool `json:"erased,omitempty"`
}

// Call is a model's request to run a tool.
type Call struct {
	ID   string `json:"id"` // unique within its Assistant
	Name string `json:"name"`
	// Arguments are as the tool gets them. Those that could not be repaired are as the model wrote them, and may not be valid JSON.
	Arguments string `json:"arguments"`
	// Opaque is the provider's own data for this call, such as a thought signature.
	Opaque json.RawMessage `json:"opaque,omitempty"`
}

// CallKey identifies a call among those of all conversations. round is the id of the entry that holds the call.
func CallKey(conversation int64, round ID, callID string) string {
	return fmt.Sprintf("%d/%d/%s", conversation, round, callID)
}

// Reasoning is a model's thinking. People in a chat never see it.
type Reasoning struct {
	Text string `json:"text,omitempty"`
	// Opaque is the provider's own form, such as signed blocks, to be replayed untouched.
	Opaque json.RawMessage `json:"opaque,omitempty"`
	// PromptDigest identifies the prompt that Opaque answers, if the model accepts it back only after that prompt.
	PromptDigest string `json:"prompt_digest,omitempty"`
	// Reset means that the prompt left out all earlier opaque reasoning, so later prompts must leave it out too.
	Reset bool `json:"reset,omitempty"`
}

// Usage counts the tokens of model calls.
type Usage struct {
	Input  int `json:"input,omitempty"`  // the whole prompt, cached or not
	Cached int `json:"cached,omitempty"` // the part of Input that was read from a cache
	Output int `json:"output,omitempty"`
	// Estimated is set if the provider reported nothing.
	Estimated bool `json:"estimated,omitempty"`
}

// Total returns the tokens that count against a budget.
func (u Usage) Total() int { return u.Input + u.Output }

// Plus returns the sum of u and v.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Input:     u.Input + v.Input,
		Cached:    u.Cached + v.Cached,
		Output:    u.Output + v.Output,
		Estimated: u.Estimated || v.Estimated,
	}
}

// Image refers to a picture. Its bytes never enter the transcript.
type Image struct {
	Path string `json:"path"` // within the conversation's workspace
	// Slices is the number of pictures as which a long one is shown, and zero for any other.
	Slices int `json:"slices,omitempty"`
}
