package platforms

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
)

var errDiskFull = errors.New("the disk is full")

func TestAFailingCommitIsAProblemUntilItSucceeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Committer
		recovers := time.Now().Add(10 * time.Minute)
		var problem string
		committed := c.Commit(t.Context(), zap.NewNop(), func(context.Context) error {
			problem = c.Problem()
			if time.Now().Before(recovers) {
				return errDiskFull
			}
			return nil
		})
		if !committed || !strings.Contains(problem, errDiskFull.Error()) || c.Problem() != "" {
			t.Errorf("committed: %v; the problem was %q, and is now %q", committed, problem, c.Problem())
		}
	})
}

func TestAnEventThatCanNeverBeStoredIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c Committer
		began := time.Now()
		committed := c.Commit(t.Context(), zap.NewNop(), func(context.Context) error { return errDiskFull })
		if took := time.Since(began); committed || took.Truncate(time.Minute) != time.Hour {
			t.Errorf("committed: %v, after %v", committed, took)
		}
	})
}

func TestAnEventIsCommittedDuringAShutdown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var c Committer
	if !c.Commit(ctx, zap.NewNop(), context.Context.Err) {
		t.Error("the attempt was cancelled")
	}
}
