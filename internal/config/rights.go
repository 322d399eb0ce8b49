package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"gatewayd/internal/agent"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/skill"
)

// validateRights refuses the limits that would have no effect, since the operator relies on them.
func (c *Config) validateRights(fault func(key, cause, fix string)) {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		settings := c.Agents[name]
		inAgent := func(key, cause, fix string) { fault("agents."+name+"."+key, cause, fix) }
		c.validateToolAccess(settings, inAgent)
		c.validateCostBudgets(settings, inAgent)
		if len(settings.Skills) > 0 && !slices.Contains(settings.Tools, skill.Name) {
			inAgent("skills", "the agent has no tool with which to read them", "add skill to its tools")
		}
	}
}

func (c *Config) validateToolAccess(settings agent.Config, fault func(key, cause, fix string)) {
	for i, rule := range settings.ToolAccess {
		for _, name := range rule.Tools {
			if !c.mayMatchTool(strings.ToLower(name)) {
				fault(fmt.Sprintf("tool_access[%d].tools", i), fmt.Sprintf("no tool is named %q", name), suggestTool(name, settings))
			}
		}
	}
}

// mayMatchTool is mayHaveTool for a name that may end in *.
func (c *Config) mayMatchTool(name string) bool {
	prefix, isPattern := strings.CutSuffix(name, "*")
	if strings.Contains(prefix, "*") {
		return false
	}
	startsBuiltIn := slices.ContainsFunc(tools.BuiltIn(), func(tool string) bool { return strings.HasPrefix(tool, prefix) })
	return c.mayHaveTool(prefix) || (isPattern && startsBuiltIn)
}

func (c *Config) validateCostBudgets(settings agent.Config, fault func(key, cause, fix string)) {
	hasPrices := func(model string) bool { return c.Models[model].Prices != llm.Prices{} }
	if hasPrices(settings.Model) || slices.ContainsFunc(settings.Models, hasPrices) {
		return
	}
	for _, budget := range settings.Budget.ForPeriods() {
		if budget.InMoney {
			fault("budget."+string(budget.Key), "the agent's model has no prices, so this would never be spent",
				"set models."+settings.Model+".prices, or use a budget in tokens")
		}
	}
}

// departmentKeys lists those of a bot's settings that name departments.
func departmentKeys(bot Bot) (keys []string) {
	if len(bot.AllowDepartments) > 0 {
		keys = append(keys, "allow_departments")
	}
	for i, entry := range bot.Chats {
		if len(entry.AllowDepartments) > 0 {
			keys = append(keys, fmt.Sprintf("chats[%d].allow_departments", i))
		}
	}
	for i := range bot.Routes {
		keys = append(keys, fmt.Sprintf("routes[%d].departments", i))
	}
	return keys
}

// NeedsDepartments reports whether anyone's rights with a bot depend on their department.
func (c *Config) NeedsDepartments(bot Bot) bool {
	return len(departmentKeys(bot)) > 0 || slices.ContainsFunc(bot.AgentNames(), func(name string) bool {
		return c.Agents[name].ToolAccess.NameDepartments()
	})
}
