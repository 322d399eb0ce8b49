// Package llm calls language models, whatever their protocol. A [Client] builds the prompt, retries, rotates
// keys and falls back to other models. A [Provider] only translates one attempt to and from its protocol.
package llm

import (
	"context"
	"encoding/json"

	"gatewayd/internal/transcript"
)

// Model completes a conversation.
type Model interface {
	// Complete returns text, tool calls or both, and an empty answer only if the request allows it. It does all the retrying, so its
	// caller does none. Every error is an [*Error], or the one that the request's Account returned. With an error
	// it also returns any text that the model wrote, marked Incomplete.
	Complete(ctx context.Context, req Request) (transcript.Assistant, error)
}

// Request is the input of one call to a model. Complete does not change it.
type Request struct {
	System   string
	Messages []transcript.Message
	Tools    []Tool
	// NoCalls forbids tool calls. Tools may still be described, to keep the prompt's prefix.
	NoCalls bool
	// MayBeEmpty accepts an answer with neither text nor calls, which is otherwise a failure and is retried.
	MayBeEmpty bool
	// MaxTokens caps the output. Zero leaves it to the model's settings.
	MaxTokens int

	// Cache, if set, keeps the token estimates and the JSON of long texts from one request to the next.
	Cache *TextCache
	// Workspace is the path of the folder that holds the images that Messages refer to.
	Workspace string
	// loadPicture is set by Complete, in its own copy.
	loadPicture pictureLoader
	// OnText, if set, is given all the visible text so far whenever it grows.
	// After a retry it starts over. It must not block.
	OnText func(soFar string)
	// CleanForTrace, if set, returns the copy of an answer that a trace may hold.
	CleanForTrace func(transcript.Assistant) transcript.Assistant
	// Account, if set, is charged for each attempt.
	Account Account
	// CanWait means that the caller can wait out an [Outage]. A model that is known to be down then gets no retries.
	CanWait bool
}

// Tool describes a tool to a model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of the arguments object
	// Optional means that the request may go without the tool, if the server refuses it.
	Optional bool
}

// Account is charged for every request that is sent, retries included.
type Account interface {
	// Admit is called before each attempt, with what the attempt may use. If it returns an error,
	// nothing is sent and Complete returns that error. Otherwise settle is called last, after any Charge.
	Admit(ctx context.Context, estimate Estimate) (settle func(), err error)
	// Charge is called after each attempt that used tokens, failed or not.
	Charge(Charge)
}

// Estimate is what an attempt may use: its tokens, and their cost if none is cached.
type Estimate struct {
	transcript.Usage
	InputCost, OutputCost float64
}

// Charge is the price of one attempt.
type Charge struct {
	Model string // the model's name in the configuration
	Usage transcript.Usage
	Cost  float64 // zero unless the model has prices
}
