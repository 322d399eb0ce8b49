//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// A crashingLog calls crash, in a goroutine of its own, when the daemon logs that it has started.
type crashingLog struct{ crash func() }

func (l crashingLog) Write(line []byte) (int, error) {
	if strings.Contains(string(line), `"started"`) {
		go l.crash()
	}
	return os.Stderr.Write(line)
}

func TestACrashEndsTheDaemonBySignalWithoutACoreDump(t *testing.T) {
	crashes := map[string]func(){
		"panic: planted": func() { panic("planted") },
		"fatal error: sync: unlock of unlocked mutex": func() { new(sync.Mutex).Unlock() },
	}
	if crash, isChild := crashes[os.Getenv("PLANTED_CRASH")]; isChild {
		// The child starts with the most generous limit on core dumps that it may have.
		var limit syscall.Rlimit
		if err := syscall.Getrlimit(syscall.RLIMIT_CORE, &limit); err != nil {
			t.Fatal(err)
		}
		limit.Cur = limit.Max
		if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &limit); err != nil {
			t.Fatal(err)
		}
		os.Exit(run(t.Context(), []string{"serve"}, io.Discard, crashingLog{crash}))
	}

	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for message := range crashes {
		chdirToConfig(t, "models: {main: {base_url: 'http://127.0.0.1:1', name: chat}}\nhttp: {listen: '127.0.0.1:0'}")
		child := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", "-test.timeout=2m")
		child.Env = append(os.Environ(), "PLANTED_CRASH="+message, "GOTRACEBACK=")
		output, err := child.CombinedOutput()
		if child.ProcessState == nil {
			t.Fatal(err)
		}
		status := child.ProcessState.Sys().(syscall.WaitStatus)
		if status.Signal() != syscall.SIGABRT || status.CoreDump() || !strings.Contains(string(output), message) {
			t.Errorf("after %q the daemon ended with %v, want SIGABRT and no core dump:\n%.2000s", message, err, output)
		}
	}
}
