package server

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/server/rest"
)

// pipes is a listener with no network, so that its deadlines pass in fake time.
type pipes chan net.Conn

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return &net.TCPAddr{} }

// converse serves handler, sends it the start of a request, and returns the client's end.
func converse(t *testing.T, handler http.HandlerFunc, request string) net.Conn {
	listener := make(pipes)
	s := Serve(listener, handler, zap.NewNop())
	client, served := net.Pipe()
	t.Cleanup(func() {
		client.Close()
		s.Shutdown(t.Context())
	})
	listener <- served
	fmt.Fprint(client, request)
	return client
}

func TestABodyThatNeverArrivesIsRefusedWithAReason(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := converse(t, func(w http.ResponseWriter, r *http.Request) { rest.Read(w, r, 100, new(any)).ServeHTTP(w, r) },
			"POST / HTTP/1.1\r\nHost: a\r\nContent-Type: application/json\r\nContent-Length: 50\r\n\r\n{")
		response, err := http.ReadResponse(bufio.NewReader(client), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != http.StatusRequestTimeout || !strings.Contains(string(body), `"request_timeout"`) {
			t.Errorf("got %s %s", response.Status, body)
		}
	})
}

func TestAStreamLastsAsLongAsItIsRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan time.Time, 1)
		client := converse(t, func(w http.ResponseWriter, r *http.Request) {
			for stream := rest.NewStream(w); stream.Flush() == nil && r.Context().Err() == nil; time.Sleep(time.Second) {
				stream.Send("tick", 0, "two\nlines")
			}
			ended <- time.Now()
		}, "GET / HTTP/1.1\r\nHost: a\r\n\r\n")
		lines := bufio.NewScanner(client)
		for events := 0; events < 600; {
			if !lines.Scan() {
				t.Fatalf("the stream ended after %d events", events)
			} else if lines.Text() == `data: "two\nlines"` {
				events++
			}
		}
		if stalled := time.Now(); (<-ended).Sub(stalled) > time.Minute {
			t.Error("a client that stopped reading was kept for over a minute")
		}
	})
}

func TestATokenIsMadeOnceAndKeptPrivate(t *testing.T) {
	dir := t.TempDir()
	first, err := Token(Config{}, dir)
	if second, _ := Token(Config{}, dir); err != nil || len(first) < 20 || second != first {
		t.Fatalf("got %q, then %q: %v", first, second, err)
	}
	path := filepath.Join(dir, TokenFile)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v: %v", info, err)
	}
	if err := os.WriteFile(path, []byte("\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if token, err := Token(Config{}, dir); err == nil {
		t.Errorf("an empty file gave the token %q", token)
	}
}

func TestALoginLinkKeepsTheTokenInItsFragment(t *testing.T) {
	if got, want := LoginLink(Config{}, "[::]:8080", "a b&c"), "http://127.0.0.1:8080/#token=a%20b%26c"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
