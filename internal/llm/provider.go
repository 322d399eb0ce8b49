package llm

import (
	"context"
	"encoding/json"

	"gatewayd/internal/llm/picture"
	"gatewayd/internal/transcript"
)

// Provider sends requests to one model in one protocol. Retries and every other policy belong to the [Client].
type Provider interface {
	// Send makes one attempt, and calls emit with the output as it arrives. An empty key sends no credentials.
	// Every error is an [*Error] that may still contain secrets. With an error, the Outcome holds what had
	// arrived.
	Send(ctx context.Context, prompt Prompt, key string, emit func(Delta)) (Outcome, error)
	// Protocol describes the provider's protocol. The result never changes.
	Protocol() Protocol
	// Close closes idle sockets.
	Close()
}

// Protocol holds a protocol's rules for sending a model's earlier answers back to it.
type Protocol struct {
	// ReasoningBoundToHistory is set if opaque reasoning is refused once any message before it has changed.
	ReasoningBoundToHistory bool
	// StrictCallIDs is set if a call ID with unusual characters is refused even when the model wrote it.
	StrictCallIDs bool
}

// Prompt is a [Request] that has been repaired and adapted for one model.
type Prompt struct {
	System    string
	Messages  []Message
	Tools     []Tool
	NoCalls   bool
	MaxTokens int
	Quirks    Quirks
	Cache     *TextCache // it may be nil

	estimatedTokens int
	digest          string // empty unless the model binds its reasoning to the prompt
}

// Message is one message of a [Prompt]. No message is empty, the first is a user's, and the last is not an
// assistant's. Calls have unique IDs and a JSON object for arguments, and their results follow them directly.
// The provider sends whatever reasoning and opaque data it finds here.
type Message struct {
	Role      transcript.Role
	Text      string
	Pictures  []picture.Picture
	Calls     []transcript.Call
	Reasoning transcript.Reasoning
	CallID    string
	Failed    bool
}

// Delta is a piece of output.
type Delta struct {
	Text      string
	Reasoning string
	// Arguments is a piece of a tool call's arguments. OtherBytes counts it too.
	Arguments string
	// OtherBytes is how many bytes the provider has added to its [Outcome]. They count towards the limit on
	// output.
	OtherBytes int
}

// Outcome holds the parts of an answer that are not streamed, because they are useful only when complete.
type Outcome struct {
	Calls []transcript.Call // their IDs may be missing or repeated
	// Opaque is the provider's own form of the reasoning.
	Opaque json.RawMessage
	Usage  transcript.Usage
	// CacheWritten is the part of the input that was billed as written to a cache.
	CacheWritten int
	// Truncated is set if the output stopped at the cap on its length.
	Truncated bool
}
