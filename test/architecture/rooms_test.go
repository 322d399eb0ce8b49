// Package architecture fails on an import that the design forbids.
package architecture

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// rooms says which other rooms of internal/ each room may import. A package is in the room
// with the longest matching name, and may also import its own parents and subpackages.
// A new package outside every room needs a line here.
var rooms = map[string][]string{
	"config":                   {"chat", "connections", "redact", "tools"}, // and see mayImportRoom
	"server":                   {"gateway", "markdown", "executor", "store", "chat", "transcript", "connections", "workspace"},
	"gateway":                  {"agent", "llm", "tools", "store", "assistant", "chat", "transcript", "connections", "markdown", "redact", "executor", "workspace"},
	"platforms/feishu":         {"chat", "markdown", "executor"},
	"platforms/feishu/account": {"connections", "platforms/feishu/api"},
	"platforms/feishu/api":     {"chat", "executor"},
	"platforms/slack":          {"chat", "markdown", "executor"},
	"platforms/telegram":       {"chat", "markdown", "executor"},
	"platforms/web":            {"chat", "markdown", "executor"},
	"platforms":                {"chat", "markdown", "executor"}, // what the adapters share
	"agent":                    {"compressor", "guardrails", "llm", "tools", "transcript", "workspace"},
	"tools":                    {"connections", "assistant", "transcript", "redact", "workspace"},
	"compressor":               {"llm", "transcript", "workspace"},
	"llm":                      {"transcript", "redact"},
	"store":                    {"chat", "transcript", "connections", "assistant"},
	"store/backup":             {"workspace"},
	"connections":              nil,
	"assistant":                nil,
	"guardrails":               nil,
	"transcript":               nil,
	"chat":                     nil,
	"markdown":                 nil,
	"executor":                 nil,
	"workspace":                {"chat"},
	"outbound":                 nil, // any package may import it
	"redact":                   nil,
}

// confined gives the only rooms that may import a library.
var confined = map[string][]string{
	"github.com/larksuite/oapi-sdk-go": {"platforms/feishu", "platforms/feishu/api"},
	"github.com/slack-go/slack":        {"platforms/slack"},
	"github.com/go-telegram/bot":       {"platforms/telegram"},
	"database/sql":                     {"store"},
	"github.com/jackc/pgx":             {"store"},
	"modernc.org/sqlite":               {"store"},
}

const (
	module   = "gatewayd/"
	internal = module + "internal/"
)

// within reports whether the package path is parent or lies below it.
func within(path, parent string) bool { return strings.HasPrefix(path+"/", parent+"/") }

func roomOf(path string) (room string) {
	for name := range rooms {
		if within(path, internal+name) && len(name) > len(room) {
			room = name
		}
	}
	return room
}

// judge says why the package from may not import the package to, or returns nil.
func (tree sourceTree) judge(from, to string) error {
	room := roomOf(from)
	for library, owners := range confined {
		if within(to, library) && !slices.Contains(owners, room) {
			return fmt.Errorf("only %v may use that library", owners)
		}
	}
	switch {
	case within(to, module+"test"):
		return errors.New("only tests may import test/")
	case !strings.HasPrefix(to, module), within(from, module+"cmd"), tree.mayImportRoom(from, to):
		return nil
	}
	return fmt.Errorf("the room %q may import only %v", room, rooms[room])
}

func (tree sourceTree) mayImportRoom(from, to string) bool {
	room, target := roomOf(from), roomOf(to)
	switch {
	case target == room, target == "outbound", within(from, to), within(to, from):
		return true
	case room == "config":
		return tree[to].hasOptions || slices.Contains(rooms[room], target)
	}
	return slices.Contains(rooms[room], target)
}
