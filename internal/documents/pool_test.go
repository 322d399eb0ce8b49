package documents

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"testing"
	"time"

	"gatewayd/internal/memlimit"
)

func addTestDecoders() {
	decoders["hang"] = func(*io.SectionReader) ([]byte, error) { select {} }
	decoders["panic"] = func(*io.SectionReader) ([]byte, error) { panic("a bug") }
	decoders["flood"] = func(*io.SectionReader) ([]byte, error) { return make([]byte, 1<<20), nil }
	decoders["allocate"] = func(*io.SectionReader) ([]byte, error) { return bytes.Repeat([]byte{1}, 256<<20)[:1], nil }
	// open reports whether it could read the file that its input names, and make a socket.
	decoders["open"] = func(input *io.SectionReader) ([]byte, error) {
		name, err := io.ReadAll(input)
		_, fileErr := os.ReadFile(string(name))
		_, socketErr := net.ListenPacket("udp", "127.0.0.1:0")
		return fmt.Appendf(nil, "file %t, socket %t", fileErr == nil, socketErr == nil), err
	}
}

func testJob(t *testing.T, decoder, input string) job {
	return job{decoder: decoder, input: fileWith(t, []byte(input)), memory: 16 << 20, timeout: time.Minute, maxOutput: 100}
}

func TestAChildThatFailsCostsOneFile(t *testing.T) {
	budget := memlimit.New(1 << 30)
	pool := NewPool(budget)
	for _, decoder := range []string{"hang", "panic", "flood"} {
		j := testJob(t, decoder, "")
		if decoder == "hang" {
			j.timeout = 50 * time.Millisecond
		}
		if _, err := pool.runChild(t.Context(), j); !errors.Is(err, ErrTooCostly) {
			t.Errorf("%s: got %v", decoder, err)
		}
	}
	if used, _ := budget.Work.Usage(); used != 0 {
		t.Errorf("%d bytes are still reserved", used)
	}
}

func TestAChildEndsWithItsContext(t *testing.T) {
	stopped := errors.New("stopped")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, stopped)
	defer cancel()
	if _, err := NewPool(memlimit.Unlimited()).runChild(ctx, testJob(t, "hang", "")); !errors.Is(err, stopped) {
		t.Errorf("got %v, which would be stored as a verdict on the file", err)
	}
}

func TestAChildHasNoFilesAndNoNetwork(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux confines a child")
	}
	output, err := testJob(t, "open", fileWith(t, []byte("private")).Name()).run(t.Context())
	if want := "file false, socket false"; string(output) != want || err != nil {
		t.Errorf("got %q, %v", output, err)
	}
}
