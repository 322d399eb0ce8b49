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

func TestResponsesReplaysReasoningWithoutServerState(t *testing.T) {
	client, server := strict(t, llm.Config{API: "responses"}, func(r *model.Request) model.Reply {
		if r.Text("tool") == "" {
			return model.Reply{Reasoning: "hmm", Text: "One moment.", Calls: model.Call("f", map[string]any{}).Calls}
		}
		return model.Reply{Text: "done"}
	})
	req := ask("hi")
	req.Tools = []llm.Tool{{Name: "f"}}
	answer := complete(t, client, req)
	req.Messages = append(req.Messages, said(answer), result(answer.Calls[0].ID, "ok"))
	complete(t, client, req)
	got := last(server)
	if m := got.Messages[2]; got.Number != 2 || m.Reasoning != "hmm" || m.Text != "One moment." || len(m.Calls) != 1 || lacks(`"store":false`)(&got) {
		t.Errorf("request %d was %s", got.Number, got.Body)
	}
}

func TestResponsesGoesWithoutEncryptedReasoningIfThatIsRefused(t *testing.T) {
	client, server := strict(t, llm.Config{API: "responses"}, func(r *model.Request) model.Reply {
		if holds("include")(r) {
			return model.Reply{Status: http.StatusBadRequest, Text: "Encrypted content is not supported with this model."}
		}
		return thinking(r)
	})
	req := ask("hi")
	exchange(t, client, &req)
	exchange(t, client, &req)
	if got := last(server); got.Number != 3 || holds("rs_")(&got) || holds("msg_")(&got) {
		t.Errorf("request %d was %s", got.Number, got.Body)
	}
}

func TestExtraBodyIsMergedByKey(t *testing.T) {
	for _, c := range []struct {
		api, extra string
		want       []string
	}{
		{"responses", `{"store": true, "include": ["x", "reasoning.encrypted_content"], "reasoning": {"effort":"high"}}`,
			[]string{`"store":true`, `"include":["reasoning.encrypted_content","x"]`, `"reasoning":{"effort":"high"}`}},
		{"openai", `{"stream_options": {"include_obfuscation": false}, "seed": 12345678901234567890}`,
			[]string{`"stream_options":{"include_obfuscation":false,"include_usage":true}`, `"seed":12345678901234567890`}},
	} {
		client, server := strict(t, llm.Config{API: c.api, ExtraBody: c.extra}, nil)
		complete(t, client, ask("hi"))
		body := string(last(server).Body)
		for _, member := range c.want {
			name, _, _ := strings.Cut(member, ":")
			if !strings.Contains(body, member) || strings.Count(body, name+":") != 1 {
				t.Errorf("want %s once in %s", member, body)
			}
		}
	}
}

func TestAConfiguredEffortGivesWayOnlyBesideToolsAndAfterARefusal(t *testing.T) {
	refused := func(r *model.Request) bool { return len(r.Tools) > 0 && holds(`"high"`)(r) }
	client, server := strict(t, llm.Config{ExtraBody: `{"reasoning_effort": "high"}`},
		refusing(refused, http.StatusBadRequest, "Function tools with reasoning_effort are not supported"))
	complete(t, client, withTools(1))
	complete(t, client, ask("hi"))
	if got := last(server); got.Number != 3 || lacks(`"reasoning_effort":"high"`)(&got) {
		t.Errorf("request %d was %s", got.Number, got.Body)
	}
}

func TestModelsAreListed(t *testing.T) {
	for _, api := range apis {
		client, _ := strict(t, llm.Config{API: api}, nil)
		if names, err := client.ListModels(t.Context()); err != nil || len(names) != 1 || names[0] != "test-model" {
			t.Errorf("%s: got %v, %v", api, names, err)
		}
	}
}
