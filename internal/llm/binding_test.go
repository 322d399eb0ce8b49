package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
	"gatewayd/test/model"
)

func thinking(r *model.Request) model.Reply {
	return model.Reply{Text: "ok", Reasoning: fmt.Sprint("thought ", r.Number)}
}

// exchange sends req, and extends it with the answer and another question.
func exchange(t *testing.T, client *llm.Client, req *llm.Request) {
	t.Helper()
	req.Messages = append(req.Messages, said(complete(t, client, *req)), user("more"))
}

func TestThinkingIsNotSentAfterItsPromptChanges(t *testing.T) {
	for name, change := range map[string]func(*llm.Request){
		"system":      func(r *llm.Request) { r.System = "Be thorough." },
		"new tool":    func(r *llm.Request) { r.Tools = append(r.Tools, llm.Tool{Name: "g"}) },
		"description": func(r *llm.Request) { r.Tools = []llm.Tool{{Name: "f", Description: "New."}} },
		"schema":      func(r *llm.Request) { r.Tools = []llm.Tool{{Name: "f", Schema: []byte(`{"type":"object"}`)}} },
		"message":     func(r *llm.Request) { r.Messages[0].Text = "edited" },
	} {
		t.Run(name, func(t *testing.T) {
			client, server := strict(t, llm.Config{API: "anthropic"}, thinking)
			req := ask("hi")
			req.Tools = []llm.Tool{{Name: "f"}}
			original := req
			exchange(t, client, &req)
			exchange(t, client, &req)
			change(&req)
			exchange(t, client, &req)
			exchange(t, client, &req)
			if got := last(server); got.Number != 4 || holds("thought 2")(&got) || lacks("thought 3")(&got) {
				t.Fatalf("request %d was %s", got.Number, got.Body)
			}

			req.System, req.Tools = original.System, original.Tools
			exchange(t, client, &req)
			exchange(t, client, &req)
			if got := last(server); got.Number != 6 || lacks("thought 5")(&got) {
				t.Errorf("after changing back, request %d was %s", got.Number, got.Body)
			}
		})
	}
}

func TestThinkingStoredWithoutADigestIsRefusedOnlyOnce(t *testing.T) {
	client, server := strict(t, llm.Config{API: "anthropic"}, thinking)
	req := ask("hi")
	exchange(t, client, &req)
	stored := &req.Messages[1].Reasoning
	*stored = transcript.Reasoning{Text: stored.Text, Opaque: stored.Opaque}
	exchange(t, client, &req)
	if got := last(server); lacks("thought 1")(&got) {
		t.Errorf("with the same prompt, sent %s", got.Body)
	}
	req.System = "Be thorough."
	for range 3 {
		exchange(t, client, &req)
	}
	if got := last(server); got.Number != 6 || strings.Count(string(got.Body), "thought ") != 2 {
		t.Errorf("request %d was %s", got.Number, got.Body)
	}
}
