package mcp

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"go.uber.org/zap"
)

const (
	maxLogLine = 64 << 10
	maxTail    = 2 << 10
)

// output sorts what a child writes into messages, for the SDK, and everything else, for the log.
// Some servers print banners to stdout, and the SDK would end the session at the first such line.
type output struct {
	stdout, stderr lineWriter
	messages       *io.PipeReader
	sink           *io.PipeWriter
	dialer         dialer

	mu   sync.Mutex
	tail string
}

func newOutput(d dialer) *output {
	o := &output{dialer: d}
	o.messages, o.sink = io.Pipe()
	o.stdout = lineWriter{limit: maxMessage, each: o.forward, tooLong: func() { o.sink.CloseWithError(errTooLarge) }}
	o.stderr = lineWriter{limit: maxLogLine, each: o.logLine, tooLong: func() { o.logLine([]byte("[a very long line]")) }}
	return o
}

func (o *output) forward(line []byte) {
	if _, err := jsonrpc.DecodeMessage(line); err != nil {
		o.logLine(line)
		return
	}
	_, _ = o.sink.Write(append(line, '\n')) // fails only once nobody is listening
}

func (o *output) logLine(line []byte) {
	text := truncate(o.dialer.config.redact(string(line)), maxTail)
	o.dialer.log.Debug("MCP server output", zap.String("line", text))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tail += "\n" + text
	o.tail = o.tail[max(0, len(o.tail)-maxTail):]
}

func (o *output) recentOutput() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(o.tail, ""))
}

// finish is called when the child can write no more. The SDK's next read then fails with cause.
func (o *output) finish(cause error) {
	o.stdout.flush()
	o.stderr.flush()
	o.sink.CloseWithError(cause)
}

// lineWriter calls each with every line that is not blank, trimmed. It drops a line over the limit entirely,
// because cutting it could leave part of a secret that redaction would not recognise.
type lineWriter struct {
	limit   int
	each    func(line []byte)
	tooLong func()

	pending  []byte
	dropping bool
}

func (l *lineWriter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		switch {
		case l.dropping:
		case len(l.pending)+len(part) > l.limit:
			l.pending = nil
			l.dropping = true
			l.tooLong()
		default:
			l.pending = append(l.pending, part...)
		}
		if part[len(part)-1] == '\n' {
			l.flush()
		}
	}
	return len(p), nil
}

func (l *lineWriter) flush() {
	if line := bytes.TrimSpace(l.pending); len(line) > 0 {
		l.each(line)
	}
	l.pending = nil
	l.dropping = false
}
