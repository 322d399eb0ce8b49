package completions

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/server/rest"
)

// keepAlive is how often an idle stream sends a comment, as while a tool runs. Proxies close a stream that is silent for a minute.
const keepAlive = 15 * time.Second

// stream sends the latest text whenever the client has taken the last, so a slow one never holds up the turn.
func (s *Service) stream(w http.ResponseWriter, r *http.Request, turn turns.StatelessTurn, head completion, withUsage bool) {
	var latest atomic.Pointer[string]
	wrote := make(chan struct{}, 1)
	turn.OnText = func(text string) {
		latest.Store(&text)
		select {
		case wrote <- struct{}{}:
		default:
		}
	}
	out := &chunkWriter{w: w, head: head}
	ctx, cancel := context.WithCancel(r.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		defer cancel() // a failed write means that the client has gone
		ticker := time.NewTicker(keepAlive)
		defer ticker.Stop()
		for out.flush() {
			select {
			case <-ctx.Done():
				return
			case <-wrote:
				out.sendNewText(*latest.Load())
			case <-ticker.C:
				out.open().Line(": working\n")
			}
		}
	})
	result, refusal := s.run(ctx, turn)
	cancel()
	writer.Wait()

	switch {
	case refusal == nil:
		out.finish(result, withUsage)
	case out.stream == nil:
		refusal.ServeHTTP(w, r)
	default:
		out.stream.Send("", 0, refusal)
	}
}

// chunkWriter writes one streamed completion. It sends the response header as late as possible,
// so that an early failure can still have its own HTTP status.
type chunkWriter struct {
	w      http.ResponseWriter
	head   completion
	stream *rest.Stream
	sent   string // the text as the agent last had it
}

func (c *chunkWriter) open() *rest.Stream {
	if c.stream == nil {
		c.stream = rest.NewStream(c.w)
		c.head.Object = "chat.completion.chunk"
		c.send(choice{Delta: &content{Role: "assistant"}})
	}
	return c.stream
}

func (c *chunkWriter) send(choices ...choice) {
	stream := c.open()
	c.head.Choices = append([]choice{}, choices...)
	stream.Send("", 0, c.head)
}

func (c *chunkWriter) flush() bool { return c.stream == nil || c.stream.Flush() == nil }

func (c *chunkWriter) sendNewText(text string) {
	if more := continuation(c.sent, text); more != "" {
		c.send(choice{Delta: &content{Content: more}})
		c.sent = text
	}
}

func (c *chunkWriter) finish(result turns.StatelessResult, withUsage bool) {
	c.sendNewText(result.Written)
	c.send(choice{Delta: &content{}, FinishReason: finishReason(result)})
	if withUsage {
		c.head.Usage = usageOf(result)
		c.send()
	}
	c.stream.Line("data: [DONE]\n")
}

// continuation returns what to add to sent so that the client has text. The protocol cannot retract
// text, so when a model starts over, the client gets the text again from the first paragraph that differs.
func continuation(sent, text string) string {
	if more, grew := strings.CutPrefix(text, sent); grew {
		return more
	}
	same := 0
	for same < len(text) && text[same] == sent[same] {
		same++
	}
	if same == len(text) { // the new text is a prefix of the old, and may still catch up
		return ""
	}
	if paragraph := strings.LastIndex(text[:same], "\n\n"); paragraph >= 0 {
		return text[paragraph:]
	}
	return "\n\n" + text
}
