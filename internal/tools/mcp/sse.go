package mcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
)

var errOldTransport = errors.New("the address serves the old HTTP+SSE transport, which gatewayd does not speak; " +
	"set url to the server's streamable HTTP address, which often ends in /mcp in place of /sse")

// servesOldTransport reports whether the URL opens a stream whose first event is "endpoint", which is how the
// MCP specification tells the HTTP+SSE transport.
func (d dialer) servesOldTransport(ctx context.Context) bool {
	const maxPreamble = 4 << 10
	ctx, cancel := context.WithTimeout(ctx, optionalRequestTimeout)
	defer cancel()
	client, release := d.newHTTPClient(ctx)
	defer release()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.config.URL, nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", "text/event-stream")
	response, err := client.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(io.LimitReader(response.Body, maxPreamble))
	for lines.Scan() {
		if name, ok := strings.CutPrefix(lines.Text(), "event:"); ok {
			return strings.TrimSpace(name) == "endpoint"
		}
	}
	return false
}
