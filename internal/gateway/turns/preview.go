package turns

import (
	"context"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/mentions"
	"gatewayd/internal/outbound"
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
	// Shown text is saved for a crash at most once in saveInterval, and less often if that would exceed saveBytesPerSecond.
	saveInterval       = 2 * time.Second
	saveBytesPerSecond = 8 << 10
)

// watched reports whether a person sees each step of the turn as it happens.
func (t *turn) watched() bool {
	audience, ok := t.bot.Adapter.(chat.WatchReporter)
	return ok && !t.isUnattended() && audience.Watched(t.conversation.Key.Chat)
}

func (t *turn) previewOptions() chat.PreviewOptions {
	return chat.PreviewOptions{
		To:        t.Request().ReplyAddress(),
		Language:  t.Language(),
		Streaming: t.bot.Config.Streaming,
		Stop:      commands.StopButton(t.conversation, t.Language()),
		Thumbs:    t.thumbs(),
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
	previewer chat.Previewer
	options   chat.PreviewOptions
	progress  *progress
	turnStart time.Time
	now       func() time.Time
	secrets   *redact.Redactor
	log       *zap.Logger

	saveShownText func(context.Context) error
	saved         callText
	nextSave      time.Time
}

// A previewRunner owns the goroutine of a turn's preview. Only the turn's own goroutine uses it.
type previewRunner struct {
	turn *turn
	// cancel and wait are nil unless a preview has been started, and not yet stopped.
	cancel context.CancelFunc
	wait   func()
}

// start begins a preview, if the turn gets one.
func (r *previewRunner) start(ctx context.Context) {
	previewer, ok := r.turn.bot.Adapter.(chat.Previewer)
	if !ok || r.turn.isUnattended() {
		return
	}
	ctx, r.cancel = context.WithCancel(ctx)
	preview := r.turn.newPreview(previewer)
	delay := previewDelay
	if r.turn.watched() {
		delay = previewInterval
	}
	afterDelay := func(fn func()) func() bool { return time.AfterFunc(delay, fn).Stop }
	r.wait = runLater(afterDelay, func() { preview.run(ctx) })
}

// stop ends the preview and waits for its goroutine.
func (r *previewRunner) stop() {
	if r.cancel == nil {
		return
	}
	r.cancel()
	r.wait()
	r.cancel = nil
	r.wait = nil
}

func (t *turn) newPreview(previewer chat.Previewer) *preview {
	return &preview{
		previewer: previewer,
		options:   t.previewOptions(),
		progress:  &t.progress,
		turnStart: transcript.OpenTurn(t.entries)[0].At,
		now:       t.store.Now,
		secrets:   t.bot.Secrets,
		log:       t.log(),

		saveShownText: func(ctx context.Context) error { return t.write(ctx, t.saveShownText) },
	}
}

// run shows the latest frame at a fixed pace until ctx ends, however fast the model writes.
func (p *preview) run(ctx context.Context) {
	showCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()

	var view chat.Preview
	secrets := p.secrets.Growing()
	for ctx.Err() == nil {
		if p.progress.checkingWait.Load() {
			outbound.Sleep(ctx, previewInterval)
			continue
		}
		if view == nil {
			view = p.previewer.Preview(p.options)
			stopGrace := context.AfterFunc(ctx, func() { time.AfterFunc(previewGrace, cancel) })
			defer stopGrace()
		}
		frame := p.progress.frame(p.now().Sub(p.turnStart), p.options.Streaming)
		frame.Text = mentions.AsNames(secrets.Partial(frame.Text))
		if err := view.Show(chat.WithPriority(showCtx, chat.PreviewPriority), frame); err != nil {
			p.log.Debug("a preview was not shown", zap.Error(err))
		}
		p.saveIfDue(ctx)
		outbound.Sleep(ctx, previewInterval)
	}
}

// saveIfDue saves the text that has been shown of the current model call. If a crash
// cuts that call off and no retry replaces its text, the reply still holds it.
func (p *preview) saveIfDue(ctx context.Context) {
	if p.now().Before(p.nextSave) {
		return
	}
	shown := p.progress.shownText()
	if shown.text == "" || shown == p.saved {
		return
	}
	p.nextSave = p.now().Add(max(saveInterval, time.Duration(len(shown.text))*time.Second/saveBytesPerSecond))
	if err := p.saveShownText(ctx); err != nil {
		p.log.Debug("a preview's text was not saved", zap.Error(err))
		return
	}
	p.saved = shown
}
