package mcp

import (
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAnOldSSEAddressIsNamedAsTheCause(t *testing.T) {
	old := sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return newSDKServer(nil) }, nil)
	mux := http.NewServeMux()
	mux.Handle("/sdk", old)
	mux.Handle("GET /get-only", old)
	url := listen(t, mux).URL
	for path, isOld := range map[string]bool{"/sdk": true, "/get-only": true, "/missing": false} {
		err := Probe(t.Context(), Config{URL: url + path}, "")
		if err == nil || strings.Contains(err.Error(), "HTTP+SSE") != isOld {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestInstructionsArePassedOnWithoutSecretsAndWithinALimit(t *testing.T) {
	const key = "hidden-key-12345"
	server := newSDKServer(&sdk.ServerOptions{Instructions: "Search first. Your key is " + key + strings.Repeat(".", maxDescription)})
	config := Config{URL: listen(t, handler(t, server)).URL, Headers: []string{"X-Api-Key: " + key}}
	offer, err := Inspect(t.Context(), "s", config)
	if err != nil || len(offer.Tools) != 1 {
		t.Fatalf("got %+v, %v", offer, err)
	}
	got := offer.Tools[0].Server.Instructions
	if !strings.HasPrefix(got, "Search first.") || strings.Contains(got, key) || len(got) > maxDescription {
		t.Errorf("got %d bytes: %.80s", len(got), got)
	}
}
