package wecom

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
)

const (
	// emptyPreview is what remains of a preview that has no answer, because WeCom cannot delete a message.
	emptyPreview = "…"
	// finishAllTimeout bounds the wait for WeCom when the streams are finished before a disconnect.
	finishAllTimeout = 2 * time.Second
	// streamChecks is how often within a stream's lifetime the adapter looks for old ones.
	streamChecks = 60
)

// A stream is one message, whose text each frame replaces until a frame finishes it.
type stream struct {
	id       string
	handle   string
	language chat.Language
	began    time.Time // zero unless the stream is a preview's
}

func (s stream) answerFollows() string {
	return s.language.Pick("The answer will follow in a new message.", "回答将在新消息中发出。")
}

// openStreams holds the streams that previews have begun and nothing has finished. Whoever
// takes one out must finish it or put it back, so each is finished once. The zero value is empty.
type openStreams struct {
	mu   sync.Mutex
	byID map[string]stream
}

func (o *openStreams) put(s stream) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byID == nil {
		o.byID = map[string]stream{}
	}
	o.byID[s.id] = s
}

func (o *openStreams) get(id string) (s stream, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	s, open = o.byID[id]
	return s, open
}

func (o *openStreams) take(id string) (s stream, open bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	s, open = o.byID[id]
	delete(o.byID, id)
	return s, open
}

// takeOlder takes the streams that have at least this age.
func (o *openStreams) takeOlder(age time.Duration) (old []stream) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for id, s := range o.byID {
		if time.Since(s.began) >= age {
			old = append(old, s)
			delete(o.byID, id)
		}
	}
	return old
}

// streamFor returns the stream that a text should finish: the one that it may
// have finished already, or its preview's, or a new one under its reply handle.
func (s *session) streamFor(p decodedPart) (target stream, found bool) {
	if p.Uncertain {
		return s.unconfirmed.Get(p.Key)
	}
	if preview, open := s.streams.take(p.Stream); open {
		return preview, true
	}
	handle := s.handles.Find(p.To)
	return stream{id: shortHash(p.Key + "\n" + p.Text), handle: handle}, handle != ""
}

// finishWithText sends a part as a stream's last frame.
func (s *session) finishWithText(ctx context.Context, target stream, p decodedPart) error {
	last := streamFrame{ID: target.id, Content: p.Text, Finish: true, Feedback: feedbackRef{p.Thumbs}}
	err := s.call(ctx, request{cmd: cmdReply, handle: target.handle, body: last.body(), repeatKey: p.Key})
	switch {
	case err == nil:
	case reasonOf(err) == chat.Ambiguous:
		s.unconfirmed.Put(p.Key, target)
	case target.began.IsZero() || p.Uncertain: // no preview is known to be left open
	case shouldPushInstead(err):
		s.finishWithNotice(ctx, target, target.answerFollows())
	default:
		s.streams.put(target)
	}
	return err
}

// finishWithNotice finishes a preview that will not show its answer. A failure loses nothing, and WeCom ends the stream in time.
func (s *session) finishWithNotice(ctx context.Context, preview stream, notice string) {
	body := streamFrame{ID: preview.id, Content: notice, Finish: true}.body()
	err := s.call(ctx, request{cmd: cmdReply, handle: preview.handle, body: body})
	if errors.Is(err, errHandleBlocked) {
		s.replyUnawaited(preview.handle, body)
	} else if err != nil {
		s.adapter.log.Debug("a preview was not finished", zap.Error(err))
	}
}

// keepFinishingOldStreams finishes each stream before WeCom's time limit does, until the session ends.
func (s *session) keepFinishingOldStreams() {
	lifetime := s.adapter.timing.stream
	for outbound.Sleep(s.ctx, lifetime/streamChecks) {
		s.finishStreamsOlder(s.ctx, lifetime)
	}
}

// finishAllStreams finishes the streams before the socket closes, since no other socket can.
func (s *session) finishAllStreams(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), finishAllTimeout)
	defer cancel()
	s.finishStreamsOlder(ctx, 0)
}

func (s *session) finishStreamsOlder(ctx context.Context, age time.Duration) {
	var finishing sync.WaitGroup
	for _, old := range s.streams.takeOlder(age) {
		finishing.Go(func() { s.finishWithNotice(ctx, old, old.answerFollows()) })
	}
	finishing.Wait()
}
