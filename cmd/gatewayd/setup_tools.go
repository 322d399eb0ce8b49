package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatewayd/internal/platforms/feishu"
)

const feishuToolPrefix = "feishu_"

// feishuToolChoices returns the names of the Feishu tools without their prefix.
func feishuToolChoices() (choices []string) {
	for _, definition := range new(daemon).feishuToolDefinitions() {
		choices = append(choices, strings.TrimPrefix(definition.Name, feishuToolPrefix))
	}
	return choices
}

// chooseFeishuTools checks the flag --feishu-tools, and adds the tools that it names to the draft.
func (w *wizard) chooseFeishuTools() error {
	choices := feishuToolChoices()
	var names []string
	for _, typed := range w.feishuTools {
		switch choice := strings.TrimPrefix(strings.TrimSpace(typed), feishuToolPrefix); {
		case choice == "all":
			for _, choice := range choices {
				names = append(names, feishuToolPrefix+choice)
			}
		case slices.Contains(choices, choice):
			names = append(names, feishuToolPrefix+choice)
		default:
			return usageError{fmt.Errorf("--feishu-tools takes all, or some of %s, not %q", strings.Join(choices, ", "), typed)}
		}
	}
	w.draft.toolScopes = new(daemon).feishuToolScopes(names)
	return nil
}

// moreTools returns the draft's Feishu tools, each after a comma, to end the agent's list of tools.
func (d configDraft) moreTools() (list string) {
	for _, name := range slices.Sorted(maps.Keys(d.toolScopes)) {
		list += ", " + name
	}
	return list
}

// userScopes returns the user scopes of all the draft's Feishu tools.
func (d configDraft) userScopes() []string {
	scopes := slices.Concat(slices.Collect(maps.Values(d.toolScopes))...)
	slices.Sort(scopes)
	return slices.Compact(scopes)
}

// printToolNeeds says what an existing app must be given for the draft's Feishu tools.
func (w *wizard) printToolNeeds() {
	if len(w.draft.toolScopes) == 0 {
		return
	}
	w.printLine("\nFor the Feishu tools, import these scopes in the developer console, add the event %s, and publish a version:", feishu.EventDeparture)
	w.printLine(`{"scopes": {"tenant": %s, "user": %s}}`, yamlList(feishu.ScopeDeparture), yamlList(append(w.draft.userScopes(), feishu.ScopeOffline)...))
}
