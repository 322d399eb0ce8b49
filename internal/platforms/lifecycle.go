package platforms

import (
	"context"
	"errors"
	"net/http"
	"sync"

	"gatewayd/internal/chat"
	"gatewayd/internal/executor"
)

// Listener receives a platform's events, from one Connect until receiving stops.
type Listener struct {
	// Run receives events. It returns once the context given to Listen has ended, and all of its goroutines have too.
	Run func()
	// Drain refuses further events, and waits until those in flight are acknowledged or ctx ends.
	Drain func(ctx context.Context)
}

// Lifecycle gives an adapter that embeds it the Connect, StopReceiving and Disconnect of [chat.Adapter].
type Lifecycle struct {
	Pool   *executor.Renewable
	HTTP   *http.Client
	Listen func(context.Context, chat.Sink) Listener

	mu      sync.Mutex       // held throughout each method
	running *runningListener // nil while disconnected
}

// runningListener controls the listener that one Connect started.
type runningListener struct {
	drain  func(context.Context)
	cancel context.CancelFunc
	done   chan struct{}
}

// Connect arms the pool and starts listening. What it starts outlives ctx,
// and is ended by [Lifecycle.StopReceiving] or [Lifecycle.Disconnect].
func (l *Lifecycle) Connect(ctx context.Context, sink chat.Sink) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running != nil {
		return errors.New("already connected")
	}
	l.Pool.Arm(context.WithoutCancel(ctx))
	if err := ctx.Err(); err != nil {
		return err
	}

	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	listener := l.Listen(ctx, sink)
	done := make(chan struct{})
	l.running = &runningListener{drain: listener.Drain, cancel: cancel, done: done}
	go func() {
		defer close(done)
		listener.Run()
	}()
	return nil
}

// StopReceiving refuses further events, lets those in flight be acknowledged, and
// stops listening, so that the platform sends events to the bot's other replicas.
func (l *Lifecycle) StopReceiving(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.running != nil {
		l.running.stop(ctx)
	}
}

// Disconnect stops receiving and shuts the pool until the next Connect. Once ctx
// ends it cancels the calls in flight, but still waits for a commit that has begun.
func (l *Lifecycle) Disconnect(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.HTTP.CloseIdleConnections()
	if s := l.running; s != nil {
		l.running = nil
		s.stop(ctx)
		defer func() { <-s.done }()
	}
	return l.Pool.Shutdown(ctx)
}

// stop drains and cancels the listener, and waits until it has returned or ctx ends.
func (s *runningListener) stop(ctx context.Context) {
	s.drain(ctx)
	s.cancel()
	select {
	case <-s.done:
	case <-ctx.Done():
	}
}
