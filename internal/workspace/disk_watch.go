package workspace

import (
	"context"
	"math"
	"time"
)

const (
	watchInterval = 100 * time.Millisecond
	// watchedUsageLifetime is how often a workspace is measured while a command runs in it.
	watchedUsageLifetime = time.Second
	// commandAllowance is how much a command may write although a limit is reached, so that one that frees space can run.
	commandAllowance = 1 << 20
	// nearlyFull is the room below which a workspace counts as full after a command.
	nearlyFull = 64 << 10
)

// A CommandWatch holds another process, which writes to a workspace by itself, to the limits as far as looking on can.
type CommandWatch struct {
	disk  *Disk
	path  string
	start room
}

// room is how many more bytes each limit allows. It is negative if the limit has been passed.
type room struct{ reserve, quota int64 }

// WatchCommand notes how the workspace at path stands before a command runs in it.
func (d *Disk) WatchCommand(path string) CommandWatch {
	return CommandWatch{disk: d, path: path, start: d.room(path, 0)}
}

func (d *Disk) room(path string, maxAge time.Duration) room {
	r := room{reserve: math.MaxInt64, quota: math.MaxInt64}
	if d == nil {
		return r
	}
	r.reserve = d.aboveReserve(path)
	if quota := int64(d.quotaMB(path)) << 20; quota > 0 {
		r.quota = quota - d.usageOf(path).measure(maxAge)
	}
	return r
}

// MaxFileSize returns the size of the largest file that the command has room for.
func (w CommandWatch) MaxFileSize() int64 {
	return max(min(w.start.reserve, w.start.quota), commandAllowance)
}

// Wait returns a [*FullError] once the command has written past a limit, and nil once ctx has ended.
func (w CommandWatch) Wait(ctx context.Context) error {
	tick := time.NewTicker(watchInterval)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-tick.C:
		}
		now := w.disk.room(w.path, watchedUsageLifetime)
		if now.reserve < min(w.start.reserve, 0)-commandAllowance {
			return w.disk.refuse(Reserve, w.path)
		}
		if now.quota < min(w.start.quota, 0)-commandAllowance {
			return w.disk.refuse(Quota, w.path)
		}
	}
}

// Full returns a [*FullError] if the command has left no room in the workspace.
func (w CommandWatch) Full() error {
	switch now := w.disk.room(w.path, 0); {
	case now.reserve < nearlyFull:
		return w.disk.refuse(Reserve, w.path)
	case now.quota < nearlyFull:
		return w.disk.refuse(Quota, w.path)
	}
	return nil
}
