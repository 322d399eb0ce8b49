package wecom

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

// pageBytes leaves room in a frame for the status line, and for what disarming adds.
const pageBytes = 8000

// A preview is a stream in reply to the turn's message. Its saved state is the stream's id.
// It shows nothing without that message's reply handle, which only the socket that received it has.
type preview struct {
	adapter *Adapter
	options chat.PreviewOptions
	pager   markdown.Pager

	streamID string
	began    bool
	shown    string        // the content of the last frame
	nextAt   time.Duration // the turn's age at which the next frame may go
}

// Preview implements [chat.Previewer].
func (a *Adapter) Preview(o chat.PreviewOptions) chat.Preview {
	return &preview{adapter: a, options: o, streamID: string(o.State), pager: markdown.Pager{Limits: markdown.Limits{MaxSize: pageBytes}}}
}

// Show sends a frame if one is due and differs from the last. Unfinished frames count against no rate limit.
func (p *preview) Show(ctx context.Context, f chat.Frame) error {
	s := p.adapter.session.Load()
	if s == nil || !p.options.Streaming || f.Elapsed < p.nextAt {
		return nil
	}
	if err := p.begin(ctx, s); err != nil {
		return err
	}
	current, open := s.streams.get(p.streamID)
	if !open {
		return nil
	}
	p.nextAt = f.Elapsed + p.adapter.timing.frame
	content := p.render(f)
	if content == p.shown {
		return nil
	}
	frame := streamFrame{ID: current.id, Content: content}
	if p.shown == "" { // WeCom takes thumbs only with a stream's first frame
		frame.Feedback = feedbackRef{p.options.Thumbs}
	}
	err := s.call(ctx, request{cmd: cmdReply, handle: current.handle, body: frame.body()})
	switch {
	case err == nil:
		p.shown = content
	case reasonOf(err) == chat.RateLimited:
		p.nextAt = f.Elapsed + rateLimitPause
	case reasonOf(err) == chat.Rejected: // the stream or its handle has expired
		s.streams.take(current.id)
	}
	return err
}

// begin opens the preview's stream, once. It goes on with the stream of a saved state if that is still open.
func (p *preview) begin(ctx context.Context, s *session) error {
	if _, open := s.streams.get(p.streamID); open || p.began {
		p.began = true
		return nil
	}
	handle := s.handles.Find(p.options.To)
	if handle == "" {
		return nil
	}
	id := rand.Text()
	if err := p.options.Save(ctx, chat.PreviewState(id)); err != nil {
		return fmt.Errorf("save a preview's state: %w", err)
	}
	p.streamID = id
	p.began = true
	s.streams.put(stream{id: id, handle: handle, language: p.options.Language, began: time.Now()})
	return nil
}

// render returns the last page of a frame's text, and a line that says what the bot is doing. A stream can have no Stop button.
func (p *preview) render(f chat.Frame) string {
	language := p.options.Language
	page, more := p.pager.LastPage(f.Text)
	if more {
		page = "…\n\n" + page
	}
	status := language.Pick("Working…", "正在处理…")
	if f.Tool != "" {
		status = language.Pick("Running ", "正在运行 ") + markdown.CodeSpan(f.Tool) + "…"
	}
	status += language.Pick(" Send /stop to stop.", " 发送 /stop 可停止。")
	return strings.TrimSpace(disarm(markdown.CloseFence(page)) + "\n\n> " + disarmTags(status))
}
