//go:build unix

package main

import (
	"errors"
	"net"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.uber.org/zap"
)

func TestWatchdogIsFedOnlyWhileThereIsProgress(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n")
	socket, err := net.ListenPacket("unixgram", path)
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	t.Setenv("NOTIFY_SOCKET", path)
	t.Setenv("WATCHDOG_USEC", "4000")
	t.Setenv("WATCHDOG_PID", "")

	n := notifier{zap.NewNop()}
	health := make(chan error)
	stop := n.feedWatchdog(t.Context(), func() error {
		if err, open := <-health; open {
			return err
		}
		return errors.New("the test is over")
	})
	stuck := errors.New("stuck")
	for _, err := range []error{nil, stuck, stuck, stuck, nil} {
		health <- err
	}
	close(health)
	stop()
	n.send("END")

	var received []string
	_ = socket.SetReadDeadline(time.Now().Add(time.Minute))
	for !slices.Contains(received, "END") {
		buffer := make([]byte, 256)
		size, _, err := socket.ReadFrom(buffer)
		if err != nil {
			t.Fatal(err)
		}
		received = append(received, string(buffer[:size]))
	}
	if want := []string{"WATCHDOG=1", "WATCHDOG=1", "END"}; !slices.Equal(received, want) {
		t.Errorf("systemd received %q, want %q", received, want)
	}
}
