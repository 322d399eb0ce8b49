package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/repair"
	"gatewayd/internal/transcript"
)

const (
	loaderName = "load_tools"
	// maxLoadedByName and maxLoadedByQuery bound what one call loads.
	maxLoadedByName  = 16
	maxLoadedByQuery = 8
	maxQueryWords    = 16
)

// loaderSpec describes the tool with which a model takes other tools from the index.
var loaderSpec = tools.Spec{
	Name:        loaderName,
	Description: "Loads tools from the index in the system prompt, so that you can call them. Give names, a query, or both.",
	Schema: json.RawMessage(`{"type":"object","properties":{` +
		`"names":{"type":"array","items":{"type":"string"},"description":"The names of up to 16 tools."},` +
		`"query":{"type":"string","description":"A few words, separated by spaces, to find in the tools' names and descriptions."}}}`),
	Traits: tools.Traits{ReadOnly: true, Idempotent: true},
}

// withLoader is a toolbox that also has the loader, whenever it has a server's tools.
type withLoader struct{ Toolbox }

func (b withLoader) List(ctx context.Context, scope tools.Scope) []tools.Spec {
	specs := b.Toolbox.List(ctx, scope)
	if slices.ContainsFunc(specs, isFromServer) {
		return append(specs, loaderSpec)
	}
	return specs
}

func (b withLoader) Find(ctx context.Context, scope tools.Scope, name string) (tools.Tool, bool) {
	if name == loaderName {
		return tools.New(loaderSpec, b.load), true
	}
	return b.Toolbox.Find(ctx, scope, name)
}

// RepairCalls also repairs the calls of the loader, which the toolbox beneath does not know.
func (b withLoader) RepairCalls(ctx context.Context, scope tools.Scope, calls []transcript.Call) {
	written := slices.Clone(calls)
	b.Toolbox.RepairCalls(ctx, scope, calls)
	for i := range calls {
		if _, isLoader := repair.ToolName(written[i].Name, []string{loaderName}); isLoader {
			calls[i].Name = loaderName
			calls[i].Arguments = string(b.FitToSchema(loaderSpec, json.RawMessage(calls[i].Arguments)))
		}
	}
}

type loadArguments struct {
	Names []string `json:"names"`
	Query string   `json:"query"`
}

func (b withLoader) load(ctx context.Context, call tools.Call, args loadArguments) tools.Result {
	switch {
	case len(args.Names) == 0 && strings.TrimSpace(args.Query) == "":
		return tools.Failure("Give names or a query.")
	case len(args.Names) > maxLoadedByName:
		return tools.Failure("Load at most %d tools at once.", maxLoadedByName)
	}
	_, offered := splitByOrigin(b.Toolbox.List(ctx, call.Scope))
	var found []tools.Spec
	var unknown []string
	for _, name := range args.Names {
		named := toolsNamed(offered, name)
		if named == nil {
			unknown = append(unknown, name)
		}
		found = append(found, named...)
	}
	found = append(found, searchTools(offered, args.Query)...)
	if found == nil {
		return tools.Failure("No tool in the index matches. Check the names, or try a query with other words, in English too.")
	}

	result := tools.Result{Text: "Loaded. You can call these now:"}
	for _, spec := range found {
		if !slices.Contains(result.Loaded, spec.Name) {
			result.Loaded = append(result.Loaded, spec.Name)
			result.Text += "\n- " + summaryLine(spec)
		}
	}
	if unknown != nil {
		result.Text += "\nSome names are not in the index, so look for those tools with a query."
	}
	return result
}

// toolsNamed returns the tools that a model may mean by name. A name without its server's part may fit the tools of several servers.
func toolsNamed(specs []tools.Spec, name string) (named []tools.Spec) {
	for _, spec := range specs {
		if spec.Name == name {
			return []tools.Spec{spec}
		}
		if _, fits := repair.ToolName(name, []string{spec.Name}); fits {
			named = append(named, spec)
		}
	}
	return named
}

// searchTools returns the tools that best match a query. A word counts for more in a name than in a description.
func searchTools(specs []tools.Spec, query string) (matches []tools.Spec) {
	words := strings.Fields(strings.ToLower(query))
	words = words[:min(len(words), maxQueryWords)]
	scores := map[string]int{}
	for _, spec := range specs {
		name := strings.ToLower(spec.Name)
		description := strings.ToLower(spec.Description)
		for _, word := range words {
			if strings.Contains(name, word) {
				scores[spec.Name] += 2
			}
			if strings.Contains(description, word) {
				scores[spec.Name]++
			}
		}
		if scores[spec.Name] > 0 {
			matches = append(matches, spec)
		}
	}
	slices.SortStableFunc(matches, func(a, b tools.Spec) int { return cmp.Compare(scores[b.Name], scores[a.Name]) })
	return matches[:min(len(matches), maxLoadedByQuery)]
}
