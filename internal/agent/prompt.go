package agent

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
)

const defaultPrompt = "You are a helpful assistant in a company's chat. " +
	"Answer in the language that you are addressed in, concisely, in Markdown."

// A Prompt is an agent's own system prompt, without what a chat or a turn adds to it.
type Prompt struct {
	Text string
	// Version is a digest of Text, so it is the same on every replica and after a restart.
	Version string
}

func promptOf(c Config) Prompt {
	text := cmp.Or(c.SystemPrompt, defaultPrompt)
	sum := sha256.Sum256([]byte(text))
	return Prompt{Text: text, Version: hex.EncodeToString(sum[:6])}
}

// SystemPrompt returns the agent's system prompt.
func (a *Agent) SystemPrompt() Prompt { return a.systemPrompt }
