package web

import (
	"context"
	"crypto/rand"

	"gatewayd/internal/chat"
)

// Preview implements [chat.Previewer].
func (a *Adapter) Preview(options chat.PreviewOptions) chat.Preview {
	return &preview{adapter: a, options: options}
}

// A preview keeps a chat's draft up to date. Its state is the draft's id.
type preview struct {
	adapter *Adapter
	options chat.PreviewOptions
	shown   chat.Draft
}

func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	if p.options.State == "" {
		id := chat.PreviewState(rand.Text())
		if err := p.options.Save(ctx, id); err != nil {
			return err
		}
		p.options.State = id
	}
	if p.shown.ID != "" && p.shown.Text == f.Text && p.shown.Tool == f.Tool {
		return nil
	}
	draft := chat.Draft{
		ID:    p.options.State,
		Text:  f.Text,
		Tool:  f.Tool,
		Began: p.adapter.options.Now().Add(-f.Elapsed),
		Stop:  p.options.Stop,
	}
	if err := p.adapter.options.Store.SaveDraft(ctx, p.options.To.Chat, draft); err != nil {
		return err
	}
	p.shown = draft
	return nil
}
