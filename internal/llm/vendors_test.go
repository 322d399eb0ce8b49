package llm_test

import (
	"net/http"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
	"gatewayd/test/model"
)

func TestThinkingThatOnlyTheTotalCountsIsOutput(t *testing.T) {
	client, _ := strict(t, llm.Config{}, func(*model.Request) model.Reply { return model.Reply{Text: "ok", HiddenThinking: 900} })
	if usage := complete(t, client, ask("hi")).Usage; usage.Output != 901 || usage.Estimated {
		t.Errorf("got %+v", usage)
	}
}

func TestClaudeOverChatCompletionsIsMarkedForCaching(t *testing.T) {
	const openRouter = "https://openrouter.ai/api/v1"
	req := ask("hi")
	req.Messages = append(req.Messages,
		said(transcript.Assistant{Text: "Hello."}), user("Call f."),
		said(transcript.Assistant{Calls: []transcript.Call{{ID: "1", Name: "f"}, {ID: "2", Name: "f"}}}), result("1", "one"), result("2", "two"))
	for name, marked := range map[string][]string{
		"anthropic/claude-opus-5": {"Be brief.", "Call f.", "two"},
		"deepseek/deepseek-flash": nil,
	} {
		client, server := strict(t, llm.Config{BaseURL: openRouter, Name: name}, nil)
		complete(t, client, req)
		body := string(last(server).Body)
		if strings.Count(body, "cache_control") != len(marked) {
			t.Errorf("%s: sent %s", name, body)
		}
		for _, text := range marked {
			if !strings.Contains(body, `"text":"`+text+`","cache_control":{"type":"ephemeral"}`) {
				t.Errorf("%q is not marked in %s", text, body)
			}
		}
	}

	client, server := strict(t, llm.Config{Name: "claude-opus-5"},
		refusing(holds("cache_control"), http.StatusBadRequest, "Extra inputs are not permitted"))
	complete(t, client, req)
	complete(t, client, req)
	if got := last(server).Number; got != 3 {
		t.Errorf("a relay that refuses the marks got %d requests for two calls", got)
	}
}

func TestArkIsAskedForMoreThanItsDefaultCap(t *testing.T) {
	const refusal = "The parameter `max_tokens` specified in the request are not valid: expected a value <= 12288, but got 16384 instead."
	config := llm.Config{BaseURL: "https://ark.cn-beijing.volces.com/api/v3", ContextWindow: 128_000}
	client, server := strict(t, config, refusing(holds(`"max_tokens":16384`), http.StatusBadRequest, refusal))
	complete(t, client, ask("hi"))
	complete(t, client, ask("hi"))
	if got := last(server); got.Number != 3 || holds("max_tokens")(&got) {
		t.Errorf("request %d was %s", got.Number, got.Body)
	}
}
