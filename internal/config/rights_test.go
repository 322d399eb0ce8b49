package config

import "testing"

func TestRightsAndHooksThatCouldNotWorkAreRefused(t *testing.T) {
	const slackBot = modelOnly + "bots:\n  main:\n    platform: slack\n    bot_token: xoxb-1\n    app_token: xapp-1\n"
	for want, text := range map[string]string{
		`tool_access.0.tools*"shel"*shell`:      oneBot + "agents: {default: {tool_access: [{tools: [shel]}]}}",
		`tool_access.0.tools*"jira__`:           oneBot + `agents: {default: {tool_access: [{tools: ["jira__*"]}]}}`,
		"tool_access.0.users*a space":           oneBot + "agents: {default: {tool_access: [{tools: [shell], users: [Li Na]}]}}",
		"budget.monthly_cost*no prices":         oneBot + "agents: {default: {budget: {monthly_cost: 100}}}",
		"skills*no tool":                        oneBot + "agents: {default: {skills: [travel]}}",
		`routes.0.agent*"legal"`:                oneBot + "    routes: [{departments: [od-1], agent: legal}]",
		"routes.0.agent":                        oneBot + "    routes: [{departments: [od-1]}]",
		"routes.0.departments*only Feishu":      slackBot + "    routes: [{departments: [od-1], agent: default}]",
		"chats.0.allow_departments*only Feishu": slackBot + "    chats: [{id: C1, allow_departments: [od-1]}]",
		"hooks.ci.token*guessed":                oneBot + "hooks: {ci: {chat: oc_1, token: short}}",
		"hooks.ci.token*http.token or a key":    oneBot + "http: {token: the-same-token}\nhooks: {ci: {chat: oc_1, token: the-same-token}}",
	} {
		t.Run(want, func(t *testing.T) {
			_, err := yamlFile(text).load(t)
			wantFaults(t, err, want)
		})
	}
}

func TestAnEmptyListOfSkillsDiffersFromNone(t *testing.T) {
	cfg := yamlFile(modelOnly + "agents: {all: {tools: [skill]}, none: {tools: [skill], skills: []}}").mustLoad(t)
	if cfg.Agents["all"].Skills != nil || cfg.Agents["none"].Skills == nil {
		t.Errorf("the skills are %#v and %#v", cfg.Agents["all"].Skills, cfg.Agents["none"].Skills)
	}
}
