package store

import (
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// A Prompt is one version of an agent's system prompt.
type Prompt struct {
	Version string
	Text    string
	Added   time.Time // when an agent was first configured with it
	// Bots lists each bot that has had such an agent, perhaps more than once.
	Bots []chat.BotID
}

// Prompt returns the prompt with a version, or ErrNotFound.
func (q Queries) Prompt(version string) (Prompt, error) {
	var bots string
	scan := func(p *Prompt) []any { return []any{&p.Version, &p.Text, (*millis)(&p.Added), &bots} }
	p, err := queryOne(q, scan, `SELECT version, text, added_at, bots FROM prompts WHERE version = $1`, version)
	for line := range strings.Lines(bots) {
		p.Bots = append(p.Bots, chat.BotID(strings.TrimSuffix(line, "\n")))
	}
	return p, err
}

// AddPrompt stores a prompt. If its version is stored already, it only adds to that version's bots.
func (tx *Tx) AddPrompt(version, text string, bots []chat.BotID) error {
	var lines strings.Builder
	for _, bot := range bots {
		lines.WriteString(string(bot) + "\n")
	}
	return tx.exec(`INSERT INTO prompts (version, text, added_at, bots) VALUES ($1, $2, $3, $4)
		ON CONFLICT (version) DO UPDATE SET bots = prompts.bots || excluded.bots`,
		version, sanitizeText(text), millis(tx.now), lines.String())
}
