package config

import (
	"maps"
	"path/filepath"
	"slices"

	"gatewayd/internal/knowledge"
	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/workspace"
)

// FeishuBotOf returns the name of the bot whose app reads a base's Feishu links: the
// one that the base names, or else the only one on Feishu. It is empty if there is none such.
func (c *Config) FeishuBotOf(base knowledge.Config) string {
	var candidates []string
	for name, bot := range c.Bots {
		if bot.Platform == "feishu" && (base.FeishuBot == "" || base.FeishuBot == name) {
			candidates = append(candidates, name)
		}
	}
	if len(candidates) != 1 {
		return ""
	}
	return candidates[0]
}

// validateFeishuLinks checks that a base's links can be read, each once, and that a bot is there to read them.
func (c *Config) validateFeishuLinks(name string, fault func(key, cause, fix string)) {
	key := "knowledge." + name + ".feishu"
	base := c.Knowledge[name]
	if len(base.Feishu) > 0 && c.FeishuBotOf(base) == "" {
		fault(key+"_bot", "it must name the bot whose Feishu app reads the links", "name a bot that is on Feishu")
	}
	var tokens []string
	for _, link := range base.Feishu {
		ref, err := drive.ParseLink(link)
		switch {
		case err != nil || drive.Site(link) == "" || ref.Type == drive.Minutes:
			fault(key, link+" is not the link of a wiki space, a wiki page, a folder or a document",
				"copy the whole link from the browser, such as https://example.feishu.cn/wiki/settings/7012345678901234567")
		case slices.Contains(tokens, ref.Token):
			fault(key, link+" is listed twice", "remove one")
		}
		tokens = append(tokens, ref.Token)
	}
}

// validateKnowledge keeps the folders of knowledge bases apart from every workspace and from one another within a base.
// Otherwise an agent could write to a base or read past its limits, and people's files would be indexed for all to find.
func (c *Config) validateKnowledge(fault func(key, cause, fix string)) {
	const fix = "keep the documents in a folder of their own"
	for _, name := range slices.Sorted(maps.Keys(c.Knowledge)) {
		c.validateFeishuLinks(name, fault)
		key := "knowledge." + name + ".paths"
		paths := c.Knowledge[name].Paths
		for i, path := range paths {
			if overlap(path, workspace.PrivateRoot(c.DataDir)) {
				fault(key, path+" overlaps the conversations' own files in data_dir", fix)
			}
			for _, agent := range slices.Sorted(maps.Keys(c.Agents)) {
				if shared := c.Agents[agent].Workspace; shared != "" && overlap(path, shared) {
					fault(key, path+" overlaps the workspace of agent "+agent, fix)
				}
			}
			if slices.ContainsFunc(paths[:i], func(earlier string) bool { return overlap(path, earlier) }) {
				fault(key, path+" overlaps another of the paths", "list only the outer folder")
			}
		}
	}
}

// overlap reports whether two folders are the same, or one is inside the other.
func overlap(a, b string) bool {
	holds := func(outer, inner string) bool {
		relative, err := filepath.Rel(realPath(outer), realPath(inner))
		return err == nil && filepath.IsLocal(relative)
	}
	return holds(a, b) || holds(b, a)
}
