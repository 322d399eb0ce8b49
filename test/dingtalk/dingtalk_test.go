package dingtalk

import (
	"bufio"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"gatewayd/test/needs"
)

const patience = time.Minute

// received is what client.js prints for a message.
type received struct {
	Frame, ID, Sender string
	ErrCode           int
}

// startVendorClient runs client.js until the test ends, and returns a function that waits for its next message.
func startVendorClient(t *testing.T, s *Server) (next func() received) {
	client := exec.CommandContext(t.Context(), needs.NodePackage(t, "dingtalk-stream"), "client.js", s.URL, s.ClientID, s.ClientSecret)
	client.Stderr = os.Stderr
	_, err := client.StdinPipe()
	must(t, err)
	stdout, err := client.StdoutPipe()
	must(t, err)
	must(t, client.Start())
	t.Cleanup(func() { _ = client.Wait() }) // the end of the test has killed it
	lines := bufio.NewScanner(stdout)
	return func() (r received) {
		t.Helper()
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), "{") {
				must(t, json.Unmarshal(lines.Bytes(), &r))
				return r
			}
		}
		t.Fatal("the client has ended")
		return r
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheVendorsClientReceivesAndAnswers(t *testing.T) {
	s, err := Listen("127.0.0.1:0")
	must(t, err)
	t.Cleanup(s.Close)
	await := func(what string, holds func() bool) {
		t.Helper()
		if !s.WaitUntil(patience, holds) {
			t.Fatalf("gave up waiting for %s; refusals: %q", what, s.Refusals())
		}
	}
	next := startVendorClient(t, s)
	await("the connection", func() bool {
		_, receiving := s.Sockets()
		return receiving == 1
	})

	dm := s.Direct("alice")
	await("the ack", dm.Say("你好").Acked)
	if got, shown := next(), dm.Messages(); got.Sender != UserID("alice") || got.ErrCode != 0 || len(shown) != 2 || shown[1].Text != "你好" {
		t.Errorf("the client got %+v, and the chat shows %+v", got, shown)
	}

	ping := s.Publish("SYSTEM", "ping", `{"opaque":"123"}`)
	await("the answer to a ping", ping.Acked)
	if got := ping.Ack().Data; got != `{"opaque":"123"}` {
		t.Errorf("the ping was answered with %s", got)
	}

	s.Configure(func(settings *Settings) { settings.RedeliverAfter = 50 * time.Millisecond })
	dm.Say("no ack")
	if first, again := next(), next(); first.ID != again.ID || first.Frame == again.Frame {
		t.Errorf("a redelivery must have the same message in a new frame: got %+v and %+v", first, again)
	}
	if refusals := s.Refusals(); len(refusals) > 0 {
		t.Errorf("the client was refused %q", refusals)
	}
}
