package feishu

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gatewayd/internal/chat"
)

// ScopeOffline lets a person's token be refreshed. It grants nothing by itself.
const ScopeOffline = "offline_access"

// checkUserScopes reports, for each tool, the scopes that the app may not ask people for.
func (c *client) checkUserScopes(ctx context.Context, byTool map[string][]string) (findings []chat.Finding) {
	const subject = "user scopes"
	if len(byTool) == 0 {
		return nil
	}
	granted, err := c.UserScopes(ctx)
	if err != nil {
		return nil // the check of the app's own scopes has reported it
	}
	report := func(missing []string, loss string) {
		names := strings.Join(missing, ", ")
		findings = append(findings, chat.Finding{
			Subject: subject, Detail: loss + " without " + names, Minor: true,
			Fix: "in the developer console, grant these as user scopes and publish a version",
		})
	}
	for _, tool := range slices.Sorted(maps.Keys(byTool)) {
		missing := slices.DeleteFunc(slices.Clone(byTool[tool]), func(scope string) bool { return slices.Contains(granted, scope) })
		if len(missing) > 0 {
			report(missing, tool+" cannot do all of its work")
		}
	}
	if !slices.Contains(granted, ScopeOffline) {
		report([]string{ScopeOffline}, "nobody can connect their account")
	}
	if findings == nil {
		return []chat.Finding{{Subject: subject, Detail: "all that the Feishu tools need are granted"}}
	}
	return findings
}
