package turns

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	// previewDelay is how long a turn runs before its preview begins. This spares a quick answer the extra platform calls.
	previewDelay    = time.Second
	previewInterval = 250 * time.Millisecond
	// previewGrace is how long a frame that is being sent may take to arrive, before the reply replaces the preview.
	previewGrace = 2 * time.Second
)

// progress is what a turn is doing at this moment. It implements [agent.Progress].
type progress struct {
	mu   sync.Mutex
	text string
	tool string
	// checkingWait is set while a resumed turn only checks whether its wait is over. No preview is shown for that.
	checkingWait atomic.Bool
}

func (p *progress) SetText(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = text
	if text != "" {
		p.checkingWait.Store(false)
	}
}

func (p *progress) SetTool(tool string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tool = tool
}

func (p *progress) frame(elapsed time.Duration) chat.Frame {
	p.mu.Lock()
	defer p.mu.Unlock()
	return chat.Frame{Text: p.text, Tool: p.tool, Elapsed: elapsed}
}

// watched reports whether a person sees each step of the turn as it happens.
func (t *turn) watched() bool {
	audience, ok := t.bot.Adapter.(chat.WatchReporter)
	return ok && !t.isScheduledRun() && audience.Watched(t.conversation.Key.Chat)
}

func (t *turn) previewOptions() chat.PreviewOptions {
	return chat.PreviewOptions{
		To:        t.Request().ReplyAddress(),
		Language:  t.Language(),
		Streaming: t.bot.Config.Streaming,
		Stop:      commands.StopButton(t.conversation, t.Language()),
		State:     t.previewState,
		Save: func(ctx context.Context, state chat.PreviewState) error {
			err := t.write(ctx, func(tx *store.Tx) error { return tx.SavePreview(t.conversation.ID, state) })
			if err != nil {
				return err
			}
			t.previewState = state
			return nil
		},
	}
}

// A preview is the only writer of a turn's live view. It runs on a goroutine of its own, so it
// holds copies of what it needs: the turn's fields change as more messages join the turn.
type preview struct {
	previewer  chat.Previewer
	options    chat.PreviewOptions
	progress   *progress
	firstDelay time.Duration
	turnStart  time.Time
	now        func() time.Time
	secrets    *redact.Redactor
	log        *zap.Logger
}

func (t *turn) newPreview(previewer chat.Previewer) *preview {
	firstDelay := previewDelay
	if t.watched() {
		firstDelay = previewInterval
	}
	return &preview{
		previewer:  previewer,
		options:    t.previewOptions(),
		progress:   &t.progress,
		firstDelay: firstDelay,
		turnStart:  transcript.OpenTurn(t.entries)[0].At,
		now:        t.store.Now,
		secrets:    t.bot.Secrets,
		log:        t.log(),
	}
}

// run shows the latest frame at a fixed pace until ctx ends, however fast the model writes.
func (p *preview) run(ctx context.Context) {
	timer := time.NewTimer(p.firstDelay)
	defer timer.Stop()
	showCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()

	var view chat.Preview
	for {
		select {
		case <-ctx.Done():
			return
		case <-timer.C:
		}
		if p.progress.checkingWait.Load() {
			timer.Reset(previewInterval)
			continue
		}
		if view == nil {
			view = p.previewer.Preview(p.options)
			stopGrace := context.AfterFunc(ctx, func() { time.AfterFunc(previewGrace, cancel) })
			defer stopGrace()
		}
		frame := p.progress.frame(p.now().Sub(p.turnStart))
		frame.Text = p.secrets.Partial(frame.Text)
		if err := view.Show(showCtx, frame); err != nil {
			p.log.Debug("a preview was not shown", zap.Error(err))
		}
		timer.Reset(previewInterval)
	}
}
