package gateway

import (
	"fmt"
	"strings"

	"gatewayd/internal/memlimit"
)

// Validate reports the faults that field tags cannot express.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if _, err := memlimit.Parse(c.MemoryLimit); err != nil && !strings.EqualFold(c.MemoryLimit, memlimit.Auto) {
		fault("memory_limit", fmt.Sprintf("%q %v", c.MemoryLimit, err), "write auto, or a size with its unit, like 1GiB or 512MiB")
	}
}

// ReleaseMemory empties the caches that only make turns quicker under load.
func (g *Gateway) ReleaseMemory() { g.runner.ReleaseMemory() }

// Memory returns the daemon's budget for memory.
func (g *Gateway) Memory() *memlimit.Budget { return g.options.Memory }
