package mcp

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"gatewayd/internal/tools"
)

func TestTheOperatorDeclaresPollersAndSenders(t *testing.T) {
	server := newSDKServer(nil)
	for _, name := range []string{"status", "post", "page"} {
		add(server, name, func(context.Context, string) string { return "ok" })
	}
	b := newFixture(t, Config{URL: listen(t, handler(t, server)).URL, Pollers: []string{"status", "typo"},
		Senders: []string{"post:to", "page"}}, fastTiming())
	for name, want := range map[string]tools.Traits{"echo": {}, "status": {Poller: true}, "post": {Sends: true}, "page": {Sends: true}} {
		if got := b.find(name).Spec().Traits; got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
	sameTarget := func(tool, first, second string) bool {
		target := b.find(tool).Spec().Target
		return target(json.RawMessage(first)) == target(json.RawMessage(second))
	}
	if !sameTarget("post", `{"to":"a","text":"1"}`, `{"text":"2", "to": "\u0061"}`) || sameTarget("post", `{"to":"a"}`, `{"to":"b"}`) ||
		!sameTarget("page", `{"to":"a"}`, `{"to":"b"}`) {
		t.Error("a target is not the value of its argument alone")
	}
	if warnings := b.hub.Status()[0].Warnings; len(warnings) != 1 || !strings.Contains(warnings[0], `"typo" is listed under pollers`) {
		t.Errorf("warnings: %q", warnings)
	}
}
