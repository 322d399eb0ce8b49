// Package people is the tool feishu_people. It also finds the people and groups that the other Feishu tools are given by name.
package people

import (
	"context"
	"fmt"
	"strings"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
)

const (
	scopeMembers = "im:chat.members:read"

	membersPerPage = 100
	// maxMembers is how many members of a chat are looked through.
	maxMembers = 5000
)

const (
	description = `Look people up in Feishu. The other Feishu tools take names directly. Actions, with their arguments (? means optional):
find(name): colleagues, with their departments and ids. If several match, ask which one is meant.
members(chat?, name?): the names and ids of a chat's members.`
	schema = `{"type":"object","required":["action"],"additionalProperties":false,"properties":{
"action":{"type":"string","enum":["find","members"]},
"name":{"type":"string","description":"A name or part of one, without a title such as 总, 老师 or Dr."},
"chat":{"type":"string","description":"A group's name or id (oc_…). Default: this chat."}}}`
)

type arguments struct {
	Name string `json:"name"`
	Chat string `json:"chat"`
}

// Definition returns the tool.
func Definition() feishu.Definition {
	return feishu.Define("feishu_people", description, schema, map[string]feishu.Action[arguments]{
		"find": {Takes: []string{"name"}, Scopes: []string{scopeSearch, scopeContacts, scopeDepartments}, Run: find},
		"members": {
			Takes:  []string{"chat", "name"},
			Scopes: []string{scopeMembers}, OccasionalScopes: []string{ScopeChats}, Run: members,
			ScopesFor: func(args arguments) []string { return ScopesForChat(args.Chat) },
		},
	})
}

func find(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	matches, more, err := search(ctx, asker, trim(args.Name))
	switch {
	case err != nil:
		return tools.Result{}, err
	case len(matches) == 0:
		return feishu.Text("No colleague matches. People outside the company, and those who have left, are not found."), nil
	}
	text := listMatches(ctx, asker, matches)
	if more {
		text += "\nThere are more. Give more of the name."
	} else if len(matches) > 1 {
		text += "\nSeveral match. Do not guess which one is meant."
	}
	return tools.Result{Text: text}, nil
}

func members(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	chat, err := ResolveChat(ctx, asker, args.Chat)
	if err != nil {
		return tools.Result{}, err
	}
	type member struct {
		ID   string `json:"member_id"`
		Name string `json:"name"`
	}
	request := feishu.Request{Scopes: []string{scopeMembers}, Path: feishu.Path("/im/v1/chats/%s/members", chat.ID)}
	all, more, err := feishu.List[member](ctx, asker, request, membersPerPage, maxMembers)
	if err != nil {
		return tools.Result{}, err
	}
	var lines []string
	for _, m := range all {
		if strings.Contains(strings.ToLower(m.Name), strings.ToLower(trim(args.Name))) {
			lines = append(lines, fmt.Sprintf("- %s (%s)", feishu.OneLine(m.Name), m.ID))
		}
	}
	heading := fmt.Sprintf("The chat has %d members, not counting bots.", len(all))
	if more {
		heading = fmt.Sprintf("The chat has more than %d members, and only those were read.", len(all))
	}
	if args.Name != "" {
		heading += fmt.Sprintf(" %d of them match.", len(lines))
	}
	if shown := feishu.CountFitting(lines); shown < len(lines) {
		heading += fmt.Sprintf(" Only %d are shown; give a name to find others.", shown)
		lines = lines[:shown]
	}
	return tools.Result{Text: chat.Heading() + heading + "\n" + strings.Join(lines, "\n"), ChatMaySee: chat.ID == asker.Scope.Chat}, nil
}
