package main

import (
	"gatewayd/internal/gateway"
	"gatewayd/internal/memlimit"
)

// newBudget returns the budget for gateway.memory_limit.
func newBudget(settings gateway.Config) *memlimit.Budget {
	limit, err := memlimit.Parse(settings.MemoryLimit)
	if err != nil { // the only other valid setting is auto
		limit = memlimit.Detect()
	}
	return memlimit.New(limit)
}
