// Package mcptarget makes a configured MCP server something that a person can connect or install.
package mcptarget

import (
	"context"
	"fmt"
	"strings"

	"gatewayd/internal/connections"
	"gatewayd/internal/tools/connect"
	"gatewayd/internal/tools/connect/oauth"
	"gatewayd/internal/tools/mcp"
)

// Target is one MCP server. It implements [connect.Target].
type Target struct {
	Name   string
	Server mcp.Config
	Hub    *mcp.Hub
	// RedirectURL is where authorisation servers send people back to.
	RedirectURL string
	// PlatformFlow returns the flow for a server that takes a person's own account on their bot's chat platform.
	// It returns a [connections.Failure] if the bot is not on the platform that the server needs.
	PlatformFlow func(bot string, scopes []string) (connect.Flow, error)
}

// Kind implements [connect.Target].
func (t Target) Kind() connections.Kind { return t.Server.Kind() }

// Description implements [connect.Target].
func (t Target) Description() string { return t.Server.Description }

// InCatalogue implements [connect.Target].
func (t Target) InCatalogue() bool { return t.Server.Catalogue }

// Audience is the server's URL without its query, which may hold a key that the operator rotates.
func (t Target) Audience() string {
	address, _, _ := strings.Cut(t.Server.URL, "?")
	return address
}

// Flow implements [connect.Target].
func (t Target) Flow(p connections.Person) (connect.Flow, error) {
	switch t.Kind() {
	case connections.OAuth:
		return oauth.Flow{Server: t.Server, RedirectURL: t.RedirectURL}, nil
	case connections.Install:
		return connect.InstallFlow{}, nil
	}
	return t.PlatformFlow(p.Bot, t.Server.Scopes)
}

// Verify opens a session with the server, using the grant's token if it has one.
func (t Target) Verify(ctx context.Context, grant connections.Grant) error {
	if err := mcp.Probe(ctx, t.Server, grant.AccessToken); err != nil {
		return fmt.Errorf("the server does not work: %w", err)
	}
	return nil
}

// ConnectedNote implements [connect.Target].
func (t Target) ConnectedNote() string {
	offered := "The tools of " + t.Name + " are on offer now, "
	switch t.Kind() {
	case connections.OAuth:
		return offered + "and act as the person's own account there."
	case connections.Install:
		return offered + "in this person's turns."
	}
	return offered + "and act as the person's own account on this chat platform."
}

// CountTools starts the server for the person if it is not running, and counts its tools.
func (t Target) CountTools(
	ctx context.Context, p connections.Person, c connections.Connection, credentials connect.Credentials,
) (count int, problem string) {
	return t.Hub.CountTools(ctx, p, c, credentials)
}
