package memlimit

import (
	"errors"
	"math"
	"runtime/debug"

	system "github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

// Auto is the setting that takes the limit from the environment.
const Auto = "auto"

const (
	smallestLimit = 64 << 20
	// fallbackLimit applies on a system that does not tell how much memory it has.
	fallbackLimit = 1 << 30
)

// Parse returns the bytes of a size such as 1GiB or 512MB.
func Parse(size string) (int64, error) {
	bytes, err := humanize.ParseBytes(size)
	switch {
	case err != nil || bytes > math.MaxInt64:
		return 0, errors.New("is not a size")
	case bytes < smallestLimit:
		return 0, errors.New("is under 64MiB")
	}
	return int64(bytes), nil
}

// Detect returns the limit that [Auto] stands for: GOMEMLIMIT, else the cgroup's limit, else half the machine.
func Detect() int64 {
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		return max(limit, smallestLimit)
	}
	machine, machineErr := system.FromSystem()
	cgroup, cgroupErr := system.FromCgroup()
	switch {
	case cgroupErr == nil && (machineErr != nil || cgroup < machine):
		return int64(cgroup)
	case machineErr == nil:
		return int64(machine / 2)
	}
	return fallbackLimit
}

// LimitHeap makes the garbage collector work harder as the process nears the
// budget's limit, so that garbage cannot take it over. It never raises GOMEMLIMIT.
func (b *Budget) LimitHeap() (restore func()) {
	before := debug.SetMemoryLimit(-1)
	debug.SetMemoryLimit(min(before, usable(b.limit)))
	return func() { debug.SetMemoryLimit(before) }
}
