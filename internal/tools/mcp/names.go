package mcp

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

const (
	maxName   = 64 // what model providers accept
	maxPrefix = 24
	// separator is in no built-in tool's name and in no server's part of a name.
	separator = "__"
)

// toolName is what the model calls a server's tool. It depends on nothing but its arguments, so
// a stored call means the same tool whichever other tools and servers come and go.
func toolName(server, tool string) string {
	name := toolPrefix(server) + safeName(tool)
	if safeName(tool) != tool || len(name) > maxName {
		name = toolPrefix(server) + digest(tool) + "_" + safeName(tool)
	}
	return name[:min(len(name), maxName)]
}

// IsToolOf reports whether a name that the model sees could be that of one of a server's tools.
func IsToolOf(server, name string) bool { return strings.HasPrefix(name, toolPrefix(server)) }

// toolPrefix starts the name of every tool of this server, and of no other server's.
func toolPrefix(server string) string {
	if safeName(server) != server || len(server) > maxPrefix || strings.Contains(server+"_", separator) {
		short := strings.ReplaceAll(safeName(server), "_", "-")
		mark := "-" + digest(server)
		server = short[:min(len(short), maxPrefix-len(mark))] + mark
	}
	return server + separator
}

var unsafeInName = regexp.MustCompile(`[^a-zA-Z0-9-]`)

// safeName replaces each character that model providers refuse in a tool's name.
func safeName(name string) string { return unsafeInName.ReplaceAllString(name, "_") }

// digest tells apart names that become equal when made safe or short.
func digest(name string) string {
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%x", sum[:4])
}
