package mcp

import (
	"context"
	"slices"
	"strings"

	"gatewayd/internal/tools"
)

// Source supplies the tools of those of the named servers that all people share. It follows [Hub.Reload].
func (h *Hub) Source(names []string) tools.Source {
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return source(func(context.Context, tools.Scope) (servers []*server) {
		for _, name := range names {
			if server, ok := h.server(name); ok {
				servers = append(servers, server)
			}
		}
		return servers
	})
}

// source is a [tools.Source] made from a function that returns the servers of one turn.
type source func(context.Context, tools.Scope) []*server

// Tools returns the servers' current tools. It waits only for a server that has just been started.
func (s source) Tools(ctx context.Context, scope tools.Scope) []tools.Tool {
	var all []tools.Tool
	for _, server := range s(ctx, scope) {
		for _, tool := range server.awaitStartup(ctx).tools {
			all = append(all, tool)
		}
	}
	return all
}

// awaitStartup waits until the server has connected or failed once, or its startupWait has passed.
func (s *server) awaitStartup(ctx context.Context) *state {
	ctx, cancel := context.WithDeadline(ctx, s.started.Add(s.timing.startupWait))
	defer cancel()
	return s.await(ctx, func(now *state) bool { return now.session != nil || now.lastError != "" })
}

// Await returns the tool with this name. It waits while the server that could own the name is not connected.
func (s source) Await(ctx context.Context, scope tools.Scope, name string) (tools.Tool, bool) {
	for _, server := range s(ctx, scope) {
		if !server.couldOwn(name) {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, server.config.Timeout)
		now := server.await(ctx, (*state).usable)
		cancel()
		if tool, ok := now.find(name); ok {
			return tool, true
		}
	}
	return nil, false
}

func (s *server) couldOwn(name string) bool {
	if len(s.config.Tools) > 0 {
		return slices.ContainsFunc(s.config.Tools, func(tool string) bool { return toolName(s.name, tool) == name })
	}
	return strings.HasPrefix(name, toolPrefix(s.name)) && len(name) <= maxName && safeName(name) == name
}
