package tools

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/tools/repair"
	"gatewayd/internal/transcript"
)

// Repairer is a tool that can repair more than its schema says, such as a path that nearly names a file.
type Repairer interface {
	// Repair returns the arguments with which a call should run. It is given only arguments that fit the schema, and changes nothing.
	Repair(scope Scope, arguments json.RawMessage) json.RawMessage
}

// RepairCalls rewrites, in place, each call of a model's answer that has one plain meaning but would be refused as it is written.
// The calls must be complete. A call that cannot be repaired is left for [Toolbox.CheckArguments] to refuse.
func (b *Toolbox) RepairCalls(ctx context.Context, scope Scope, calls []transcript.Call) {
	available := b.available(ctx, scope)
	names := make([]string, len(available))
	for i, tool := range available {
		names[i] = tool.Spec().Name
	}
	// A Repairer looks at the workspace as it is now, so it is not asked about a call that follows another tool's changes.
	var writers []string
	for i := range calls {
		call := &calls[i]
		if arguments, err := repair.JSON(call.Arguments); err == nil {
			call.Arguments = string(orEmptyObject(arguments))
		}
		name, found := repair.ToolName(call.Name, names)
		if !found {
			continue
		}
		call.Name = name
		tool := available[slices.Index(names, name)]
		arguments := b.FitToSchema(tool.Spec(), json.RawMessage(call.Arguments))
		followsChange := slices.ContainsFunc(writers, func(writer string) bool { return writer != name })
		if repairer, ok := tool.(Repairer); ok && !followsChange && b.CheckArguments(tool.Spec(), arguments) == nil {
			arguments = repairer.Repair(scope, orEmptyObject(arguments))
		}
		call.Arguments = string(arguments)
		if !tool.Spec().Traits.ReadOnly {
			writers = append(writers, name)
		}
	}
}

// FitToSchema returns arguments in the types and under the names that the schema of spec gives them.
func (b *Toolbox) FitToSchema(spec Spec, arguments json.RawMessage) json.RawMessage {
	schema, ok := b.schemas.get(spec.Schema)
	if !ok || !json.Valid(arguments) {
		return arguments
	}
	return repair.Arguments(arguments, schema.Schema(), b.CheckArguments(spec, arguments) != nil)
}

// NoSuchTool returns what a model is told when it calls a tool that is not among specs.
func NoSuchTool(name string, specs []Spec) string {
	const suggestions = 5
	text := fmt.Sprintf("There is no tool named %.100q. Use only the tools that you were offered.", name)
	if len(specs) == 0 {
		return text
	}
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = spec.Name
	}
	return text + " The nearest names are: " + strings.Join(repair.Nearest(name, names, suggestions), ", ") + "."
}
