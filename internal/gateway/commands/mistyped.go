package commands

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/skill"
)

const (
	// maxMistypedBytes is the length above which a message is never taken for a mistyped command.
	maxMistypedBytes = 200
	// minLongName is the number of letters from which a name may have two mistakes instead of one.
	minLongName = 7
	// minPrefix is the number of letters from which the start of a name stands for the name.
	minPrefix = 4
)

// Suggest returns the name of the command that a message was probably meant to give, or "". The message
// must be a slash and a word close to that name, with at most a one-word argument if the command takes one.
func Suggest(bot *bots.Bot, m chat.Message) string {
	if len(m.Text) > maxMistypedBytes {
		return ""
	}
	word, argument := splitCommand(m.Text)
	arguments := len(strings.Fields(argument))
	if word == "" || strings.Contains(word, "/") || arguments > 1 {
		return ""
	}
	name := nearestName(word)
	if name == "" || !Lookup(name).existsFor(bot) {
		return ""
	}
	if (arguments > 0 && Lookup(name).Usage == "") || agentKnows(bot, m.Chat, word) {
		return ""
	}
	return name
}

// nearestName returns the name or alias that word is closest to, or "" if none is close.
func nearestName(word string) string {
	var nearest string
	var fewest int
	for _, cmd := range table() {
		for _, name := range append([]string{cmd.Name}, cmd.Aliases...) {
			allowed := 1
			if len([]rune(name)) >= minLongName {
				allowed = 2
			}
			mistakes := countMistakes(word, name)
			if mistakes <= allowed && (nearest == "" || mistakes < fewest) {
				nearest = name
				fewest = mistakes
			}
		}
	}
	return nearest
}

// countMistakes returns the edit distance from word to name. Two swapped neighbours count as one mistake, and so does a missing end.
func countMistakes(word, name string) int {
	letters := []rune(word)
	if len(letters) >= minPrefix && strings.HasPrefix(name, word) {
		return 1
	}
	for i := 1; i < len(letters); i++ {
		swapped := slices.Clone(letters)
		swapped[i-1], swapped[i] = swapped[i], swapped[i-1]
		if string(swapped) == name {
			return 1
		}
	}
	return levenshtein.ComputeDistance(word, name)
}

// agentKnows reports whether the operator has given "/word" a meaning for a chat's agent, in a prompt or as a skill.
func agentKnows(bot *bots.Bot, in chat.ChatID, word string) bool {
	agent := bot.Agent(in)
	for _, prompt := range []string{agent.Config().SystemPrompt, bot.Prompt(in)} {
		if strings.Contains(strings.ToLower(prompt), "/"+word) {
			return true
		}
	}
	return slices.ContainsFunc(agent.Index(skill.Name), func(item tools.IndexItem) bool { return strings.EqualFold(item.Name, word) })
}
