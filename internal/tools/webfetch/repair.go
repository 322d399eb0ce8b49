package webfetch

import (
	"encoding/json"
	"regexp"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/repair"
)

// withoutScheme matches an address that begins with a domain name and has no port.
var withoutScheme = regexp.MustCompile(`^(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}(?:[/?#]|$)`)

type fetchTool struct{ tools.Tool }

// Repair implements [tools.Repairer]. An address without a scheme is fetched by HTTPS.
func (fetchTool) Repair(_ tools.Scope, written json.RawMessage) json.RawMessage {
	var args arguments
	if err := json.Unmarshal(written, &args); err != nil || !withoutScheme.MatchString(args.URL) {
		return written
	}
	return repair.WithString(written, "url", "https://"+args.URL)
}
