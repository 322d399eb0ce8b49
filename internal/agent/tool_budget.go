package agent

import (
	"cmp"
	"slices"

	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

const (
	defaultMaxTools = 128
	// The tools of MCP servers may take a fifth of the model's window, but at least minToolTokens.
	toolShareOfWindow = 5
	minToolTokens     = 4096
)

// A toolBudget bounds the tools that one request describes. Built-in tools are always described.
type toolBudget struct {
	count  int // of all tools
	tokens int // of the servers' tools
}

func newToolBudget(config Config, window int) toolBudget {
	return toolBudget{count: cmp.Or(config.MaxTools, defaultMaxTools), tokens: max(window/toolShareOfWindow, minToolTokens)}
}

// addTools describes the tools in a request. If they exceed the budget, the servers' tools go into an index
// instead, and only those that the transcript shows to be in use are described.
func (b toolBudget) addTools(req *llm.Request, specs []tools.Spec, entries []transcript.Entry) {
	builtIn, fromServers := splitByOrigin(specs)
	described := fromServers
	for _, spec := range builtIn {
		req.System += indexPrompt(spec)
	}
	req.System += instructionsPrompt(fromServers)
	if len(b.take(builtIn, fromServers)) < len(fromServers) {
		req.System += toolIndexPrompt(fromServers, b.tokens/2)
		builtIn = append(builtIn, loaderSpec)
		described = b.take(builtIn, toolsInUse(fromServers, entries))
	}
	req.Tools = describe(slices.Concat(builtIn, described))
}

// ToolBatches divides an agent's tools into lists that each fit one request, for a check that a model takes them all.
func ToolBatches(config Config, window int, specs []tools.Spec) (batches [][]llm.Tool) {
	budget := newToolBudget(config, window)
	builtIn, left := splitByOrigin(specs)
	if len(budget.take(builtIn, left)) < len(left) {
		builtIn = append(builtIn, loaderSpec)
	}
	for len(batches) == 0 || len(left) > 0 {
		taken := budget.take(builtIn, left)
		left = left[len(taken):]
		batches = append(batches, describe(slices.Concat(builtIn, taken)))
	}
	return batches
}

// take returns as many of the first candidates as fit beside the built-in tools. The first always does.
func (b toolBudget) take(builtIn, candidates []tools.Spec) []tools.Spec {
	tokens := 0
	for i, tool := range describe(candidates) {
		tokens += toolTokens(tool)
		if i > 0 && (tokens > b.tokens || len(builtIn)+i >= b.count) {
			return candidates[:i]
		}
	}
	return candidates
}

// toolsInUse returns the tools that the entries have loaded or called, the most recent first.
func toolsInUse(specs []tools.Spec, entries []transcript.Entry) (inUse []tools.Spec) {
	unused := make(map[string]tools.Spec, len(specs))
	for _, spec := range specs {
		unused[spec.Name] = spec
	}
	use := func(name string) {
		if spec, ok := unused[name]; ok {
			inUse = append(inUse, spec)
			delete(unused, name)
		}
	}
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Result != nil:
			for _, name := range e.Result.Loaded {
				use(name)
			}
		case e.Assistant != nil:
			for _, call := range e.Assistant.Calls {
				use(call.Name)
			}
		}
	}
	return inUse
}

// splitByOrigin separates the built-in tools from those of servers. The loader is in neither list.
func splitByOrigin(specs []tools.Spec) (builtIn, fromServers []tools.Spec) {
	for _, spec := range specs {
		switch {
		case isFromServer(spec):
			fromServers = append(fromServers, spec)
		case spec.Name != loaderName:
			builtIn = append(builtIn, spec)
		}
	}
	return builtIn, fromServers
}

func isFromServer(spec tools.Spec) bool { return spec.Server.Name != "" }

func describe(specs []tools.Spec) (described []llm.Tool) {
	for _, spec := range specs {
		described = append(described, llm.Tool{Name: spec.Name, Description: spec.Description, Schema: spec.Schema, Optional: isFromServer(spec)})
	}
	return described
}

// toolTokens estimates the size of a tool in a request.
func toolTokens(tool llm.Tool) int {
	return 16 + transcript.EstimateTokens(tool.Name, tool.Description, string(tool.Schema))
}
