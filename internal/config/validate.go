package config

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"gatewayd/internal/agent"
	"gatewayd/internal/chat"
	"gatewayd/internal/connections"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/mcp"
	"gatewayd/internal/tools/schedule"
	"gatewayd/internal/tools/searchknowledge"
	"gatewayd/internal/tools/websearch"
)

// A validator is a section with rules that span its fields.
type validator interface {
	Validate(fault func(key, cause, fix string))
}

// validate calls the Validate method of every decoded section in v, inner sections first.
func (l *loader) validate(v reflect.Value, key string) {
	switch shapeOf(v.Type()) {
	case leaf:
	case section:
		for _, f := range fields(v.Type()) {
			if f.appliesIn(v) {
				l.validate(v.FieldByIndex(f.Index), join(key, f.key()))
			}
		}
	case namedEntries:
		for name, entry := range v.Seq2() {
			l.validate(entry, join(key, name.String()))
		}
	case numberedEntries:
		for i, index := range slices.SortedFunc(slices.Values(l.entries[key]), compareIndexes) {
			l.validate(v.Index(i), join(key, index))
		}
	}
	if v.CanAddr() {
		v = v.Addr()
	}
	if rules, ok := reflect.TypeAssert[validator](v); ok {
		rules.Validate(func(relativeKey, cause, fix string) {
			fullKey := join(key, strings.NewReplacer("[", ".", "]", "").Replace(relativeKey))
			if !l.isExplained(fullKey) {
				l.report(l.placeOf(fullKey), fullKey, faultText{cause, fix})
			}
		})
	}
}

// Validate applies the rules that span sections.
func (c *Config) Validate(fault func(key, cause, fix string)) {
	schedule.ValidateZone(c.TimeZone, fault)
	c.validateBots(fault)
	c.validateWorkspaces(fault)
	c.validateRedirect(fault)
	c.validateHTTPAccess(fault)
	c.validateHooks(fault)
	c.validateApprovals(fault)
	c.validateRights(fault)
	c.validateWebSearch(fault)
	c.validateKnowledge(fault)
}

func (c *Config) validateBots(fault func(key, cause, fix string)) {
	botByIdentity := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.Bots)) {
		bot := c.Bots[name]
		if chat.BotID(name) == chat.Web {
			fault("bots."+name, "that is the name of the console's chat", "give the bot another name")
		}
		key, identity := bot.platformConfig().Identity()
		if other, taken := botByIdentity[identity]; taken {
			fault("bots."+name+"."+key, "bot "+other+" uses the same app, so each would get only some of its messages",
				"give each bot its own app, or keep one bot and choose agents under chats")
		} else if identity != "" {
			botByIdentity[identity] = name
		}
		if keys := departmentKeys(bot); len(keys) > 0 && !bot.hasDepartments() {
			fault("bots."+name+"."+keys[0], "only Feishu and DingTalk have departments",
				"list people in allow_users, or let an admin admit them")
		}
	}
}

// validateRedirect refuses OAuth without an address to which people's browsers can come back.
func (c *Config) validateRedirect(fault func(key, cause, fix string)) {
	for _, name := range slices.Sorted(maps.Keys(c.MCPServers)) {
		if c.MCPServers[name].Kind() == connections.OAuth && c.HTTP.PublicURL == "" {
			fault("mcp_servers."+name+".auth", "oauth needs http.public_url",
				"set that to the address at which people's browsers reach http.listen")
		}
	}
}

func (c *Config) validateWebSearch(fault func(key, cause, fix string)) {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		if slices.Contains(c.Agents[name].Tools, websearch.Name) && c.WebSearch.Provider == "" {
			fault("agents."+name+".tools", "web_search needs a search service", "set web_search.provider, with its api_key or base_url")
		}
	}
}

// validateApprovals refuses a rule for a tool that cannot exist, since the tool that was meant would run without approval.
func (c *Config) validateApprovals(fault func(key, cause, fix string)) {
	for _, name := range slices.Sorted(maps.Keys(c.Agents)) {
		agent := c.Agents[name]
		for _, tool := range slices.Sorted(maps.Keys(agent.Approval)) {
			if c.mayHaveTool(tool) {
				continue
			}
			fault("agents."+name+".approval."+tool, "no tool has that name", suggestTool(tool, agent))
		}
	}
}

// suggestTool says how to mend a name that is no tool's.
func suggestTool(name string, settings agent.Config) string {
	if len(settings.MCP) > 0 && nearest(name, tools.BuiltIn()) == "" {
		return "start an MCP tool's name with its server's, as in " + settings.MCP[0] + "__" + name
	}
	return suggest(name, tools.BuiltIn())
}

// mayHaveTool reports whether the name is that of a built-in tool, or could be that of an MCP server's.
func (c *Config) mayHaveTool(name string) bool {
	for server := range c.MCPServers {
		if mcp.IsToolOf(server, name) {
			return true
		}
	}
	return slices.Contains(tools.BuiltIn(), name) || name == searchknowledge.Name
}
