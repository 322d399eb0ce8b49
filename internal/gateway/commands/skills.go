package commands

import (
	"fmt"

	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/tools/skill"
)

// shownDescription is in characters.
const shownDescription = 160

var (
	helpSkills = i18n.Phrase{English: "List the skills that I can use", Chinese: "列出我能使用的技能"}
	noSkills   = i18n.Phrase{English: "I have no skills here.", Chinese: "我在这里没有可用的技能。"}
)

func skills(c *Call) error {
	var lines []string
	for _, offer := range c.Bot.Agent(c.Conversation.Key.Chat).Index(skill.Name) {
		description := offer.Description
		if runes := []rune(description); len(runes) > shownDescription {
			description = string(runes[:shownDescription]) + "…"
		}
		lines = append(lines, fmt.Sprintf("- **%s**: %s", markdown.Escape(offer.Name), markdown.Escape(description)))
	}
	if lines == nil {
		return c.say(noSkills)
	}
	return c.answer(lines...)
}
