package llm_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
	"gatewayd/test/model"
)

// anyMessage draws from few values, so that IDs collide and results find, miss and repeat their calls.
func anyMessage(origin string) *rapid.Generator[transcript.Message] {
	of := rapid.SampledFrom[[]string]
	ids := of([]string{"a", "b", "", "functions.f:0", strings.Repeat("x", 70)})
	call := rapid.Custom(func(t *rapid.T) transcript.Call {
		return transcript.Call{
			ID: ids.Draw(t, "id"), Name: of([]string{"f", "", "工具.g"}).Draw(t, "name"),
			Arguments: of([]string{`{"x":1}`, "", "[]", `{"x`, "null", "{}{}", "{\"x\":\"\xff\"}"}).Draw(t, "arguments"),
			Opaque:    json.RawMessage(of([]string{"", "{", `{"google":{}}`}).Draw(t, "signature")),
		}
	})
	image := rapid.Map(of([]string{"a.png", "b.png", "gone.png"}), func(path string) transcript.Image { return transcript.Image{Path: path} })
	return rapid.Custom(func(t *rapid.T) transcript.Message {
		return transcript.Message{
			Role:   transcript.Role(of([]string{"user", "assistant", "tool"}).Draw(t, "role")),
			Text:   of([]string{"", " \n", "hello", "你好\xff"}).Draw(t, "text"),
			Images: rapid.SliceOfN(image, 0, 2).Draw(t, "images"),
			Calls:  rapid.SliceOfN(call, 0, 3).Draw(t, "calls"),
			Reasoning: transcript.Reasoning{
				Text:   of([]string{"", "hmm"}).Draw(t, "reasoning"),
				Opaque: json.RawMessage(of([]string{"", "[", `{}`, `[{"type":"tool_use"}]`}).Draw(t, "opaque")),
			},
			Origin: of([]string{origin, "elsewhere"}).Draw(t, "origin"),
			CallID: ids.Draw(t, "answers"),
		}
	})
}

func TestAnyTranscriptIsAccepted(t *testing.T) {
	for _, config := range []llm.Config{
		{API: "openai"}, {API: "anthropic"}, {API: "openai", BaseURL: "https://api.mistral.ai"},
		{API: "openai", BaseURL: "https://api.deepseek.com"},
	} {
		t.Run(config.API+config.BaseURL, func(t *testing.T) {
			client, server := strict(t, config, nil)
			req := withImages(t)
			message := anyMessage(complete(t, client, req).Origin)
			rapid.Check(t, func(t *rapid.T) {
				req.Messages = rapid.SliceOfN(message, 0, 12).Draw(t, "messages")
				before, sent := fmt.Sprintf("%#v", req.Messages), last(server).Number
				_, err := client.Complete(t.Context(), req)
				got := last(server)
				if err != nil || got.Number != sent+1 {
					t.Fatalf("refused: %v: %s\n%s", err, server.Requests()[sent].Rejected, server.Requests()[sent].Body)
				}
				if before != fmt.Sprintf("%#v", req.Messages) {
					t.Fatal("the request was changed")
				}
				checkNothingIsLost(t, req.Messages, got)
			})
		})
	}
}

func checkNothingIsLost(t *rapid.T, messages []transcript.Message, got model.Request) {
	calls, greetings := 0, 0
	for _, m := range messages {
		if m.Role == transcript.RoleAssistant {
			calls += len(m.Calls)
		}
		if m.Role != transcript.RoleTool && m.Text == "hello" {
			greetings++
		}
	}
	for _, m := range got.Messages {
		calls -= len(m.Calls)
	}
	if calls != 0 || strings.Count(got.Text("user", "assistant"), "hello") != greetings {
		t.Fatalf("a call or a text was lost: %s", got.Body)
	}
}

func TestRepairs(t *testing.T) {
	client, server := strict(t, llm.Config{}, nil)
	complete(t, client, llm.Request{Messages: []transcript.Message{
		result("gone", "orphan"),
		said(transcript.Assistant{Calls: []transcript.Call{{ID: "a", Name: "f", Arguments: `{"cut`}, {ID: "b", Arguments: `{"x":1}`}}}),
		user("between"), result("b", ""), result("b", "again"),
		said(transcript.Assistant{Reasoning: transcript.Reasoning{Text: "only thought"}}),
		said(transcript.Assistant{Text: "done"}),
	}})
	const want = `{"model":"m","messages":[{"role":"user","content":"[The conversation continues.]"},` +
		`{"role":"assistant","content":"","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}},` +
		`{"id":"b","type":"function","function":{"name":"unnamed","arguments":"{\"x\":1}"}}]},` +
		`{"role":"tool","content":"[The call was interrupted. Its outcome is unknown.]","tool_call_id":"a"},` +
		`{"role":"tool","content":"[No output.]","tool_call_id":"b"},{"role":"user","content":"between"},` +
		`{"role":"assistant","content":"done"},{"role":"user","content":"[Continue.]"}],` +
		`"stream":true,"stream_options":{"include_usage":true}}`
	if diff := cmp.Diff(want, string(last(server).Body)); diff != "" {
		t.Error(diff)
	}
}

