package chat

import "context"

// Adapter translates for one bot on one platform. It is safe for concurrent use.
type Adapter interface {
	// Connect starts handing events to sink. It does not wait for the platform:
	// the adapter redials until it is stopped, and Problems reports any failure.
	// Connect may be called again after Disconnect.
	Connect(ctx context.Context, sink Sink) error
	// StopReceiving takes no more events, and lets those already received be acknowledged.
	// Sending still works. If the platform would not deliver a refused event again, and its
	// socket must stay open for sending, the adapter takes events until Disconnect.
	StopReceiving(ctx context.Context)
	// Disconnect ends everything that Connect started, and waits for it.
	Disconnect(ctx context.Context) error
	// Problems lists, in an operator's words, what keeps the bot from receiving or
	// sending now. It makes no call to the platform.
	Problems() []string

	// Split cuts a reply into the parts that the platform takes, in order. It has no side effects.
	Split(r Reply) []Part
	// Send makes one attempt at a part, and returns the message that shows the part,
	// or "" if there is none. Every error is a [*SendError].
	Send(ctx context.Context, p Part) (MessageID, error)
}

// A Describer is an adapter that can tell a model about its platform.
type Describer interface {
	Describe() Description
}

// A Description is in English, and is part of the system text.
type Description struct {
	// Name completes "You are a bot on".
	Name string
	// Rendering says what the platform does with Markdown, as a clause.
	Rendering string
}

// FullMarkdown is the Rendering of a platform that shows all of the usual Markdown.
const FullMarkdown = "Markdown is rendered, with tables and code, but HTML and LaTeX are not"

// Sink is all that an adapter knows of the gateway. Each bot has its own.
type Sink interface {
	// Accept returns nil only once m is durable, known to be a duplicate, or
	// deliberately ignored. Acknowledge after that, and never before.
	Accept(ctx context.Context, m Message) error
	// Press acts on a press of a button, and quickly returns a few words for the person who pressed it.
	Press(ctx context.Context, p Press) (toast string, err error)
	// Recall reports that a message was withdrawn. As with Accept, acknowledge after it returns nil.
	Recall(ctx context.Context, id MessageID) error
	// React reports a person's reaction to any message. Acknowledge after it returns nil.
	React(ctx context.Context, r Reaction) error
	// Opened reports that a direct chat was opened, or that the bot was added to a group. Acknowledge after it returns nil.
	Opened(ctx context.Context, o Opening) error
	// Choose reports a choice from the bot's menu. Acknowledge after it returns nil.
	Choose(ctx context.Context, c MenuChoice) error
	// Departed reports that a person has left the organisation. Acknowledge after it returns nil.
	Departed(ctx context.Context, person UserID) error
	// Resumed reports that events are arriving again after a time in which some may have been
	// missed: at the start, and after an outage. It does not block.
	Resumed()
	// Recheck asks for a look at the history of this many of the latest conversations,
	// in case a working connection has lost an event. It does not block.
	Recheck(conversations int)
	// Malformed records an event that could not be understood. Acknowledge it:
	// a redelivery would be no better.
	Malformed(cause error)
}
