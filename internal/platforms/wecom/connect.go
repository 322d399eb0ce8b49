package wecom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/platforms"
)

// listen returns a listener that keeps a subscription while it has the bot's lock. Its Drain
// finishes the open streams, closes the socket, and waits for the events that have arrived.
func (a *Adapter) listen(ctx context.Context, sink chat.Sink) platforms.Listener {
	r := &receiver{adapter: a, sink: sink, ctx: ctx}
	connected, disconnect := context.WithCancel(ctx)
	disconnected := make(chan struct{})
	reconnector := platforms.Reconnector{
		Health:  a.socketHealth,
		Dial:    func(ctx context.Context) (platforms.Session, error) { return a.openSession(ctx, r) },
		Pause:   redialPause,
		Resumed: sink.Resumed,
	}
	return platforms.Listener{
		Run: func() {
			reconnector.Run(connected)
			close(disconnected)
			r.queue.Wait()
		},
		Drain: func(ctx context.Context) {
			if s := a.session.Load(); s != nil {
				s.finishAllStreams(ctx)
			}
			disconnect()
			select {
			case <-disconnected:
			case <-ctx.Done():
			}
			r.queue.Drain(ctx)
		},
	}
}

// redialPause is longest after an eviction, since two programs that redial at once would evict each other for ever.
func redialPause(failures int, err error) time.Duration {
	switch {
	case errors.Is(err, errEvicted):
		return outbound.Backoff{First: 2 * time.Minute, Max: 10 * time.Minute}.After(failures)
	case codeOf(err) == codeTooFrequent:
		return outbound.Backoff{First: rateLimitPause, Max: time.Minute}.After(failures)
	}
	return platforms.RedialPause(failures, codeOf(err) == codeBadCredentials)
}

// openSession takes the bot's lock and subscribes. The lock is released after a failure
// and at the session's end, because another replica may not have the same trouble.
func (a *Adapter) openSession(ctx context.Context, r *receiver) (platforms.Session, error) {
	lock, err := a.awaitLock(ctx)
	if err != nil {
		return nil, err
	}
	socket, early, err := a.subscribe(lock.held)
	a.lastDialFailed.Store(err != nil)
	if err != nil {
		lock.release()
		return nil, err
	}
	s := newSession(a, socket)
	a.session.Store(s)
	return &heldSession{session: s, receiver: r, early: early, lock: lock}, nil
}

// dial opens a socket without subscribing, which evicts nobody. The socket is lost once two pings have had no answer.
func (a *Adapter) dial(ctx context.Context) (*platforms.Socket, error) {
	return platforms.DialSocket(ctx, a.options.Config.socketURL(), 2*a.timing.ping+a.timing.answer)
}

// subscribe opens the bot's socket, and evicts any other. It also returns the callbacks that came before WeCom's answer.
func (a *Adapter) subscribe(ctx context.Context) (socket *platforms.Socket, early []incomingFrame, err error) {
	socket, err = a.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, a.timing.answer, errNoAnswer)
	defer cancel()
	stopClosing := context.AfterFunc(ctx, socket.Close)
	early, err = a.sendCredentials(socket)
	stopClosing()
	err = cmp.Or(context.Cause(ctx), err)
	a.countCall(cmdSubscribe, err)
	if err != nil {
		socket.Close() // WeCom leaves it open after a refusal
		return nil, nil, fmt.Errorf("subscribe: %w", err)
	}
	return socket, early, nil
}

func (a *Adapter) sendCredentials(socket *platforms.Socket) (early []incomingFrame, err error) {
	credentials := struct {
		BotID  string `json:"bot_id"`
		Secret string `json:"secret"`
	}{a.options.Config.BotID, a.options.Config.Secret}
	err = socket.WriteJSON(outgoingFrame{Cmd: cmdSubscribe, Headers: headers{newRequestID(cmdSubscribe)}, Body: credentials})
	if err != nil {
		return nil, err
	}
	for {
		data, err := socket.Read()
		if err != nil {
			return nil, err
		}
		frame, err := decodeFrame(data)
		if err != nil {
			return nil, fmt.Errorf("read the answer: %w", err)
		}
		if frame.Cmd == "" {
			return early, frame.err()
		}
		early = append(early, frame)
	}
}

// A heldSession is a session that was opened under the bot's lock.
type heldSession struct {
	*session
	receiver *receiver
	early    []incomingFrame
	lock     botLock
	// lockLost is set while the session goes on without the lock.
	lockLost atomic.Bool
}

// Run reads the socket until the session ends. It asks for no successor, because a successor would evict it.
func (s *heldSession) Run(ctx context.Context, _ platforms.Successor) error {
	stopWatching := context.AfterFunc(ctx, func() { s.end(ctx.Err()) })
	defer stopWatching()
	var chores sync.WaitGroup
	defer chores.Wait()
	chores.Go(s.keepPinging)
	chores.Go(s.keepFinishingOldStreams)
	chores.Go(func() {
		s.keepLock(ctx)
		s.socket.Close()
		s.lock.release()
	})

	for _, frame := range s.early {
		s.receiver.receive(s.session, frame)
	}
	s.end(s.readFrames())
	cause := context.Cause(s.ctx)
	if errors.Is(cause, errEvicted) && s.lockLost.Load() {
		return errTakenOver
	}
	return cause
}

// readFrames hands on each frame without waiting for what it starts, until the socket fails.
func (s *heldSession) readFrames() error {
	for {
		data, err := s.socket.Read()
		if err != nil {
			return err
		}
		frame, err := decodeFrame(data)
		switch {
		case err != nil:
			s.receiver.sink.Malformed(fmt.Errorf("a frame: %w", err))
		case frame.Cmd == "":
			s.recordAnswer(frame)
		default:
			s.receiver.receive(s.session, frame)
		}
	}
}
