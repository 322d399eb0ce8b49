package main

import (
	"time"

	"gatewayd/internal/config"
)

// useTimeZone makes the configured zone the process's local one, as the variable TZ would. Every time that people
// are shown, and the day of a budget, follows it. It must run before any other goroutine reads the clock.
func useTimeZone(cfg *config.Config) {
	if location := cfg.Location(); location != nil {
		time.Local = location
	}
}
