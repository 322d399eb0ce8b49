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

// modelDiagnostic tries each of a model's keys and then, if any works, a tool call and the agents' own tools.
func (d *daemon) modelDiagnostic(cfg *config.Config, name string, offers serverOffers) diagnostic {
	return diagnostic{"model " + name, func(ctx context.Context) []chat.Finding {
		settings := cfg.Models[name]
		findings := d.tryKeys(ctx, name, settings)
		working := slices.IndexFunc(findings, func(f chat.Finding) bool { return f.Fix == "" })
		if working < 0 {
			return findings
		}
		model, closeModel := d.isolatedModel(name, settings, working)
		defer closeModel()
		withTools := append([]chat.Finding{tryToolCall(ctx, model)}, d.tryAgentTools(ctx, cfg, model, offers)...)
		for _, finding := range withTools {
			finding.Minor = finding.Minor || !mustCallTools(cfg, name)
			findings = append(findings, finding)
		}
		return findings
	}}
}

// isolatedModel returns a client with at most one key and no fallback, so that no other key or model hides a failure.
func (d *daemon) isolatedModel(name string, settings llm.Config, key int) (model *llm.Client, closeModel func()) {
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
			model, closeModel := d.isolatedModel(name, settings, key)
			defer closeModel()
			started := time.Now()
			_, err := model.Complete(ctx, llm.Request{Messages: userMessage("Reply with the one word: ready")})
			if err != nil {
				findings[key] = modelFailure(subject, err)
				findings[key].Fix = d.adviseOnName(ctx, settings, key, llm.KindOf(err)) + findings[key].Fix
				return
			}
			took := time.Since(started).Round(time.Millisecond)
			findings[key] = chat.Finding{Subject: subject, Detail: fmt.Sprintf("%s answered in %s", settings.Name, took)}
		})
	}
	running.Wait()
	return findings
}

// tryToolCall has the model call a tool and read the result, since some servers refuse a request that holds a tool result.
func tryToolCall(ctx context.Context, model llm.Model) chat.Finding {
	const subject = "tool calling"
	const fix = "choose a model that supports tools; OpenAI's current models need api: responses, " +
		"llama.cpp needs --jinja, and vLLM --enable-auto-tool-choice with a --tool-call-parser"
	req := llm.Request{
		Messages: userMessage("Call " + probeTool + " for the order A17, then tell me its status."),
		Tools: []llm.Tool{{
			Name: probeTool, Description: "Returns the status of an order.",
			Schema: json.RawMessage(`{"type":"object","properties":{"order":{"type":"string"}},"required":["order"]}`),
		}},
	}
	answer, err := model.Complete(ctx, req)
	switch {
	case llm.KindOf(err) == llm.BadRequest:
		return chat.Finding{Subject: subject, Detail: err.Error(), Fix: fix}
	case err != nil:
		return modelFailure(subject, err)
	case len(answer.Calls) == 0:
		return chat.Finding{Subject: subject, Detail: "it answered in words when asked to call a tool", Fix: fix}
	}
	req.Messages = append(req.Messages, transcript.Message{
		Role: transcript.RoleAssistant, Text: answer.Text, Calls: answer.Calls, Reasoning: answer.Reasoning, Origin: answer.Origin,
	})
	for _, call := range answer.Calls {
		var arguments struct{ Order string }
		err := json.Unmarshal([]byte(call.Arguments), &arguments)
		if err != nil || call.Name != probeTool || arguments.Order == "" {
			return chat.Finding{Subject: subject, Detail: "its call did not fit the tool that it was offered", Fix: fix}
		}
		req.Messages = append(req.Messages, transcript.Message{Role: transcript.RoleTool, CallID: call.ID, Text: "shipped"})
	}
	if _, err := model.Complete(ctx, req); err != nil {
		return modelFailure("tool result", err)
	}
	return chat.Finding{Subject: subject, Detail: "it called a tool and took the result"}
}

func userMessage(text string) []transcript.Message {
	return []transcript.Message{{Role: transcript.RoleUser, Text: text}}
}

// mustCallTools reports whether an agent that has tools uses the model, directly or as a fallback.
func mustCallTools(cfg *config.Config, model string) bool {
	var used []string
	for _, agent := range cfg.Agents {
		if len(agent.Tools)+len(agent.MCP) > 0 {
			used = append(used, agent.Model)
		}
	}
	return slices.Contains(withFallbacks(cfg, used), model)
}

// withFallbacks appends to the names of models those of all their fallbacks.
func withFallbacks(cfg *config.Config, used []string) []string {
	for i := 0; i < len(used); i++ {
		for _, next := range cfg.Models[used[i]].Fallback {
			if !slices.Contains(used, next) {
				used = append(used, next)
			}
		}
	}
	return used
}

func modelFailure(subject string, err error) chat.Finding {
	return chat.Finding{Subject: subject, Detail: err.Error(), Fix: fixForModelError(llm.KindOf(err))}
}

func fixForModelError(kind llm.ErrorKind) string {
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
