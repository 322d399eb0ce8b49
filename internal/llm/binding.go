package llm

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"

	"gatewayd/internal/transcript"
)

// Claude accepts its own thinking back only after the system text, tools and messages that first preceded it.
// So each of its answers is stored with a digest of the prompt, and thinking whose digest no longer matches
// is left out.

// bindsReasoning reports whether the model's opaque reasoning is tied to the prompt before it. It is not at a
// server that insists on getting all reasoning back.
func (c *Client) bindsReasoning(quirks Quirks) bool {
	bound := c.provider.Protocol().ReasoningBoundToHistory || c.config.isClaude()
	return bound && !quirks.Has(NeedsReasoning|prefersReasoning)
}

// dropStaleReasoning removes the opaque reasoning that the model would refuse, and sets the prompt's digest.
func (c *Client) dropStaleReasoning(prompt *Prompt) {
	afterReset := false
	for i, m := range slices.Backward(prompt.Messages) {
		if afterReset {
			prompt.Messages[i].Reasoning.Opaque = nil
		}
		afterReset = afterReset || m.Reasoning.Reset
	}
	if !c.bindsReasoning(prompt.Quirks) {
		return
	}
	digest := newPromptDigest(*prompt)
	for i := range prompt.Messages {
		m := &prompt.Messages[i]
		if stored := m.Reasoning.PromptDigest; stored != "" && stored != digest.sum() {
			m.Reasoning.Opaque = nil
		}
		digest.addMessage(*m)
	}
	prompt.digest = digest.sum()
}

// bindReasoning records in an answer what [Client.dropStaleReasoning] must know of its prompt.
func bindReasoning(answer *transcript.Assistant, req Request, prompt Prompt) {
	if answer.Reasoning.Opaque != nil {
		answer.Reasoning.PromptDigest = prompt.digest
	}
	stored := slices.ContainsFunc(req.Messages, func(m transcript.Message) bool {
		return m.Origin == answer.Origin && m.Reasoning.Opaque != nil
	})
	sent := slices.ContainsFunc(prompt.Messages, func(m Message) bool { return m.Reasoning.Opaque != nil })
	answer.Reasoning.Reset = stored && !sent
}

// A promptDigest is a running hash of a prompt, from its beginning.
type promptDigest struct{ hash hash.Hash }

func newPromptDigest(prompt Prompt) promptDigest {
	d := promptDigest{sha256.New()}
	d.add(prompt.System)
	for _, tool := range prompt.Tools {
		d.add(tool.Name, tool.Description, string(tool.Schema))
	}
	return d
}

// addMessage takes only the presence of opaque reasoning, because storing it may change how its JSON is escaped.
func (d promptDigest) addMessage(m Message) {
	d.add(string(m.Role), m.Text, m.CallID, fmt.Sprint(m.Failed, len(m.Pictures), m.Reasoning.Opaque != nil))
	for _, call := range m.Calls {
		d.add(call.ID, call.Name, call.Arguments)
	}
}

func (d promptDigest) add(texts ...string) {
	for _, text := range texts {
		_, _ = fmt.Fprintf(d.hash, "%d:%s", len(text), text) // a hash never fails
	}
}

func (d promptDigest) sum() string {
	const keptBytes = 12
	return hex.EncodeToString(d.hash.Sum(nil)[:keptBytes])
}
