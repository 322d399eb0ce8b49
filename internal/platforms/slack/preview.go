package slack

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

const (
	workingEmoji = "eyes"
	// elapsedStep is how often a preview is edited only to show the time.
	elapsedStep = 15 * time.Second
	maxStatus   = 200 // characters
)

// previewState is the content of a [chat.PreviewState]. It records all that a preview may have put in the chat.
type previewState struct {
	location
	// Key identifies the preview's message. If that message was posted, it was after Since.
	Key   string    `json:"key,omitempty"`
	Since time.Time `json:"since,omitzero"`
	TS    string    `json:"ts,omitempty"` // the ts of the preview's message, once known
	// Reacted is the message that may carry the working emoji.
	Reacted chat.MessageID `json:"reacted,omitempty"`
}

// preview shows a turn's progress in one message that it keeps editing.
// Without streaming, it only puts an emoji on the person's message.
type preview struct {
	adapter *Adapter
	options chat.PreviewOptions
	state   previewState
	pager   markdown.Pager
	shown   *chat.Frame
	next    time.Time // the earliest time for the next frame
	done    bool      // later frames are ignored
}

// Preview implements [chat.Previewer]. It makes no call.
func (a *Adapter) Preview(o chat.PreviewOptions) chat.Preview {
	pager := markdown.Pager{Limits: markdown.Limits{MaxSize: maxPartBytes}}
	return &preview{adapter: a, options: o, pager: pager, state: platforms.LoadPreviewState[previewState](o.State)}
}

func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	f.Elapsed = f.Elapsed.Truncate(elapsedStep)
	unchanged := p.shown != nil && *p.shown == f
	if p.done || unchanged || time.Now().Before(p.next) {
		return nil
	}
	var err error
	switch {
	case !p.options.Streaming:
		err = p.react(ctx)
	case p.state.TS == "":
		err = p.post(ctx, f)
	default:
		err = p.edit(ctx, f)
	}
	if err != nil {
		d := classify(err)
		p.adapter.previews.recordFailure(d)
		p.next = time.Now().Add(postSearchDelay)
		// Slack may accept a later frame if it rejected only this one's content. Any other rejection is final.
		contentRejected := p.options.Streaming && (d.remedy == sendPlain || d.remedy == sendSmaller)
		p.done = d.reason == chat.Rejected && !contentRejected
	}
	return err
}

func (p *preview) save(ctx context.Context, state previewState) error {
	if err := platforms.SavePreviewState(ctx, p.options, state); err != nil {
		return err
	}
	p.state = state
	return nil
}

func (p *preview) react(ctx context.Context) error {
	c := p.adapter.client
	budget := p.adapter.previews
	state := p.state
	if p.options.To.ReplyTo == "" || !budget.allow(budget.reactions) {
		return nil
	}
	if state.Reacted == "" {
		state.Reacted = p.options.To.ReplyTo
		if err := p.save(ctx, state); err != nil {
			return err
		}
	}
	err := ignoreRejection(c.call(ctx, opReact, func(ctx context.Context) error {
		return c.api.AddReactionContext(ctx, workingEmoji, slackapi.NewRefToMessage(splitMessageID(state.Reacted)))
	}))
	p.done = err == nil
	return err
}

// post creates the preview's message, unless an earlier attempt did.
func (p *preview) post(ctx context.Context, f chat.Frame) error {
	a := p.adapter
	if !a.previews.allow(a.previews.posts) {
		return nil
	}
	state, err := p.prepare(ctx)
	if err != nil {
		return err
	}
	if state.TS == "" {
		state.TS, err = a.client.post(ctx, state.location, state.Key, p.content(f))
		if err != nil {
			return err
		}
		p.recordShown(f)
	}
	p.state = state // set even if the save fails, because the saved key already finds the message
	return p.save(ctx, state)
}

// prepare returns the state to post with. The first time, it saves a new key, so that the message
// can be found after a crash. If a key was already saved, it searches the chat for that key.
func (p *preview) prepare(ctx context.Context) (state previewState, err error) {
	state = p.state
	if state.Key != "" {
		state.TS, err = p.adapter.findByKey(ctx, state.location, state.Since, state.Key)
		return state, err
	}
	state.location, err = p.adapter.directory.locationOf(ctx, p.options.To)
	if err != nil {
		return state, err
	}
	state.Key = rand.Text()
	state.Since = time.Now().Add(-clockSkew)
	return state, p.save(ctx, state)
}

func (p *preview) edit(ctx context.Context, f chat.Frame) error {
	a := p.adapter
	if !a.previews.allow(a.previews.edits) {
		return nil
	}
	err := a.client.update(ctx, p.state.Channel, p.state.TS, p.content(f))
	if err == nil {
		p.recordShown(f)
	}
	return err
}

func (p *preview) recordShown(f chat.Frame) {
	p.shown = &f
	p.next = time.Now().Add(p.adapter.previews.interval)
}

// content builds a frame: as much of the end of the text as fits one message, a status line and the Stop button.
func (p *preview) content(f chat.Frame) content {
	status := p.options.Language.Pick("Working…", "处理中…")
	if f.Tool != "" {
		status = p.options.Language.Pick("Running "+f.Tool+"…", "正在运行 "+f.Tool+"…")
	}
	if f.Elapsed > 0 {
		status += " " + f.Elapsed.String()
	}
	c := content{text: platforms.Truncate(status, maxStatus)}
	if page, _ := p.pager.LastPage(f.Text); strings.TrimSpace(page) != "" {
		c.blocks = richBlocks(page)
	}
	c.blocks = append(c.blocks, slackapi.NewContextBlock("", label(status, maxStatus)))
	if p.options.Stop.Action != "" {
		c.blocks = append(c.blocks, buttonRows(p.options.Stop)...)
	}
	return c
}

// clearPreview removes a preview's message and emoji, and is safe to repeat.
// It ignores a permanent refusal, so that the answer is still sent.
func (a *Adapter) clearPreview(ctx context.Context, saved chat.PreviewState) (err error) {
	c := a.client
	state := platforms.LoadPreviewState[previewState](saved)
	if state.Key != "" && state.TS == "" {
		state.TS, err = a.findByKey(ctx, state.location, state.Since, state.Key)
	}
	if state.TS != "" {
		err = ignoreRejection(c.call(ctx, opDelete, func(ctx context.Context) error {
			_, _, err := c.api.DeleteMessageContext(ctx, state.Channel, state.TS)
			return err
		}))
	}
	if err != nil || state.Reacted == "" {
		return err
	}
	return ignoreRejection(c.call(ctx, opUnreact, func(ctx context.Context) error {
		return c.api.RemoveReactionContext(ctx, workingEmoji, slackapi.NewRefToMessage(splitMessageID(state.Reacted)))
	}))
}
