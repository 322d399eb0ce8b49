package wecom

import (
	"bufio"
	"bytes"
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatewayd/test/needs"
)

func TestTheVendorsClientWorksWithTheEmulator(t *testing.T) {
	node := needs.NodePackage(t, "@wecom/aibot-node-sdk")
	server, err := Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	client := exec.CommandContext(ctx, node, "client.js", strings.Replace(server.URL, "http", "ws", 1), server.BotID, server.Secret)
	client.Env = []string{} // no proxy
	var stderr bytes.Buffer
	client.Stderr = &stderr
	wanted, err := client.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}

	dm := server.Direct("alice")
	picture := File{Type: "image", Name: "图 (1).png", Data: bytes.Repeat([]byte{0, 1, 255}, 200_000)}
	for events := bufio.NewScanner(wanted); events.Scan(); {
		switch events.Text() {
		case "event.enter_chat":
			dm.Enter()
		case "message.mixed":
			dm.Post(Draft{Text: "look", File: &picture, Quote: &Draft{Text: "quoted"}})
		case "event.template_card_event":
			shown := dm.Messages()
			if err := dm.Click("alice", shown[len(shown)-1].ID, "Yes"); err != nil {
				t.Error(err)
			}
		}
	}
	if err := client.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &stderr)
	}

	var got []string
	for _, m := range dm.Messages() {
		switch {
		case m.Card != nil:
			got = append(got, m.Card.Title.Text)
		case m.FromBot && m.File != nil && bytes.Equal(m.File.Data, picture.Data):
			got = append(got, m.File.Name)
		case !m.Unfinished:
			got = append(got, m.Text)
		}
	}
	if diff := cmp.Diff([]string{"welcome", "look", "whole", picture.Name, "Done", "pushed"}, got); diff != "" {
		t.Errorf("the chat (-want +got):\n%s", diff)
	}
}
