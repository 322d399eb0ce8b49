package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

const probeTool = "look_up_order"

// modelExam tries each of a model's keys and then, if any works, a tool call.
func (d *daemon) modelExam(cfg *config.Config, name string) exam {
	return exam{"model " + name, func(ctx context.Context) []chat.Finding {
		settings := cfg.Models[name]
		findings := d.tryKeys(ctx, name, settings)
		working := slices.IndexFunc(findings, func(f chat.Finding) bool { return f.Fix == "" })
		if working < 0 {
			return findings
		}
		model, done := d.modelAlone(name, settings, working)
		defer done()
		calls := tryToolCall(ctx, model)
		calls.Minor = !mustCallTools(cfg, name)
		return append(findings, calls)
	}}
}

// modelAlone returns a client with at most one key and no fallback, so that nothing covers for a fault.
func (d *daemon) modelAlone(name string, settings llm.Config, key int) (model llm.Model, done func()) {
	if len(settings.APIKeys) > 0 {
		settings.APIKeys = settings.APIKeys[key : key+1]
	}
	settings.Fallback = nil
	catalog := d.newModels(&config.Config{Models: map[string]llm.Config{name: settings}})
	return catalog.Model(name), catalog.Close
}

// tryKeys returns a finding for each key, or one for a model without keys.
func (d *daemon) tryKeys(ctx context.Context, name string, settings llm.Config) []chat.Finding {
	findings := make([]chat.Finding, max(1, len(settings.APIKeys)))
	var running sync.WaitGroup
	for key := range findings {
		running.Go(func() {
			subject := "request"
			if len(findings) > 1 {
				subject = fmt.Sprintf("request with key %d", key+1)
			}
			model, done := d.modelAlone(name, settings, key)
			defer done()
			started := time.Now()
			_, err := model.Complete(ctx, llm.Request{Messages: userSays("Reply with the one word: ready")})
			if err != nil {
				findings[key] = modelFault(subject, err)
				return
			}
			took := time.Since(started).Round(time.Millisecond)
			findings[key] = chat.Finding{Subject: subject, Detail: fmt.Sprintf("%s answered in %s", settings.Name, took)}
		})
	}
	running.Wait()
	return findings
}

// tryToolCall has the model call a tool and read the result, which some servers refuse to take back.
func tryToolCall(ctx context.Context, model llm.Model) chat.Finding {
	const subject = "tool calling"
	const mend = "choose a model that supports tools; llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice with a --tool-call-parser"
	req := llm.Request{
		Messages: userSays("Call " + probeTool + " for the order A17, then tell me its status."),
		Tools: []llm.Tool{{
			Name: probeTool, Description: "Returns the status of an order.",
			Schema: json.RawMessage(`{"type":"object","properties":{"order":{"type":"string"}},"required":["order"]}`),
		}},
	}
	answer, err := model.Complete(ctx, req)
	switch {
	case llm.KindOf(err) == llm.BadRequest:
		return chat.Finding{Subject: subject, Detail: err.Error(), Fix: mend}
	case err != nil:
		return modelFault(subject, err)
	case len(answer.Calls) == 0:
		return chat.Finding{Subject: subject, Detail: "it answered in words when asked to call a tool", Fix: mend}
	}
	req.Messages = append(req.Messages, transcript.Message{
		Role: transcript.RoleAssistant, Text: answer.Text, Calls: answer.Calls, Reasoning: answer.Reasoning, Origin: answer.Origin,
	})
	for _, call := range answer.Calls {
		var arguments struct{ Order string }
		if call.Name != probeTool || json.Unmarshal([]byte(call.Arguments), &arguments) != nil || arguments.Order == "" {
			return chat.Finding{Subject: subject, Detail: "its call did not fit the tool that it was offered", Fix: mend}
		}
		req.Messages = append(req.Messages, transcript.Message{Role: transcript.RoleTool, CallID: call.ID, Text: "shipped"})
	}
	if _, err := model.Complete(ctx, req); err != nil {
		return modelFault("tool result", err)
	}
	return chat.Finding{Subject: subject, Detail: "it called a tool and took the result"}
}

func userSays(text string) []transcript.Message {
	return []transcript.Message{{Role: transcript.RoleUser, Text: text}}
}

// mustCallTools reports whether an agent that has tools uses the model, be it as a fallback.
func mustCallTools(cfg *config.Config, model string) bool {
	var used []string
	for _, agent := range cfg.Agents {
		if len(agent.Tools)+len(agent.MCP) > 0 {
			used = append(used, agent.Model)
		}
	}
	for i := 0; i < len(used); i++ {
		for _, next := range cfg.Models[used[i]].Fallback {
			if !slices.Contains(used, next) {
				used = append(used, next)
			}
		}
	}
	return slices.Contains(used, model)
}

func modelFault(subject string, err error) chat.Finding {
	return chat.Finding{Subject: subject, Detail: err.Error(), Fix: modelMend(llm.KindOf(err))}
}

func modelMend(kind llm.ErrorKind) string {
	switch kind {
	case llm.Auth, llm.NoUsableKey:
		return "check api_keys, and that the key was issued for this base_url and region"
	case llm.Quota:
		return "top up the account, or raise its spending limit"
	case llm.RateLimit:
		return "try again in a minute; if it lasts, raise the account's limits or add keys"
	case llm.Overloaded:
		return "the fault is the provider's: try again later, and consider a fallback"
	case llm.Overflow:
		return "the server's context is too small for even a short request: raise it there, or lower max_tokens"
	case llm.OutputCap:
		return "set max_tokens to what the model allows, with room for its reasoning"
	case llm.Moderation:
		return "the provider's content filter refused a harmless request: check the account's filter settings"
	case llm.BadRequest:
		return "check api, name and extra_body against the provider's documentation"
	case llm.ModelMissing:
		return "check name against the provider's list of models, and base_url, which often ends in /v1"
	case llm.Timeout:
		return "check base_url, the firewall and the provider's status; a model that is still loading needs more time"
	case llm.NoResponse:
		return "check base_url, that the server is running, and HTTPS_PROXY if you need a proxy"
	}
	return "run the check again"
}
