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

// keepAlive is how often a stream shows that it lives, as while a tool runs. Proxies cut one that is silent for a minute.
const keepAlive = 15 * time.Second

// stream sends the latest text whenever the client has taken the last, so a slow one never holds up the turn.
func (s *Service) stream(w http.ResponseWriter, r *http.Request, visit turns.StatelessTurn, head completion, withUsage bool) {
	var latest atomic.Pointer[string]
	wrote := make(chan struct{}, 1)
	visit.Writing = func(text string) {
		latest.Store(&text)
		select {
		case wrote <- struct{}{}:
		default:
		}
	}
	out := &chunks{w: w, head: head}
	ctx, cancel := context.WithCancel(r.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		defer cancel() // a client that takes no more has gone
		ticker := time.NewTicker(keepAlive)
		defer ticker.Stop()
		for out.flush() {
			select {
			case <-ctx.Done():
				return
			case <-wrote:
				out.catchUp(*latest.Load())
			case <-ticker.C:
				out.begun().Line(": working\n")
			}
		}
	})
	farewell, refusal := s.visit(ctx, visit)
	cancel()
	writer.Wait()

	switch {
	case refusal == nil:
		out.finish(farewell, withUsage)
	case out.stream == nil:
		refusal.ServeHTTP(w, r)
	default:
		out.stream.Send("", 0, refusal)
	}
}

// chunks writes one streamed completion. It begins only when it must, so that an early failure has its own status.
type chunks struct {
	w      http.ResponseWriter
	head   completion
	stream *rest.Stream
	sent   string // the text as the agent last had it
}

func (c *chunks) begun() *rest.Stream {
	if c.stream == nil {
		c.stream, c.head.Object = rest.NewStream(c.w), "chat.completion.chunk"
		c.send(choice{Delta: &content{Role: "assistant"}})
	}
	return c.stream
}

func (c *chunks) send(choices ...choice) {
	stream := c.begun()
	c.head.Choices = append([]choice{}, choices...)
	stream.Send("", 0, c.head)
}

func (c *chunks) flush() bool { return c.stream == nil || c.stream.Flush() == nil }

func (c *chunks) catchUp(text string) {
	if more := continuation(c.sent, text); more != "" {
		c.send(choice{Delta: &content{Content: more}})
		c.sent = text
	}
}

func (c *chunks) finish(f turns.StatelessResult, withUsage bool) {
	c.catchUp(f.Written)
	c.send(choice{Delta: &content{}, FinishReason: finishReason(f)})
	if withUsage {
		c.head.Usage = usageOf(f)
		c.send()
	}
	c.stream.Line("data: [DONE]\n")
}

// continuation is what to send a client that has sent, for it to have text. The protocol takes
// nothing back, so when a model starts over, the client gets it again from the paragraph that differs.
func continuation(sent, text string) string {
	if more, grew := strings.CutPrefix(text, sent); grew {
		return more
	}
	same := 0
	for same < len(text) && text[same] == sent[same] {
		same++
	}
	if same == len(text) { // it may yet say the same again
		return ""
	}
	if paragraph := strings.LastIndex(text[:same], "\n\n"); paragraph >= 0 {
		return text[paragraph:]
	}
	return "\n\n" + text
}
