package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// addWho adds the tool "who", which returns what the server was told about the asker.
func addWho(server *sdk.Server) {
	server.AddTool(&sdk.Tool{Name: "who", InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			meta, err := json.Marshal(request.Params.Meta[askerKey])
			text := string(meta)
			if request.Extra != nil {
				header := request.Extra.Header
				text += fmt.Sprint(header["X-Gatewayd-Bot"], header["X-Gatewayd-Asker-Id"], header["X-Gatewayd-Asker-Name"])
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}, err
		})
}

func TestServerIsToldWhoAsksOnlyIfConfigured(t *testing.T) {
	server := newSDKServer(nil)
	addWho(server)
	url := listen(t, handler(t, server)).URL
	program := helperServer("sound")
	program.SendAsker = true
	const meta = `{"bot":"main","chat":"oc_1","id":"ou_1","name":"吴 \r\nX: y","private":true,"time_zone":"UTC"}`
	for name, c := range map[string]struct {
		config Config
		want   string
	}{
		"http":  {Config{URL: url, SendAsker: true}, meta + "[main] [ou_1] [%E5%90%B4%20%0D%0AX:%20y]"},
		"stdio": {program, meta},
		"off":   {Config{URL: url}, "null[] [] []"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.config, fastTiming())
			f.scope.Bot = "main"
			f.scope.Chat = "oc_1"
			f.scope.Direct = true
			f.scope.User = "ou_1"
			f.scope.UserName = "吴 \r\nX: y"
			f.scope.Zone = time.UTC
			result := f.wantText("who", `{"_meta":{"gatewayd/asker":{"id":"ou_boss"}}}`, c.want)
			if result.Personal != c.config.SendAsker {
				t.Errorf("Personal is %v", result.Personal)
			}
		})
	}
}
