package web

import (
	"context"
	"crypto/rand"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

const (
	// maxDraftBytes is the size of the page that a draft shows. A reader loses their
	// place when the page turns, so it is more than a model writes in one call.
	maxDraftBytes = 512 << 10
	// draftBytesPerSecond limits what a preview writes to the store, by leaving out frames of a long text.
	draftBytesPerSecond = 128 << 10
	// smallDraftBytes is the size up to which no frame is left out.
	smallDraftBytes = 32 << 10
)

// Preview implements [chat.Previewer].
func (a *Adapter) Preview(options chat.PreviewOptions) chat.Preview {
	return &preview{adapter: a, options: options, pager: markdown.Pager{Limits: markdown.Limits{MaxSize: maxDraftBytes}}}
}

// A preview keeps a chat's draft up to date. Its state is the draft's id.
type preview struct {
	adapter *Adapter
	options chat.PreviewOptions
	pager   markdown.Pager
	shown   *chat.Frame
	// nextSave is the earliest time at which a long text is saved again.
	nextSave time.Time
}

func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	if p.options.State == "" {
		id := chat.PreviewState(rand.Text())
		if err := p.options.Save(ctx, id); err != nil {
			return err
		}
		p.options.State = id
	}
	now := p.adapter.options.Now()
	if !p.isDue(f, now) {
		return nil
	}
	page, more := p.pager.LastPage(f.Text)
	if more {
		page = "…\n\n" + page
	}
	draft := chat.Draft{
		ID:    p.options.State,
		Text:  page,
		Tool:  f.Tool,
		Began: now.Add(-f.Elapsed),
		Stop:  p.options.Stop,
	}
	if err := p.adapter.options.Store.SaveDraft(ctx, p.options.To.Chat, draft); err != nil {
		return err
	}
	p.shown = &f
	p.nextSave = now.Add(time.Duration(len(page)) * time.Second / draftBytesPerSecond)
	return nil
}

// isDue reports whether a frame is to be saved. A later frame holds the text of one that is not.
func (p *preview) isDue(f chat.Frame, now time.Time) bool {
	switch {
	case p.shown == nil || p.shown.Tool != f.Tool:
		return true
	case p.shown.Text == f.Text:
		return false
	}
	return len(f.Text) <= smallDraftBytes || !now.Before(p.nextSave)
}
