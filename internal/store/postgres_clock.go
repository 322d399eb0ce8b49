package store

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

// A serverClock estimates the server's time without a query. Between readings it advances
// with the monotonic clock, so setting this machine's clock does not move it.
type serverClock struct{ last atomic.Pointer[clockReading] }

type clockReading struct{ server, local time.Time }

func (c *serverClock) now() time.Time { return c.at(time.Now()) }

func (c *serverClock) at(local time.Time) time.Time {
	last := c.last.Load()
	if last == nil {
		return local.Round(0)
	}
	return last.server.Add(local.Sub(last.local))
}

// sync reads the server's time and corrects the clock by it.
func (c *serverClock) sync(ctx context.Context, conn *pgx.Conn) error {
	var serverTime time.Time
	asked := time.Now()
	if err := conn.QueryRow(ctx, `SELECT clock_timestamp()`).Scan(&serverTime); err != nil {
		return err
	}
	c.correct(serverTime, asked, time.Now())
	return nil
}

// correct moves the clock as little as it can while agreeing that the server's time was serverTime at some
// moment between asked and answered. A slow answer therefore cannot spoil an earlier, more exact reading.
func (c *serverClock) correct(serverTime, asked, answered time.Time) {
	estimate := c.at(answered)
	if latest := serverTime.Add(answered.Sub(asked)); estimate.After(latest) {
		estimate = latest
	} else if estimate.Before(serverTime) {
		estimate = serverTime
	}
	c.last.Store(&clockReading{server: estimate, local: answered})
}
