package web

import (
	"context"
	"crypto/rand"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

// maxDraftBytes is the size of the page that a draft shows. Each frame writes that page to the store.
const maxDraftBytes = 32 << 10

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
}

func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	if p.options.State == "" {
		id := chat.PreviewState(rand.Text())
		if err := p.options.Save(ctx, id); err != nil {
			return err
		}
		p.options.State = id
	}
	if p.shown != nil && p.shown.Text == f.Text && p.shown.Tool == f.Tool {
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
		Began: p.adapter.options.Now().Add(-f.Elapsed),
		Stop:  p.options.Stop,
	}
	if err := p.adapter.options.Store.SaveDraft(ctx, p.options.To.Chat, draft); err != nil {
		return err
	}
	p.shown = &f
	return nil
}
