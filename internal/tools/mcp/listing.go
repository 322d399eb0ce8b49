package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatewayd/internal/tools"
)

const (
	maxTools       = 256  // offered by one server
	maxListed      = 4096 // before the allow-list; also the most pages
	maxDescription = 8 << 10
	maxSchema      = 64 << 10
	maxRemoteName  = 256
	maxWarnings    = 20
)

// definition is a tool as its server describes it, within our limits.
type definition struct {
	name        string
	description string
	schema      json.RawMessage
	traits      tools.Traits
}

// listing is what a server offers, sorted by name, and what was left out of it.
type listing struct {
	tools        []definition
	warnings     []string
	instructions string // the server's advice to the model on using its tools
}

func (s *session) list(ctx context.Context, config Config) (listing, error) {
	var listed listing
	if handshake := s.client.InitializeResult(); handshake != nil {
		listed.instructions = truncate(config.redact(strings.TrimSpace(handshake.Instructions)), maxDescription)
	}
	cursor := ""
	count := 0
	for range maxListed {
		page, err := s.client.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return listing{}, err
		}
		count += len(page.Tools)
		if count > maxListed {
			break
		}
		for _, tool := range page.Tools {
			if config.allows(tool.Name) {
				listed.add(tool)
			}
		}
		cursor = page.NextCursor
		if cursor == "" {
			listed.finish(config.toolsByKey())
			return listed, nil
		}
	}
	return listing{}, fmt.Errorf("the server lists more than %d tools or pages of tools", maxListed)
}

func (l *listing) add(tool *sdk.Tool) {
	schema, err := objectSchema(tool.InputSchema)
	if tool.Name == "" || len(tool.Name) > maxRemoteName {
		err = fmt.Errorf("its name is empty or longer than %d bytes", maxRemoteName)
	}
	if err != nil {
		if len(l.warnings) < maxWarnings {
			l.warnings = append(l.warnings, fmt.Sprintf("%q is left out: %v", truncate(tool.Name, maxName), err))
		}
		return
	}
	hints := cmp.Or(tool.Annotations, &sdk.ToolAnnotations{})
	l.tools = append(l.tools, definition{
		name:        tool.Name,
		description: truncate(cmp.Or(tool.Description, tool.Title, hints.Title), maxDescription),
		schema:      schema,
		traits:      tools.Traits{ReadOnly: hints.ReadOnlyHint, Idempotent: hints.ReadOnlyHint || hints.IdempotentHint},
	})
}

// finish sorts the tools, applies maxTools, and warns of each configured name that the server does not offer.
func (l *listing) finish(named map[string][]string) {
	slices.SortStableFunc(l.tools, func(a, b definition) int { return cmp.Compare(a.name, b.name) })
	for _, key := range slices.Sorted(maps.Keys(named)) {
		for _, name := range named[key] {
			if !slices.ContainsFunc(l.tools, func(d definition) bool { return d.name == name }) {
				warning := fmt.Sprintf("%q is listed under %s, but the server has no usable tool of that name", name, key)
				l.warnings = append(l.warnings, warning)
			}
		}
	}
	if extra := len(l.tools) - maxTools; extra > 0 {
		l.warnings = append(l.warnings, fmt.Sprintf("%d tools past the first %d are left out; choose some under tools", extra, maxTools))
		l.tools = slices.Clone(l.tools[:maxTools])
	}
}

// truncate cuts a text that is longer than limit bytes, and marks the cut.
func truncate(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}
