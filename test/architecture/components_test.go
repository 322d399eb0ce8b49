// Package architecture fails on an import that the design forbids.
package architecture

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// components says which other components of internal/ each component may import. A package is in the component
// with the longest matching name, and may also import its own parents and subpackages.
// A new package outside every component needs a line here.
var components = map[string][]string{
	"config":                   {"workspace", "chat", "connections", "redact", "tools", "tools/searchknowledge", "platforms/feishu/drive"}, // and see mayImportComponent
	"server":                   {"platforms/feishu/api", "knowledge", "gateway", "markdown", "executor", "store", "chat", "transcript", "connections", "workspace"},
	"gateway":                  {"moderation", "agent", "llm", "tools", "tools/searchknowledge", "store", "assistant", "chat", "transcript", "connections", "markdown", "redact", "executor", "workspace", "documents"},
	"platforms/dingtalk":       {"chat", "markdown", "executor"},
	"platforms/feishu":         {"chat", "markdown", "executor"},
	"platforms/feishu/account": {"connections", "platforms/feishu/api"},
	"platforms/feishu/api":     {"chat", "executor"},
	"platforms/feishu/drive":   {"chat", "documents", "markdown", "platforms/feishu/api"},
	"platforms/slack":          {"chat", "markdown", "executor"},
	"platforms/telegram":       {"chat", "markdown", "executor"},
	"platforms/web":            {"chat", "markdown", "executor"},
	"platforms/wecom":          {"chat", "markdown", "executor"},
	"platforms":                {"chat", "markdown", "executor"}, // what the adapters share
	"agent":                    {"moderation", "compressor", "guardrails", "llm", "tools", "transcript", "workspace"},
	"tools":                    {"connections", "assistant", "chat", "transcript", "redact", "workspace", "documents"},
	"tools/feishu":             {"tools", "assistant", "chat", "connections", "documents", "markdown", "transcript", "workspace", "platforms/feishu/api", "platforms/feishu/drive"},
	"compressor":               {"llm", "transcript", "workspace"},
	"llm":                      {"transcript", "redact", "documents", "workspace"},
	"knowledge":                {"moderation", "store", "fulltext", "documents", "llm", "tools"},
	"knowledge/feishu":         {"documents", "executor", "platforms", "platforms/feishu/api", "platforms/feishu/drive"},
	"tools/searchknowledge":    {"knowledge", "chat", "markdown"},
	"fulltext":                 nil,
	"store":                    {"fulltext", "chat", "transcript", "connections", "assistant"},
	"store/backup":             {"workspace"},
	"connections":              nil,
	"assistant":                nil,
	"moderation":               nil,
	"guardrails":               nil,
	"transcript":               nil,
	"chat":                     nil,
	"markdown":                 nil,
	"executor":                 nil,
	"workspace":                {"chat"},
	"documents":                nil,
	"memlimit":                 nil,            // any package may import it
	"outbound":                 nil,            // any package may import it
	"tracing":                  {"transcript"}, // any package may import it
	"redact":                   nil,
}

// confined gives the only components that may import a library.
var confined = map[string][]string{
	"github.com/larksuite/oapi-sdk-go": {"platforms/feishu", "platforms/feishu/api"},
	"github.com/slack-go/slack":        {"platforms/slack"},
	"github.com/go-telegram/bot":       {"platforms/telegram"},
	"database/sql":                     {"store"},
	"github.com/jackc/pgx":             {"store"},
	"go.opentelemetry.io":              {"tracing"},
	"modernc.org":                      {"store"},
}

const (
	module   = "gatewayd/"
	internal = module + "internal/"
)

// within reports whether the package path is parent or lies below it.
func within(path, parent string) bool { return strings.HasPrefix(path+"/", parent+"/") }

func componentOf(path string) (component string) {
	for name := range components {
		if within(path, internal+name) && len(name) > len(component) {
			component = name
		}
	}
	return component
}

// judge says why the package from may not import the package to, or returns nil.
func (tree sourceTree) judge(from, to string) error {
	component := componentOf(from)
	for library, owners := range confined {
		if within(to, library) && !slices.Contains(owners, component) {
			return fmt.Errorf("only %v may use that library", owners)
		}
	}
	switch {
	case within(to, module+"test"):
		return errors.New("only tests may import test/")
	case !strings.HasPrefix(to, module), within(from, module+"cmd"), tree.mayImportComponent(from, to):
		return nil
	}
	return fmt.Errorf("the component %q may import only %v", component, components[component])
}

func (tree sourceTree) mayImportComponent(from, to string) bool {
	component, target := componentOf(from), componentOf(to)
	switch {
	case target == component, target == "outbound", target == "memlimit", target == "tracing", within(from, to), within(to, from):
		return true
	case component == "config":
		return tree[to].hasOptions || slices.Contains(components[component], target)
	}
	return slices.Contains(components[component], target)
}
