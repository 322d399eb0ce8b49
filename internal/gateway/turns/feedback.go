package turns

import (
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/ratings"
	"gatewayd/internal/transcript"
)

// recordAgent writes into a turn's last entry which agent and prompt ran it, by which its ratings are counted.
func (t *turn) recordAgent(end *transcript.End) {
	end.Agent = t.agent.Name()
	end.PromptVersion = t.agent.SystemPrompt().Version
}

// thumbsFor returns the thumbs for the turn's last text. Only a finished answer has any.
func (t *turn) thumbsFor(end transcript.End, text string) chat.Thumbs {
	if !t.bot.Config.Feedback || end.Outcome != transcript.Answered || text == "" {
		return ""
	}
	return ratings.ThumbsFor(t.conversation)
}
