package scenarios

import (
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"gatewayd/test/rig"
)

func TestSystemdIsToldOfEachState(t *testing.T) {
	s := prepare(t, rig.Options{Config: rig.Config{"gateway.drain_timeout": "90s"}})
	path := filepath.Join(filepath.Dir(s.ConfigFile), "notify")
	socket, err := net.ListenPacket("unixgram", path)
	s.must(err)
	defer socket.Close()
	hear := func(want string) {
		t.Helper()
		s.must(socket.SetReadDeadline(time.Now().Add(patience)))
		for buffer := make([]byte, 1024); ; {
			size, _, err := socket.ReadFrom(buffer)
			s.must(err)
			heard := string(buffer[:size])
			if strings.HasPrefix(heard, want) {
				return
			}
			if heard != "WATCHDOG=1" {
				t.Fatalf("systemd heard %q, want %q", heard, want)
			}
		}
	}
	s.Env["NOTIFY_SOCKET"], s.Env["WATCHDOG_USEC"] = path, "1000000"
	s.must(s.Launch())
	hear("READY=1")
	resp, err := s.Get("/healthz")
	s.must(err)
	if resp.Status != http.StatusOK {
		t.Errorf("once ready, /healthz answers %d", resp.Status)
	}
	hear("WATCHDOG=1")
	s.must(s.Signal(syscall.SIGHUP))
	hear("RELOADING=1")
	hear("READY=1")
	s.must(s.Signal(syscall.SIGTERM))
	hear("STOPPING=1\nSTATUS=Letting turns finish\nEXTEND_TIMEOUT_USEC=120000000")
	s.awaitExit(0)
}

// The unit restarts the daemon after every end but exit status 2.
func TestOnlyAFaultyConfigurationExitsWithTheStatusThatPreventsARestart(t *testing.T) {
	const endedBySignal = -1
	s := prepare(t, rig.Options{})
	// The watchdog sends SIGABRT. The Go runtime takes the other two for fatal errors.
	for _, signal := range []syscall.Signal{syscall.SIGABRT, syscall.SIGSEGV, syscall.SIGQUIT} {
		s.must(s.Start())
		s.must(s.Signal(signal))
		s.awaitExit(endedBySignal)
	}

	s.Env["GATEWAYD_LOG_LEVEL"] = "loud"
	s.must(s.Launch())
	s.awaitExit(2)
}
