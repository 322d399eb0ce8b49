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
	if end.Outcome != transcript.Answered || text == "" {
		return ""
	}
	return t.thumbs()
}

// thumbs returns the thumbs that rate the turn, or none if the bot asks for no feedback.
func (t *turn) thumbs() chat.Thumbs {
	if !t.bot.Config.Feedback {
		return ""
	}
	return ratings.ThumbsFor(t.conversation)
}
