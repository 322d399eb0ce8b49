package mcp

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"gatewayd/internal/connections"
)

// Config describes one MCP server. It has either a URL or a Command.
type Config struct {
	// URL is the address of a streamable HTTP server. It is not tagged as one, because
	// servers tell /mcp from /mcp/.
	URL string `mapstructure:"url"`
	// Headers, each "Name: value", go with every request to URL.
	Headers []string `mapstructure:"headers" verbatim:"true" secret:"true" pairs:":"`
	// Command is a program and its arguments. The session runs over its stdio.
	Command []string `mapstructure:"command" verbatim:"true"`
	// Env, each "NAME=value", is added to the few variables that Command inherits.
	Env []string `mapstructure:"env" verbatim:"true" secret:"true" pairs:"="`
	// Approval says which calls need one. "writes" is every tool not marked read-only.
	Approval string `mapstructure:"approval" default:"writes" oneof:"writes always never"`
	// Tools lists, by the server's own names, the tools to offer. Empty means all.
	Tools []string `mapstructure:"tools"`
	// Pollers and Senders declare traits for which MCP has no annotation, by the server's own names.
	// A sender written "tool:argument" is limited for each value of that argument.
	Pollers []string `mapstructure:"pollers"`
	Senders []string `mapstructure:"senders"`
	// Timeout bounds one call, including any wait for the server to come back.
	Timeout time.Duration `mapstructure:"timeout" default:"1m" min:"1s" max:"24h"`
	// Description tells the model what the server is for, ahead of each tool's own description.
	Description string `mapstructure:"description"`
	// SendAsker tells the server, with each call, for whom it is made.
	SendAsker bool `mapstructure:"send_asker"`

	// Catalogue hides the server from each person until they have installed it, which needs approval.
	Catalogue bool `mapstructure:"catalogue"`
	// Auth says whose account each person must connect: one at the server's own authorisation server, or their Feishu account.
	Auth   string   `mapstructure:"auth" default:"none" oneof:"none oauth feishu"`
	Scopes []string `mapstructure:"scopes"`
	// ClientID and ClientSecret are for an authorisation server at which clients cannot register themselves.
	ClientID     string `mapstructure:"client_id"`
	ClientSecret string `mapstructure:"client_secret" secret:"true"`
	// TokenHeader, if set, carries the bare token in place of "Authorization: Bearer".
	TokenHeader string      `mapstructure:"token_header"`
	OAuth       OAuthConfig `mapstructure:"oauth"`
}

// Kind says what a person must connect in order to use the server. It is empty if everyone has it.
func (c Config) Kind() connections.Kind {
	switch kind := connections.Kind(c.Auth); {
	case kind == connections.OAuth, kind == connections.Feishu:
		return kind
	case c.Catalogue:
		return connections.Install
	}
	return ""
}

// SignsIn reports whether each person reaches the server with a token of their own.
func (c Config) SignsIn() bool { return c.Kind() != "" && c.Kind() != connections.Install }

// Validate checks the rules across fields. It quotes no value, since any may be a secret.
func (c Config) Validate(fault func(key, cause, fix string)) {
	local := len(c.Command) > 0
	remote := c.URL != ""
	switch {
	case local && remote:
		fault("command", "url is set too", "keep url for a server on the network, or command for a program to start")
	case !local && !remote:
		fault("url", "neither url nor command is set", "set url for a server on the network, or command for a program to start")
	case local && strings.TrimSpace(c.Command[0]) == "":
		fault("command", "the program's name is empty", `write it as ["program", "argument"]`)
	case local && len(c.Headers) > 0:
		fault("headers", "a command is sent no headers", "pass its settings in env")
	case remote && len(c.Env) > 0:
		fault("env", "a url is given no environment", "pass its credentials in headers")
	}
	if remote && !isHTTPURL(c.URL) {
		fault("url", "the value is not an http or https URL", "write it as https://host/mcp")
	}
	for i, entry := range c.Env {
		name, _, ok := strings.Cut(entry, "=")
		if !ok || name == "" || strings.ContainsAny(name, " \t\n") || strings.Contains(entry, "\x00") {
			fault("env", fmt.Sprintf("item %d is not a variable", i+1), `write it as "NAME=value"`)
		}
	}
	for i, entry := range c.Headers {
		if _, _, ok := cutHeader(entry); !ok {
			fault("headers", fmt.Sprintf("item %d is not a header", i+1), `write it on one line, in quotes, as "Name: value"`)
		}
	}
	c.validateAuth(fault)
	c.validateOAuth(fault)
}

func (c Config) validateAuth(fault func(key, cause, fix string)) {
	setsToken := func(entry string) bool {
		name, _, _ := cutHeader(entry)
		return strings.EqualFold(name, cmp.Or(c.TokenHeader, "Authorization"))
	}
	switch {
	case c.SignsIn() && len(c.Command) > 0:
		fault("auth", "a command serves everyone, so it cannot be given one person's token", "run the server over HTTP, and set url")
	case c.SignsIn() && slices.ContainsFunc(c.Headers, setsToken):
		fault("headers", "an item sets the header that carries each person's token", "remove it, or remove auth")
	case c.Kind() != connections.OAuth && c.ClientID != "":
		fault("client_id", "it is used only with auth: oauth", "set that, or remove it")
	case c.ClientID == "" && c.ClientSecret != "":
		fault("client_secret", "client_id is not set", "set the id that came with the secret")
	case !c.SignsIn() && len(c.Scopes) > 0:
		fault("scopes", "they are used only with auth", "set auth to oauth or feishu, or remove them")
	case !c.SignsIn() && c.TokenHeader != "":
		fault("token_header", "it is used only with auth", "set auth to oauth or feishu, or remove it")
	case c.TokenHeader != "" && !httpguts.ValidHeaderFieldName(c.TokenHeader):
		fault("token_header", "the value is not a header's name", "write only the name, such as X-Lark-MCP-UAT")
	}
}

// Header returns Headers in parsed form.
func (c Config) Header() http.Header {
	header := http.Header{}
	for _, entry := range c.Headers {
		name, value, _ := cutHeader(entry)
		header.Add(name, value)
	}
	return header
}

func cutHeader(entry string) (name, value string, ok bool) {
	name, value, ok = strings.Cut(entry, ":")
	value = strings.TrimSpace(value)
	return name, value, ok && httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value)
}

func isHTTPURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Hostname() != "" && (u.Scheme == "http" || u.Scheme == "https")
}
