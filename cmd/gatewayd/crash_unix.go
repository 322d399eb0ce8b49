//go:build unix

package main

import (
	"fmt"
	"os"
	"runtime/debug"
	"syscall"
)

// abortOnCrash makes a panic, a fatal runtime error or the watchdog's SIGABRT end the process by
// that signal, after the stack traces. Go would otherwise exit with status 2, which stands for a
// faulty configuration and which systemd is told not to restart.
//
// A core dump would hold every secret, so there is none unless the operator sets GOTRACEBACK=crash.
func abortOnCrash() error {
	debug.SetTraceback("crash")
	if os.Getenv("GOTRACEBACK") == "crash" {
		return nil
	}
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_CORE, &limit); err != nil {
		return fmt.Errorf("read the limit on core dumps: %w", err)
	}
	limit.Cur = 0
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &limit); err != nil {
		return fmt.Errorf("lower the limit on core dumps: %w", err)
	}
	return nil
}
