package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// maxGroup limits how many writes share one commit, and so how long the first of them waits.
const maxGroup = 128

var errClosed = errors.New("the store is closed")

// A committer runs all writes on one SQLite connection. The writes that queue up during a commit
// share the next one (group commit), so a slow disk adds latency but does not limit throughput.
type committer struct {
	conn     querier
	queue    chan *write
	stopping chan struct{}
	stopped  chan struct{}
}

// A write is one call of transact. Its caller may read err and panicked once done is closed.
type write struct {
	fn       func(context.Context, querier) error
	err      error
	panicked any
	done     chan struct{}
}

func startCommitter(conn querier) *committer {
	c := &committer{conn: conn, queue: make(chan *write), stopping: make(chan struct{}), stopped: make(chan struct{})}
	go c.run()
	return c
}

func (c *committer) stop() error {
	close(c.stopping)
	<-c.stopped
	return nil
}

// transact honours ctx only until the committer has taken the write, so an error always means that nothing was stored.
func (c *committer) transact(ctx context.Context, fn func(context.Context, querier) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w := &write{fn: fn, done: make(chan struct{})}
	select {
	case c.queue <- w:
	case <-ctx.Done():
		return ctx.Err()
	case <-c.stopping:
		return errClosed
	}
	<-w.done
	if w.panicked != nil {
		panic(w.panicked)
	}
	return w.err
}

func (c *committer) run() {
	defer close(c.stopped)
	for {
		select {
		case <-c.stopping:
			return
		case first := <-c.queue:
			group := c.gather(first)
			for len(group) > 0 {
				group = c.commitAndAnswer(group)
			}
		}
	}
}

// commitAndAnswer runs group in one transaction and gives each write its result. If the transaction
// is lost part of the way through, every write that has run fails, and the others are returned.
func (c *committer) commitAndAnswer(group []*write) (notRun []*write) {
	count, err := c.commit(group)
	if err != nil {
		_ = c.exec("ROLLBACK") // SQLite may have rolled back already
	}
	for _, w := range group[:count] {
		if err != nil {
			w.err = err // even a write's own error may rest on rows that are now gone
		}
		close(w.done)
	}
	return group[count:]
}

// gather returns first and the writes that are already waiting behind it.
func (c *committer) gather(first *write) []*write {
	group := []*write{first}
	for len(group) < maxGroup {
		select {
		case w := <-c.queue:
			group = append(group, w)
		default:
			return group
		}
	}
	return group
}

// commit returns how many writes of group, at least one, have a result. An error means that none of them was stored.
func (c *committer) commit(group []*write) (count int, err error) {
	if err := c.exec("BEGIN IMMEDIATE"); err != nil {
		return len(group), err
	}
	for i, w := range group {
		if len(group) == 1 {
			err = w.run(c.conn)
		} else {
			err = c.runInSavepoint(w)
		}
		if err != nil {
			return i + 1, err
		}
	}
	return len(group), c.exec("COMMIT")
}

// runInSavepoint runs w so that its error undoes no other write. It returns an error only if the whole transaction is lost.
func (c *committer) runInSavepoint(w *write) error {
	if err := c.exec("SAVEPOINT one"); err != nil {
		return err
	}
	w.err = w.run(c.conn)
	if w.err != nil {
		if err := c.exec("ROLLBACK TO one"); err != nil {
			// SQLite has rolled back, and the savepoint is gone. The cause is not wrapped, as other writes get this error too.
			return asDatabaseError(fmt.Errorf("the transaction was lost: %s", w.err.Error()))
		}
	}
	return c.exec("RELEASE one")
}

func (c *committer) exec(statement string) error {
	_, err := c.conn.exec(context.Background(), statement)
	return asDatabaseError(err)
}

// run calls the write's function. It saves a panic, which transact raises again on the caller's goroutine.
func (w *write) run(conn querier) (err error) {
	defer func() {
		if value := recover(); value != nil {
			w.panicked = fmt.Sprintf("%v\n%s", value, debug.Stack())
			err = errors.New("panic")
		}
	}()
	return w.fn(context.Background(), conn)
}
