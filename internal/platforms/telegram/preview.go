package telegram

import (
	"context"
	"errors"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

const (
	// typingEvery is how often the typing indicator is renewed. It lasts five seconds.
	typingEvery = 4 * time.Second
	// emptyFrameDelay is how long a turn with nothing to show has no preview message, and so no Stop button.
	emptyFrameDelay = 5 * time.Second
	// frameTimeout limits a frame's call, which the end of the turn waits for.
	frameTimeout = 5 * time.Second
	// frameWait is the longest that a frame waits for the rate limit before it is skipped.
	frameWait    = 20 * time.Millisecond
	maxToolUnits = 40
)

// previewPacers returns rates that give previews about two thirds of a chat's limit, and leave the rest to replies.
func previewPacers() pacers {
	return pacers{
		direct: platforms.NewPacer(platforms.Rate{PerSecond: 1 / 1.5, Burst: 1}),
		group:  platforms.NewPacer(platforms.Rate{PerSecond: 1 / 6.0, Burst: 1}),
		all:    platforms.NewPacer(platforms.Rate{PerSecond: 10, Burst: 3}),
	}
}

// previewState is what a [chat.PreviewState] holds.
type previewState struct {
	// Begun, without Message, means that a message may be in the chat and its id is lost.
	Begun   bool           `json:"begun,omitempty"`
	Message chat.MessageID `json:"message,omitempty"`
	// Unsettled means that an edit timed out and may yet be applied, so the answer must be a new message.
	Unsettled bool `json:"unsettled,omitempty"`
}

// preview shows a turn's progress by editing one message. Without streaming, it shows the typing indicator.
type preview struct {
	adapter *Adapter
	options chat.PreviewOptions
	state   previewState
	pager   markdown.Pager

	shown      *chat.Frame // the last frame shown, with Elapsed set to zero
	plain      bool        // Telegram has rejected a frame's styles
	pauseUntil time.Time
	lastTyping time.Time
}

// Preview implements [chat.Previewer]. Given the state of a process that died, it reuses that preview's message.
func (a *Adapter) Preview(o chat.PreviewOptions) chat.Preview {
	p := &preview{adapter: a, options: o, state: platforms.LoadPreviewState[previewState](o.State)}
	p.pager.Limits = markdown.Limits{MaxSize: partUnits, Size: utf16Len}
	if p.state.Begun && p.state.Message == "" {
		p.options.Streaming = false // a message with a lost id cannot be removed, so do not risk another
	}
	return p
}

// Show updates the preview if the rate limits allow.
func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	at, err := locationOf(p.options.To)
	if err != nil || time.Now().Before(p.pauseUntil) {
		return err
	}
	early := f.Text == "" && f.Tool == "" && f.Elapsed < emptyFrameDelay && p.state.Message == ""
	f.Elapsed = 0
	changed := p.shown == nil || *p.shown != f
	switch {
	case !p.options.Streaming || early:
		err = p.showTyping(ctx, at)
	case changed && p.withinRate(ctx, at):
		err = p.showFrame(ctx, at, f)
	}
	if err != nil {
		p.pauseUntil = time.Now().Add(asCallError(err).retryAfter)
	}
	return err
}

func (p *preview) showTyping(ctx context.Context, at location) error {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	if time.Since(p.lastTyping) < typingEvery {
		return nil
	}
	p.lastTyping = time.Now()
	action := bot.SendChatActionParams{ChatID: at.chat, MessageThreadID: at.thread, Action: models.ChatActionTyping}
	return p.adapter.client.call(ctx, jsonRequest(sendChatAction, action, nil))
}

// withinRate reports whether the rate limits allow a frame now, and counts the frame if so.
func (p *preview) withinRate(ctx context.Context, at location) bool {
	ctx, cancel := context.WithTimeout(ctx, frameWait)
	defer cancel()
	if err := p.adapter.previewPace.wait(ctx, at); err != nil {
		return false
	}
	return p.adapter.pace.wait(ctx, at) == nil
}

// showFrame finishes its call even if the turn ends meanwhile. A cancelled post could leave
// a message behind, and a cancelled edit could still overwrite the answer.
func (p *preview) showFrame(ctx context.Context, at location, f chat.Frame) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	show := p.update
	if p.state.Message == "" {
		show = p.create
	}
	err := show(ctx, at, p.content(f))
	if err == nil {
		p.shown = &f
		return nil
	}
	if failure := asCallError(err); failure.reason() == chat.Rejected {
		if p.plain || failure.cannotPost() || failure.uneditable() {
			p.options.Streaming = false
		}
		p.plain = true
	}
	return err
}

// create posts the preview's message. The id is known only afterwards, so Begun is saved first.
func (p *preview) create(ctx context.Context, at location, content styledText) error {
	if !p.state.Begun {
		if err := p.save(ctx, previewState{Begun: true}); err != nil {
			return err
		}
	}
	call, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	number, err := p.adapter.client.post(call, at, content, p.buttons())
	if err != nil {
		p.options.Streaming = asCallError(err).reason() != chat.Ambiguous
		return err
	}
	if err := p.save(ctx, previewState{Begun: true, Message: messageID(at.chat, number)}); err != nil {
		p.options.Streaming = false
		call, cancel := context.WithTimeout(ctx, frameTimeout)
		defer cancel()
		removeErr := p.adapter.client.remove(call, at, number) // without a saved id, no reply could remove it
		return errors.Join(err, removeErr)
	}
	return nil
}

func (p *preview) update(ctx context.Context, at location, content styledText) error {
	call, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	err := p.adapter.client.edit(call, at, at.numberOf(p.state.Message), content, p.buttons())
	if errors.Is(err, context.DeadlineExceeded) && !asCallError(err).unsent && !p.state.Unsettled {
		saveErr := p.save(ctx, previewState{Begun: true, Message: p.state.Message, Unsettled: true})
		return errors.Join(err, saveErr)
	}
	return err
}

func (p *preview) save(ctx context.Context, s previewState) error {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	if err := platforms.SavePreviewState(ctx, p.options, s); err != nil {
		return err
	}
	p.state = s
	return nil
}

func (p *preview) buttons() []chat.Button {
	if p.options.Stop.Action == "" {
		return nil
	}
	return []chat.Button{p.options.Stop}
}

// content builds a frame: as much of the end of the text as fits one message, and a status line.
func (p *preview) content(f chat.Frame) styledText {
	page, _ := p.pager.LastPage(f.Text)
	parts := splitMarkdown(page, partUnits)
	if p.plain {
		parts = splitPlain(page)
	}
	var content styledText
	if len(parts) > 0 {
		content = parts[len(parts)-1].styledText()
	}
	status := p.options.Language.Pick("Working…", "处理中…")
	if f.Tool != "" {
		status = p.options.Language.Pick("Running ", "正在运行 ") + truncate(f.Tool, maxToolUnits)
	}
	return content.withFootnote(status)
}
