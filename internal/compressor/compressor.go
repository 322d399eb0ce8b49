// Package compressor keeps a conversation within a model's window.
//
// It deletes nothing: each of its steps is a transcript entry that changes the
// model's view. In order of cost, it clips an entry that cannot fit by itself,
// shrinks old tool output, and summarises the older part.
package compressor

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

// Config says when and how to compress.
type Config struct {
	// Threshold is the share of the window at which compression starts.
	Threshold float64 `mapstructure:"threshold" default:"0.75" min:"0.1" max:"0.95"`
	// Model writes the summaries. If it fails, or is empty, the turn's own model does.
	Model string `mapstructure:"model" ref:"models,optional"`
	// Timeout bounds one summary call.
	Timeout time.Duration `mapstructure:"timeout" default:"2m" min:"1s" max:"1h"`
	// MaxPerTurn bounds one turn's summaries. A turn that needs more is taken to be in a loop.
	MaxPerTurn int `mapstructure:"max_per_turn" default:"8" min:"1" max:"1000"`
}

var (
	// ErrNoRoom means that the turn does not fit and more compression would not help.
	ErrNoRoom = errors.New("compression cannot make the turn fit")
	// ErrNothingToGain means that a summary would be about as long as what it replaces.
	ErrNothingToGain = errors.New("there is too little to summarise")
	// ErrNoSummary means that no model wrote a summary. The transcript keeps all its messages.
	ErrNoSummary = errors.New("no model wrote a summary")
	// errOutage is ErrNoSummary when the turn's own model is down.
	errOutage = fmt.Errorf("%w, because the model is down", ErrNoSummary)
)

// Model is a model whose window is known.
type Model interface {
	llm.Model
	ContextWindow() int
}

// Journal is the transcript of the turn that is being compressed.
type Journal interface {
	Entries() []transcript.Entry
	Append(ctx context.Context, entries ...transcript.Entry) error
}

// Options describe the turn that a [Compressor] serves.
type Options struct {
	Config  Config
	Journal Journal
	// Window is the context window of the turn's model, in tokens.
	Window int
	// Summarisers are tried in order.
	Summarisers []Model
	Account     llm.Account
	// CanWait means that the turn will wait for a model that is down, so a summary need not retry one.
	CanWait bool
	// Save writes a file in the conversation's workspace.
	Save    func(name string, content []byte) error
	Log     *zap.Logger
	Metrics *Metrics
}

// Compressor serves one turn. It is not safe for concurrent use.
type Compressor struct {
	Options
	overhead       int // tokens in the prompt beside the messages
	lastViewTokens int // the size of the view that Fit last returned
	overflows      int
	summaryUsage   transcript.Usage // of the calls for the summary that is being written
}

// New returns a compressor for one turn.
func New(options Options) *Compressor { return &Compressor{Options: options} }

// View is what to send to the model.
type View struct {
	Messages []transcript.Message
	// Shortened means that older messages are missing and no summary covers them.
	Shortened bool
}

// Fit compresses as far as is needed, and returns a view that fits beside
// overhead tokens of system prompt and tools. It fails with ErrNoRoom, or
// with an error from the account, the journal or ctx.
func (c *Compressor) Fit(ctx context.Context, overhead int) (View, error) {
	c.overhead = overhead
	view := c.view()
	c.lastViewTokens = c.size(view)
	if c.lastViewTokens <= c.threshold() {
		return View{Messages: view}, nil
	}

	if err := c.clip(ctx, view, c.messageLimit(), c.messageLimit()/5); err != nil {
		return View{}, err
	}
	if err := c.shrink(ctx); err != nil {
		return View{}, err
	}
	var summaryErr error
	if c.size(c.view()) > c.threshold() {
		summaryErr = c.summariseIfDue(ctx)
	}
	outOfSummaries := errors.Is(summaryErr, ErrNoRoom)
	recoverable := outOfSummaries || errors.Is(summaryErr, ErrNoSummary) || errors.Is(summaryErr, ErrNothingToGain)
	if summaryErr != nil && !recoverable {
		return View{}, summaryErr
	}

	view = c.view()
	if size := c.size(view); size <= c.promptLimit() {
		c.lastViewTokens = size
		return View{Messages: view}, nil
	}
	if outOfSummaries {
		return View{}, summaryErr
	}
	return c.forceFit(ctx)
}

// Overflowed records that a provider refused the last view as too long, and assumes a smaller
// window for the rest of the turn. It returns ErrNoRoom once that has failed several times.
func (c *Compressor) Overflowed() error {
	const maxOverflows = 4
	c.overflows++
	if c.overflows > maxOverflows {
		return ErrNoRoom
	}
	c.Window = min(c.Window, c.lastViewTokens) * 3 / 4
	c.Log.Warn("the model's window is smaller than context_window says", zap.Int("refused_tokens", c.lastViewTokens))
	return nil
}

// Compress summarises all that came before the open turn, because a person asked for it.
func (c *Compressor) Compress(ctx context.Context, focus string) error {
	const minTokens = 200 // tokens
	entries := c.Journal.Entries()
	through := transcript.OpenTurn(entries)[0].ID - 1
	if c.unsummarisedTokens(through) < minTokens {
		return ErrNothingToGain
	}
	return c.summarise(ctx, through, focus)
}

func (c *Compressor) view() []transcript.Message { return transcript.ModelView(c.Journal.Entries()) }

func (c *Compressor) size(view []transcript.Message) int {
	return promptTokens(c.Journal.Entries(), view, c.overhead)
}

// threshold is the size at which compression starts.
func (c *Compressor) threshold() int {
	return min(int(c.Config.Threshold*float64(c.Window)), c.promptLimit())
}

// promptLimit is the largest prompt that leaves room for an answer.
func (c *Compressor) promptLimit() int { return c.Window - min(c.Window/10, 8192) }

// messageLimit is the part of the limit that is left for messages.
func (c *Compressor) messageLimit() int { return max(c.promptLimit()-c.overhead, c.Window/10) }

// recentTokens is how many tokens of the latest messages are kept as they are.
func (c *Compressor) recentTokens() int { return c.threshold() / 4 }
