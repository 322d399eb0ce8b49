package tracing

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"go.uber.org/zap"

	"gatewayd/internal/transcript"
	"gatewayd/test/collector"
)

func TestTracingThatIsOffAllocatesNothing(t *testing.T) {
	var off *Tracer
	ctx := t.Context()
	allocations := testing.AllocsPerRun(10, func() {
		received := off.StartReceive(ctx, "main", "feishu", "om_1")
		off.StartHook(ctx, "main", "alerts").End()
		StartModeration(off.StartPrepare(ctx, "", "main").Within(ctx), "in").End()
		turn := off.StartTurn(received.Within(ctx), Turn{Parent: Current(ctx).AsParent()})
		request := StartModelRequest(turn.Within(ctx), ModelRequest{Model: "small"})
		request.SetPrompt("system", nil)
		request.SetAnswer(transcript.Assistant{}, 0, false)
		StartTool(ctx, transcript.Call{Name: "shell"}).SetToolResult("done")
		off.StartSend(ctx, turn.AsParent(), "main", 1).End()
	})
	if allocations != 0 {
		t.Errorf("it made %v allocations", allocations)
	}
}

func TestContentOfALongPromptIsItsLatestMessages(t *testing.T) {
	c := collector.Start(t)
	settings := Resolve(Config{Endpoint: c.URL, Content: true}, func(string) string { return "" })
	tracer, err := Start(t.Context(), Options{Settings: settings, Redact: strings.Clone, Log: zap.NewNop()})
	if err != nil {
		t.Fatal(err)
	}
	var prompt []transcript.Message
	for i := range 100 {
		prompt = append(prompt, transcript.Message{Role: transcript.RoleUser, Text: fmt.Sprint(i, strings.Repeat("长", maxText))})
	}
	ctx := tracer.StartTurn(t.Context(), Turn{}).Within(t.Context())
	request := StartModelRequest(ctx, ModelRequest{Operation: "chat"})
	request.SetPrompt("", prompt)
	request.End()
	tool := StartTool(ctx, transcript.Call{Name: "shell"})
	tool.SetToolResult("not \xff UTF-8")
	tool.End()
	if err := tracer.Stop(t.Context()); err != nil {
		t.Fatal(err)
	}

	spans := c.Spans("")
	if len(spans) != 2 || !utf8.ValidString(spans[1].Attributes["gen_ai.tool.call.result"]) {
		t.Fatalf("got the spans %.500v", spans)
	}
	var messages []message
	recorded := spans[0].Attributes["gen_ai.input.messages"]
	if err := json.Unmarshal([]byte(recorded), &messages); err != nil {
		t.Fatal(err)
	}
	if last := messages[len(messages)-1].Parts[0].Content; len(recorded) > maxPrompt || !strings.HasPrefix(last, "99长") {
		t.Errorf("recorded %d bytes, ending with the message %.20q", len(recorded), last)
	}
}
