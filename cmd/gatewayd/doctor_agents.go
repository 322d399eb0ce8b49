package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/connections"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/connect"
	"gatewayd/internal/tools/delegate"
	"gatewayd/internal/tools/mcp"
	"gatewayd/internal/tools/searchknowledge"
)

// serverOffers holds, by name, the MCP servers whose tools can be listed without a person's sign-in.
type serverOffers map[string]*serverOffer

// A serverOffer connects to its server once, however many diagnostics ask for its tools.
type serverOffer struct {
	name   string
	config mcp.Config

	once  sync.Once
	offer mcp.Offer
	err   error
}

func newServerOffers(cfg *config.Config) serverOffers {
	offers := serverOffers{}
	for name, server := range cfg.MCPServers {
		if !server.SignsIn() {
			offers[name] = &serverOffer{name: name, config: server}
		}
	}
	return offers
}

func (s *serverOffer) get(ctx context.Context) (mcp.Offer, error) {
	s.once.Do(func() { s.offer, s.err = mcp.Inspect(ctx, s.name, s.config) })
	return s.offer, s.err
}

// tryAgentTools sends a model the real tools of each agent that may use it.
func (d *daemon) tryAgentTools(ctx context.Context, cfg *config.Config, model *llm.Client, offers serverOffers) (findings []chat.Finding) {
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		settings := cfg.Agents[name]
		if !slices.Contains(withFallbacks(cfg, append([]string{settings.Model}, settings.Models...)), model.Name()) {
			continue
		}
		specs := d.toolSpecs(ctx, cfg, settings, offers)
		if ctx.Err() != nil {
			break // the diagnostic of the server that took the time reports it
		}
		if len(specs) > 0 {
			batches := agent.ToolBatches(settings, model.ContextWindow(), specs)
			findings = append(findings, sendTools(ctx, model, "tools of agent "+name, batches, len(specs))...)
		}
	}
	return findings
}

// toolSpecs describes an agent's built-in tools, and those of its servers that can be listed.
func (d *daemon) toolSpecs(ctx context.Context, cfg *config.Config, settings agent.Config, offers serverOffers) (specs []tools.Spec) {
	builtIn := d.builtInTools(cfg)
	maps.Copy(builtIn, skillTools(cfg, skillsOf(settings, loadSkills(cfg))))
	maps.Copy(builtIn, d.feishuTools(cfg, settings))
	builtIn[connections.ToolName] = connect.New(connect.Options{Targets: d.connectionTargets(cfg, settings.MCP)}).Tool()
	builtIn[delegate.Name] = delegate.New(settings.Delegates)
	for _, name := range settings.Tools {
		specs = append(specs, builtIn[name].Spec())
	}
	if len(settings.Knowledge) > 0 {
		specs = append(specs, searchknowledge.New(knowledge.Library{Bases: d.newBases(cfg)}.Only(settings.Knowledge...), nil).Spec())
	}
	for _, name := range settings.MCP {
		if server := offers[name]; server != nil {
			offer, _ := server.get(ctx) // the server's own diagnostic reports a failure
			specs = append(specs, offer.Tools...)
		}
	}
	slices.SortStableFunc(specs, func(a, b tools.Spec) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(specs, func(a, b tools.Spec) bool { return a.Name == b.Name })
}

// sendTools sends each batch of an agent's count tools, and reports those that the model's server refuses.
func sendTools(ctx context.Context, model *llm.Client, subject string, batches [][]llm.Tool, count int) (findings []chat.Finding) {
	for _, batch := range batches {
		_, err := model.Complete(ctx, llm.Request{Messages: userMessage("Reply with the one word: ready"), Tools: batch})
		if err != nil {
			finding := modelFailure(subject, err)
			if kind := llm.KindOf(err); kind == llm.BadRequest || kind == llm.Overflow {
				finding.Fix = "if there are too many tools, lower the agent's max_tools or the model's context_window; else " + finding.Fix
			}
			return append(findings, finding)
		}
		for _, tool := range batch {
			if cause, refuses := model.RefusesTool(tool); refuses {
				findings = append(findings, chat.Finding{
					Subject: subject, Detail: tool.Name + " is left out, because the model's server refuses it: " + cause,
					Fix: "have its schema mended, or list the MCP server's other tools under tools", Minor: true,
				})
			}
		}
	}
	detail := fmt.Sprintf("it takes %d of %d", count-len(findings), count)
	if len(batches) > 1 {
		detail += ", which are too many for one request, so the agent loads them from an index"
	}
	return append(findings, chat.Finding{Subject: subject, Detail: detail})
}
