// Package documents decodes the files that people and tools bring. Such a file cannot be trusted to be small once
// decoded, so a large one is decoded by a short-lived child of this program, under limits on memory and time, with
// no network and none of the daemon's files. A child that dies costs that one file.
package documents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strconv"
	"time"

	"golang.org/x/sync/semaphore"

	"gatewayd/internal/memlimit"
)

const (
	maxChildren = 4
	// childOverhead is the memory of a child before it decodes anything.
	childOverhead = 16 << 20
)

// These errors are verdicts on a file: trying again would give the same. Their texts are written to be shown to a model.
var (
	ErrDamaged   = errors.New("it is damaged, or in a format that cannot be read")
	ErrTooCostly = errors.New("decoding it takes too much memory or time")
)

// errChildCrashed is [ErrTooCostly] for a child that did not run out of time, and so probably ran out of memory.
var errChildCrashed = fmt.Errorf("%w", ErrTooCostly)

// ErrNoRoom means that a file is not decoded because it would need more than the limit on memory allows.
var ErrNoRoom = errors.New("decoding it needs more memory than this server allows")

// Pool bounds the children that run at once, and takes their memory from a budget. It is safe for concurrent use.
type Pool struct {
	budget   *memlimit.Budget
	children *semaphore.Weighted
}

// NewPool returns a pool. It starts no process until a file needs one. The program must call [RunChildIfAsked].
func NewPool(budget *memlimit.Budget) *Pool {
	return &Pool{budget: budget, children: semaphore.NewWeighted(int64(min(runtime.GOMAXPROCS(0), maxChildren)))}
}

// A job is one file for a child to decode.
type job struct {
	decoder string   // the name of a decoder or a loader
	args    []string // for a loader
	input   *os.File
	// These limit the child. The memory is what the decoder may allocate.
	memory    int64
	timeout   time.Duration
	maxOutput int
}

// runChild waits for room, has a child do the job, and returns the decoder's output. When ctx ends it kills the child.
func (p *Pool) runChild(ctx context.Context, j job) ([]byte, error) {
	size := j.memory + childOverhead
	if size > p.budget.LargestJob() {
		return nil, ErrNoRoom
	}
	if err := p.children.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer p.children.Release(1)
	share, err := p.budget.Work.Take(ctx, size)
	if err != nil {
		return nil, err
	}
	defer share.Release()
	if size > p.budget.LargestJob()/4 {
		debug.FreeOSMemory() // the heap may still hold the pages of earlier work, which the child cannot reuse
	}
	return j.run(ctx)
}

func (j job) run(ctx context.Context) ([]byte, error) {
	if os.Args[0] == childName { // otherwise each child would start another, without end
		return nil, errors.New("this program does not call RunChildIfAsked")
	}
	program, err := executable()
	if err != nil {
		return nil, err
	}
	childCtx, cancel := context.WithTimeout(ctx, j.timeout)
	defer cancel()
	output := &limitedBuffer{limit: j.maxOutput}
	cmd := exec.CommandContext(childCtx, program)
	cmd.Args = append([]string{childName, j.decoder, strconv.FormatInt(j.memory, 10), j.timeout.String()}, j.args...)
	cmd.Env = []string{"GOMAXPROCS=2"}
	cmd.SysProcAttr = childAttributes()
	cmd.Stdin = j.input
	cmd.Stdout = output
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("its decoder cannot be started: %w", err)
	}
	err = cmd.Wait()
	status := cmd.ProcessState.ExitCode()
	switch {
	case err == nil:
		return output.written.Bytes(), nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case status == exitDamaged:
		return nil, ErrDamaged
	case status == exitNotLoaded:
		return nil, fmt.Errorf("its decoder cannot be loaded: %s", &output.written)
	case childCtx.Err() != nil, output.overflowed:
		return nil, ErrTooCostly
	case status == exitCrashed:
		return nil, errChildCrashed
	}
	// The file may be innocent: a service manager signals every process of a daemon that it stops.
	return nil, fmt.Errorf("its decoder failed: %w", err)
}

// A limitedBuffer fails the write that would take it past its limit.
type limitedBuffer struct {
	limit      int
	written    bytes.Buffer
	overflowed bool
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.written.Len()+len(p) > b.limit {
		b.overflowed = true
		return 0, ErrTooCostly
	}
	return b.written.Write(p)
}
