package store

import "time"

// A Prompt is one version of an agent's system prompt.
type Prompt struct {
	Version string
	Text    string
	Added   time.Time // when an agent was first configured with it
}

// Prompt returns the prompt with a version, or ErrNotFound.
func (q Queries) Prompt(version string) (Prompt, error) {
	scan := func(p *Prompt) []any { return []any{&p.Version, &p.Text, (*millis)(&p.Added)} }
	return queryOne(q, scan, `SELECT version, text, added_at FROM prompts WHERE version = $1`, version)
}

// AddPrompt stores a prompt, unless its version is stored already.
func (tx *Tx) AddPrompt(version, text string) error {
	return tx.exec(`INSERT INTO prompts (version, text, added_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
		version, sanitizeText(text), millis(tx.now))
}
