package people

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"gatewayd/internal/tools/feishu"
)

// ScopeChats is needed to find a group by its name.
const ScopeChats = "im:chat:read"

func isThisChat(reference string) bool { return reference == "" || reference == "this" }

func isChatName(reference string) bool {
	return !isThisChat(reference) && !strings.HasPrefix(reference, "oc_")
}

// ScopesForChat returns the scopes that [ResolveChat] needs for a reference.
func ScopesForChat(reference string) []string {
	if isChatName(reference) {
		return []string{ScopeChats}
	}
	return nil
}

// ResolveChat returns the id of a group that is given by its name or id. An empty reference, or "this", means the current chat.
func ResolveChat(ctx context.Context, asker *feishu.Asker, reference string) (string, error) {
	if isThisChat(reference) {
		return asker.Scope.Chat, nil
	}
	if !isChatName(reference) {
		return reference, nil
	}
	type group struct {
		ID          string `json:"chat_id"`
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	request := feishu.Request{Scopes: []string{ScopeChats}, Path: "/im/v1/chats/search", Query: url.Values{"query": {reference}}}
	groups, _, err := feishu.List[group](ctx, asker, request, maxMatches, maxMatches)
	if err != nil {
		return "", err
	}
	exact := slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return !strings.EqualFold(g.Name, reference) })
	if len(exact) > 0 {
		groups = exact
	}
	switch len(groups) {
	case 0:
		return "", fmt.Errorf("the person has no group that matches %.60q", reference)
	case 1:
		return groups[0].ID, nil
	}
	var lines []string
	for _, g := range groups {
		lines = append(lines, fmt.Sprintf("- %s (%s)", feishu.OneLine(g.Name+" "+g.Description), g.ID))
	}
	return "", fmt.Errorf("several groups match %.60q. Ask the person which one they mean, and give that id:\n%s",
		reference, strings.Join(lines, "\n"))
}
