package people

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"gatewayd/internal/tools/feishu"
)

// ScopeChats is needed to find a group by its name.
const ScopeChats = "im:chat:read"

func isThisChat(reference string) bool { return reference == "" || reference == "this" }

func isChatID(reference string) bool { return strings.HasPrefix(reference, "oc_") }

// ScopesForChat returns the scopes that [ResolveChat] needs for a reference.
func ScopesForChat(reference string) []string {
	if !isThisChat(reference) && !isChatID(reference) {
		return []string{ScopeChats}
	}
	return nil
}

// Chat is a group or a direct chat.
type Chat struct {
	ID string
	// Name is empty unless the chat was found by a name.
	Name string
}

// Heading returns a line that says which chat a name was taken for, since a part of a name is enough to find one.
func (c Chat) Heading() string {
	if c.Name == "" {
		return ""
	}
	return fmt.Sprintf("Chat: %s (%s)\n", feishu.OneLine(c.Name), c.ID)
}

// ResolveChat finds a group by its name or id. An empty reference, or "this", means the current chat.
func ResolveChat(ctx context.Context, asker *feishu.Asker, reference string) (Chat, error) {
	switch {
	case isThisChat(reference) && !isChatID(asker.Scope.Chat): // as in a document's comments
		return Chat{}, errors.New("this request was not made in a chat, so name the group")
	case isThisChat(reference):
		return Chat{ID: asker.Scope.Chat}, nil
	case isChatID(reference):
		return Chat{ID: reference}, nil
	}
	type group struct {
		ID          string `json:"chat_id"`
		Name        string `json:"name"`
		Description string `json:"description"`
	}
	request := feishu.Request{Scopes: []string{ScopeChats}, Path: "/im/v1/chats/search", Query: url.Values{"query": {reference}}}
	groups, _, err := feishu.List[group](ctx, asker, request, maxMatches, maxMatches)
	if err != nil {
		return Chat{}, err
	}
	exact := slices.DeleteFunc(slices.Clone(groups), func(g group) bool { return !strings.EqualFold(g.Name, reference) })
	if len(exact) > 0 {
		groups = exact
	}
	switch len(groups) {
	case 0:
		return Chat{}, fmt.Errorf("the person has no group that matches %.60q", reference)
	case 1:
		return Chat{ID: groups[0].ID, Name: groups[0].Name}, nil
	}
	var lines []string
	for _, g := range groups {
		lines = append(lines, fmt.Sprintf("- %s (%s)", feishu.OneLine(g.Name+" "+g.Description), g.ID))
	}
	return Chat{}, fmt.Errorf("several groups match %.60q. Ask the person which one they mean, and give that id:\n%s",
		reference, strings.Join(lines, "\n"))
}
