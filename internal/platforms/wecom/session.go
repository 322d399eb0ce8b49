package wecom

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

// A session is one subscribed socket, with all that is valid only on it.
// WeCom refuses the request id of a callback on any other socket.
type session struct {
	adapter *Adapter
	socket  *platforms.Socket
	// ctx ends with the session, and its cause says why.
	ctx    context.Context
	cancel context.CancelCauseFunc

	// handles holds the request ids of messages, and welcomes those of the events that report an opened chat.
	handles  *platforms.ReplyHandles
	welcomes *platforms.Cache[chat.ChatID, string]
	// unconfirmed holds, by the key of their part, the streams whose last frame had no clear answer.
	unconfirmed *platforms.Cache[string, stream]
	streams     openStreams
	clicks      openClicks

	mu      sync.Mutex
	pending map[string]*pendingCall // by request id
}

func newSession(a *Adapter, socket *platforms.Socket) *session {
	s := &session{
		adapter:     a,
		socket:      socket,
		handles:     platforms.NewReplyHandles(),
		welcomes:    platforms.NewCache[chat.ChatID, string](welcomeLifetime),
		unconfirmed: platforms.NewCache[string, stream](a.timing.stream),
		pending:     map[string]*pendingCall{},
	}
	s.ctx, s.cancel = context.WithCancelCause(context.Background())
	return s
}

// end ends the session. Only the first cause counts.
func (s *session) end(cause error) {
	s.adapter.session.CompareAndSwap(s, nil)
	s.cancel(cause)
}

// keepPinging pings until the session ends. A socket that stops answering runs into its read deadline.
func (s *session) keepPinging() {
	for outbound.Sleep(s.ctx, s.adapter.timing.ping) {
		_ = s.call(s.ctx, request{cmd: cmdPing})
	}
}

// A request is a command that awaits an answer.
type request struct {
	cmd string
	// handle is the request id of the callback that this answers. Without one the request gets a new id.
	handle string
	body   any
	// repeatKey, if set, is the same in requests that are copies of each other, so that any answer serves for all of them.
	repeatKey string
	// result, if set, receives the body of the answer.
	result any
}

// A pendingCall stands for the frames under one request id that have had no answer yet.
//
// All replies to a message share its request id, and nothing else in an answer says which frame it is for.
// So a pending call blocks its id even after its caller has given up: a late answer is never taken for the next frame's.
type pendingCall struct {
	repeatKey string
	deadline  time.Time
	owed      int // answers

	answer   incomingFrame // the first
	answered chan struct{} // closed at the first answer
	settled  chan struct{} // closed at the last
}

func (p *pendingCall) isAnswered() bool {
	select {
	case <-p.answered:
		return true
	default:
		return false
	}
}

func newRequestID(cmd string) string { return cmd + "_" + rand.Text() }

// call writes a request and waits for its answer.
func (s *session) call(ctx context.Context, r request) (err error) {
	defer func() { s.adapter.countCall(r.cmd, err) }()
	id := r.handle
	if id == "" {
		id = newRequestID(r.cmd)
		defer s.forget(id)
	}
	pending, err := s.reserve(ctx, id, r.repeatKey)
	if err != nil {
		return err
	}
	if err := s.socket.WriteJSON(outgoingFrame{Cmd: r.cmd, Headers: headers{id}, Body: r.body}); err != nil {
		return fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	answer, err := s.awaitAnswer(ctx, pending)
	if err != nil {
		return err
	}
	if answer.Code == codeNotSubscribed {
		s.end(answer.err())
	}
	if answer.Code != 0 || r.result == nil {
		return answer.err()
	}
	return json.Unmarshal(answer.Body, r.result)
}

// reserve waits until a frame may be written under a request id, and counts that frame as pending.
func (s *session) reserve(ctx context.Context, id, repeatKey string) (*pendingCall, error) {
	for {
		if s.ctx.Err() != nil {
			return nil, errNotConnected
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		pending, reserved := s.tryReserve(id, repeatKey)
		if reserved {
			return pending, nil
		}
		select {
		case <-pending.settled:
		case <-time.After(time.Until(pending.deadline)):
			return nil, errHandleBlocked
		case <-ctx.Done():
		case <-s.ctx.Done():
		}
	}
}

func (s *session) tryReserve(id, repeatKey string) (pending *pendingCall, reserved bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	earlier := s.pending[id]
	if earlier != nil && (repeatKey == "" || repeatKey != earlier.repeatKey) {
		return earlier, false
	}
	return s.addPendingLocked(id, repeatKey), true
}

func (s *session) addPendingLocked(id, repeatKey string) *pendingCall {
	pending := s.pending[id]
	switch {
	case pending == nil:
		pending = &pendingCall{
			repeatKey: repeatKey, deadline: time.Now().Add(s.adapter.timing.answer),
			answered: make(chan struct{}), settled: make(chan struct{}),
		}
	case pending.isAnswered(): // an earlier copy of the frame has had that answer, so this one waits for the next
		pending = new(*pending)
		pending.answered = make(chan struct{})
	}
	pending.owed++
	s.pending[id] = pending
	return pending
}

// replyUnawaited writes a reply even if its handle is blocked, and does not learn what became of it.
func (s *session) replyUnawaited(handle string, body messageBody) {
	s.mu.Lock()
	s.addPendingLocked(handle, "")
	s.mu.Unlock()
	_ = s.socket.WriteJSON(outgoingFrame{Cmd: cmdReply, Headers: headers{handle}, Body: body}) // a failure ends the session
}

func (s *session) awaitAnswer(ctx context.Context, pending *pendingCall) (incomingFrame, error) {
	var cause error
	select {
	case <-pending.answered:
	case <-time.After(s.adapter.timing.answer):
		cause = context.DeadlineExceeded
	case <-ctx.Done():
		cause = ctx.Err()
	case <-s.ctx.Done():
		cause = context.Cause(s.ctx)
	}
	if pending.isAnswered() { // the answer may have come just before the socket closed
		return pending.answer, nil
	}
	return incomingFrame{}, fmt.Errorf("%w: %s", errNoAnswer, cause.Error())
}

// recordAnswer gives an answer to the call that waits under its request id, if there is one.
func (s *session) recordAnswer(answer incomingFrame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	pending := s.pending[answer.Headers.RequestID]
	if pending == nil {
		return
	}
	if !pending.isAnswered() {
		pending.answer = answer
		close(pending.answered)
	}
	pending.owed--
	if pending.owed == 0 {
		delete(s.pending, answer.Headers.RequestID)
		close(pending.settled)
	}
}

// forget stops expecting an answer under a request id that is not used again.
func (s *session) forget(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pending, id)
}

func (a *Adapter) countCall(cmd string, err error) {
	outcome := platforms.OK
	if err != nil {
		outcome = platforms.Outcome(reasonOf(err))
	}
	a.metrics.CountCall(cmd, outcome)
}
