package llm_test

import (
	"encoding/json"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
	"gatewayd/test/tinymodel"
)

// againstLlama runs test for each protocol, against a llama-server whose model says pieces.
func againstLlama(t *testing.T, pieces []string, test func(*testing.T, *llm.Client)) {
	url := tinymodel.Serve(t, pieces...)
	for _, api := range apis {
		t.Run(api, func(t *testing.T) { test(t, connect(t, llm.Config{API: api, BaseURL: url, Name: "tiny"})) })
	}
}

func TestLlamaText(t *testing.T) {
	againstLlama(t, []string{"Hello", " from", " 北京."}, func(t *testing.T, client *llm.Client) {
		var previews []string
		req := ask("hi")
		req.OnText = func(soFar string) { previews = append(previews, soFar) }
		answer, err := client.Complete(t.Context(), req)
		if err != nil || answer.Text != "Hello from 北京." || len(previews) != 3 {
			t.Errorf("got %+v, %v after the previews %q", answer, err, previews)
		}
		if u := answer.Usage; u.Input < 20 || u.Output != 4 || u.Estimated {
			t.Errorf("usage is %+v", u)
		}
		if _, err := client.Complete(t.Context(), ask(strings.Repeat("x", tinymodel.ContextWindow))); llm.KindOf(err) != llm.Overflow {
			t.Errorf("a prompt beyond the window gave %v", err)
		}
	})
}

func TestLlamaToolCall(t *testing.T) {
	pieces := []string{"<tool_call>\n{\"name\": \"get_time\", ", `"arguments": {"tz": `, "\"UTC\"}}\n</tool_call>"}
	againstLlama(t, pieces, func(t *testing.T, client *llm.Client) {
		req := ask("What time is it?")
		req.Tools = []llm.Tool{{
			Name: "get_time", Description: "Tells the time.",
			Schema: json.RawMessage(`{"type":"object","properties":{"tz":{"type":"string"}}}`),
		}}
		for range 2 { // the second request replays the call and its result
			answer, err := client.Complete(t.Context(), req)
			if err != nil || len(answer.Calls) != 1 {
				t.Fatalf("got %+v, %v", answer, err)
			}
			call := answer.Calls[0]
			if call.ID == "" || call.Name != "get_time" || call.Arguments != `{"tz": "UTC"}` {
				t.Errorf("got %+v", call)
			}
			req.Messages = append(req.Messages,
				transcript.Message{Role: transcript.RoleAssistant, Calls: answer.Calls, Origin: answer.Origin},
				transcript.Message{Role: transcript.RoleTool, CallID: call.ID, Text: "noon"})
		}
	})
}

func TestLlamaThinkTags(t *testing.T) {
	againstLlama(t, []string{"<thi", "nk>Hmm", "</think>", "Hello."}, func(t *testing.T, client *llm.Client) {
		if answer, err := client.Complete(t.Context(), ask("hi")); err != nil || answer.Text != "Hello." || answer.Reasoning.Text != "Hmm" {
			t.Errorf("got %+v, %v", answer, err)
		}
	})
}

func TestLlamaOutputCap(t *testing.T) {
	againstLlama(t, []string{"One", " two", " three"}, func(t *testing.T, client *llm.Client) {
		req := ask("Count.")
		req.MaxTokens = 2
		if answer, err := client.Complete(t.Context(), req); err != nil || answer.Text != "One two" || !answer.Incomplete {
			t.Errorf("got %+v, %v", answer, err)
		}
	})
}

func TestLlamaRefusesImages(t *testing.T) {
	againstLlama(t, []string{"Hello."}, func(t *testing.T, client *llm.Client) {
		if answer, err := client.Complete(t.Context(), withImages(t, "a.png")); err != nil || answer.Text != "Hello." {
			t.Errorf("got %+v, %v", answer, err)
		}
		if client.ImageMode(false) != llm.OmitImages {
			t.Error("the refusal was not remembered")
		}
	})
}

func TestLlamaTakesItsReasoningBack(t *testing.T) {
	againstLlama(t, []string{"<think>", "Hmm", "</think>", "Hello."}, func(t *testing.T, client *llm.Client) {
		req := ask("hi")
		exchange(t, client, &req)
		exchange(t, client, &req)
		if got := req.Messages[3]; got.Text != "Hello." || got.Reasoning.Text != "Hmm" || got.Reasoning.Reset {
			t.Errorf("got %+v", got)
		}
	})
}