func TestPrefixIsByteStable(t *testing.T) {
	for _, api := range apis {
		t.Run(api, func(t *testing.T) {
			client, server := strict(t, llm.Config{API: api, ReasoningReplay: "preserve"}, func(r *model.Request) model.Reply {
				if r.Number%3 == 0 {
					return model.Reply{Text: "done", Reasoning: "enough"}
				}
				return model.Reply{Reasoning: "hmm", Calls: []model.ToolCall{{ID: "same", Name: "f", Arguments: `{"z":1,"a":2}`}}}
			})
			req, prefix := withImages(t, "a.png"), ""
			req.Tools = []llm.Tool{{Name: "f"}, {Name: "g", Schema: []byte(`{"type":"object"}`)}}
			for range 7 {
				slices.Reverse(req.Tools)
				answer, next := complete(t, client, req), user("more")
				if len(answer.Calls) > 0 {
					next = result(answer.Calls[0].ID, "ok")
				}
				req.Messages = append(req.Messages, said(answer), next)

				// The breakpoints move, and are no part of what is cached.
				body := strings.ReplaceAll(string(last(server).Body), `,"cache_control":{"type":"ephemeral"}`, "")
				if !strings.HasPrefix(body, prefix) {
					t.Fatalf("%s\ndoes not begin with\n%s", body, prefix)
				}
				prefix = body[:strings.LastIndex(body, "]")]
			}
			if got := last(server); got.Number != 7 ||
				!slices.ContainsFunc(got.Messages, func(m model.Message) bool { return m.Reasoning == "hmm" }) {
				t.Errorf("request %d was %s", got.Number, got.Body)
			}
		})
	}
}

func TestWhatEachHostIsSent(t *testing.T) {
	const (
		thought  = `"reasoning_content":"hmm"`
		filler   = `"content":"earlier","reasoning_content":" "`
		details  = `"reasoning_details":[{"data":"sealed"}]`
		signed   = `"extra_content":{"google":"signed"}`
		unsigned = "skip_thought_signature_validator"
	)
	for _, tt := range []struct {
		host, replay string
		own          bool // the history has this model's opaque data, not another's
		has, lacks   []string
	}{
		{"localhost", "auto", false, []string{`"max_tokens":9`, "$ref"},
			[]string{"hmm", "reasoning", "extra_content", "temperature", "functions.f:0"}},
		{"localhost", "preserve", false, []string{thought}, []string{filler, details, signed}},
		{"openrouter.ai", "auto", true, []string{details, signed, "functions.f:0"}, []string{"hmm"}},
		{"openrouter.ai", "strip", true, []string{signed}, []string{"reasoning"}},
		{"api.deepseek.com", "auto", false, []string{thought, filler}, []string{details}},
		{"api.deepseek.com", "strip", false, []string{filler}, []string{"hmm"}},
		{"notdeepseek.com", "auto", false, nil, []string{"reasoning"}},
		{"api.moonshot.cn", "auto", false, []string{thought, filler, `"x":{"properties":{"next":{"type":"object"}}}`}, []string{"$ref", "$defs"}},
		{"open.bigmodel.cn", "auto", false, []string{thought}, []string{filler}},
		{"api.minimax.io", "auto", false, []string{"<think>hmm</think>"}, []string{thought}},
		{"api.minimax.io", "auto", true, []string{details}, []string{"hmm"}},
		{"dashscope.aliyuncs.com", "auto", false, []string{`"stream":true`}, []string{"hmm"}},
		{"generativelanguage.googleapis.com", "auto", true, []string{signed}, []string{unsigned}},
		{"generativelanguage.googleapis.com", "auto", false, []string{unsigned}, []string{signed}},
		{"api.openai.com", "auto", false, []string{`"max_completion_tokens":9`}, []string{"max_tokens"}},
		{"api.mistral.ai", "auto", true, []string{"[Noted.]"}, []string{"functions.f:0"}},
	} {
		client, server := strict(t, llm.Config{BaseURL: "https://" + tt.host, ReasoningReplay: tt.replay, MaxTokens: 99}, nil)
		answer := transcript.Assistant{
			Reasoning: transcript.Reasoning{Text: "hmm", Opaque: []byte(`[{"data":"sealed"}]`)},
			Calls:     []transcript.Call{{ID: "functions.f:0", Name: "f", Opaque: []byte(`{"google":"signed"}`)}},
		}
		if tt.own {
			answer.Origin = complete(t, client, ask("hi")).Origin
		}
		complete(t, client, llm.Request{
			MaxTokens: 9,
			Tools:     []llm.Tool{{Name: "f", Schema: []byte(`{"properties":{"x":{"$ref":"#/$defs/n"}},"$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"}}}}}`)}},
			Messages: []transcript.Message{
				user("a"), said(transcript.Assistant{Text: "earlier"}), user("b"), said(answer), result("functions.f:0", "ok"), user("c"),
			},
		})
		body := string(last(server).Body)
		for _, part := range slices.Concat(tt.has, tt.lacks) {
			if want := slices.Contains(tt.has, part); strings.Contains(body, part) != want {
				t.Errorf("%s, %s: holding %s should be %t: %s", tt.host, tt.replay, part, want, body)
			}
		}
	}
}
