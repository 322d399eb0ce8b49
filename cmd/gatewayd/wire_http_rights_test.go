package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// allowedKeys says which of the test's keys may call the routes that begin in each way. The longest
// match counts. A key is named by its role, and one whose name ends in -main is only for the bot main.
var allowedKeys = map[string]string{
	"GET /api/v1/openapi.yaml": everyKey,
	"GET /api/v1/session":      everyKey,
	"DELETE /api/v1/session":   everyKey,

	"GET /api/v1/overview": viewers,
	"GET /api/v1/bots":     viewers,
	"GET /api/v1/agents":   viewers,
	"GET /api/v1/activity": viewers,
	"GET /api/v1/usage":    viewers,
	"GET /api/v1/feedback": viewers,

	"POST /api/v1/messages": "sender sender-main " + operators,
	"GET /v1/":              "sender operator admin",
	"POST /v1/":             "sender operator admin",
	"GET /api/v1/chats/":    "operator admin",
	"POST /api/v1/chats/":   "operator admin",

	"GET /api/v1/conversations":  operators,
	"POST /api/v1/conversations": operators,
	"GET /api/v1/names":          operators,
	"GET /api/v1/feedback/turns": operators,
	"GET /api/v1/prompts/":       operators,
	"GET /api/v1/unanswered":     operators,
	"GET /api/v1/undelivered":    operators,
	"POST /api/v1/undelivered":   operators,
	"GET /api/v1/waiting":        operators,
	"GET /api/v1/approvals":      operators,
	"POST /api/v1/approvals":     operators,
	"GET /api/v1/admissions":     operators,
	"POST /api/v1/admissions":    operators,

	"GET /api/v1/audit":     admins,
	"POST /api/v1/erasures": admins,
	"GET /api/v1/erasures/": admins,
	"GET /api/v1/knowledge": "admin",
	"GET /debug/pprof/":     "admin",
}

const (
	admins    = "admin admin-main"
	operators = "operator operator-main " + admins
	viewers   = "viewer viewer-main " + operators
	everyKey  = "sender sender-main " + viewers
)

func TestEveryRouteOpensOnlyToItsRoles(t *testing.T) {
	d := startDaemon(t, ", pprof: true, keys: ["+keySettings()+"]")
	access := d.config.HTTP.Access
	for i, key := range access.Keys {
		if strings.HasSuffix(key.Name, "-main") { // the daemon has no such bot, so its file could not name it
			access.Keys[i].Bots = []string{"main"}
		}
	}
	d.applyAccess(t.Context(), d.config)

	left, leave := context.WithCancel(t.Context())
	leave() // streams and profiles end at once for a client that has left
	parameter := regexp.MustCompile(`\{\w+\}|\*`)
	for _, route := range walk(t, d.http.routes.main) {
		if slices.Contains(openRoutes, route) || route == "POST /api/v1/session" {
			continue
		}
		allowed := keysAllowedOn(route)
		if allowed == nil {
			t.Errorf("%s must be listed in allowedKeys or in openRoutes", route)
		}
		for key := range strings.FieldsSeq(everyKey) {
			w := call(left, d.http.routes.main, parameter.ReplaceAllString(route, "1"), "", "Authorization: Bearer token-of-"+key)
			refused := w.Code == http.StatusForbidden && reasonOf(w) != ""
			if w.Code == http.StatusUnauthorized || refused == slices.Contains(allowed, key) {
				t.Errorf("%s as %s: got %d %.200s", route, key, w.Code, w.Body)
			}
		}
	}
}

func keySettings() string {
	var keys []string
	for name := range strings.FieldsSeq(everyKey) {
		keys = append(keys, fmt.Sprintf("{name: %s, token: token-of-%s, role: %s}", name, name, strings.TrimSuffix(name, "-main")))
	}
	return strings.Join(keys, ", ")
}

func keysAllowedOn(route string) []string {
	for ; route != ""; route = route[:len(route)-1] {
		if keys, listed := allowedKeys[route]; listed {
			return strings.Fields(keys)
		}
	}
	return nil
}

func TestFaultyKeysAndSignInAreExplained(t *testing.T) {
	const oidc = "public_url: 'https://a.example', login: {oidc: {issuer: 'https://b.example/', client_id: c}}, "
	for settings, want := range map[string]string{
		"keys: [{name: a, token: long-enough}]":                                                        "role",
		"keys: [{name: a, token: long-enough, role: root}]":                                            "viewer",
		"keys: [{name: a, token: short, role: admin}]":                                                 "short enough to be guessed",
		"keys: [{name: a b, token: long-enough, role: admin}]":                                         "cannot name a key",
		"token: long-enough, keys: [{name: a, token: long-enough, role: viewer}]":                      "is the same",
		"keys: [{name: a, token: long-enough, role: admin}, {name: a, token: other-one, role: admin}]": "another key has this name",
		"keys: [{name: a, token: long-enough, role: admin, bots: [wbe]}]":                              `no bot is named "wbe"`,
		oidc + "members: [{id: a, role: admin, bots: [hr]}]":                                           `no bot is named "hr"`,
		"members: [{id: a, role: admin}]":                                                              "no way to sign in",
		"login: {oidc: {issuer: 'https://b.example', client_id: c}}":                                   "is required with http.login",
		"login: {oidc: {issuer: b.example, client_id: c}}":                                             "the provider's URL",
		"login: {oidc: {issuer: 'https://b.example'}}":                                                 "client_id",
		"login: {feishu: main}":                                                                        "http.login.feishu",
		"trusted_proxies: [nginx]":                                                                     "no IP address or range",
	} {
		chdirToConfig(t, onlyAModel+"http: {"+settings+"}\n")
		if status, _, stderr := runCommand(t, "check"); status != 2 || !strings.Contains(stderr, want) || strings.Contains(stderr, "long-enough") {
			t.Errorf("%s: got %d, %s", settings, status, stderr)
		}
	}
}
