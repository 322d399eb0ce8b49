package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"gatewayd/internal/transcript"
)

// These texts fill the gaps in a transcript that servers would refuse.
const (
	missingResultText  = "[The call was interrupted. Its outcome is unknown.]"
	emptyResultText    = "[No output.]"
	missingOpeningText = "[The conversation continues.]"
	continueText       = "[Continue.]"
	acknowledgeText    = "[Noted.]"
)

// promptOptions says how to turn a request into a prompt. The retry loop changes them after a refusal.
type promptOptions struct {
	quirks       Quirks
	maxTokens    int
	images       imageScope
	simplified   bool // leave out reasoning and opaque data, and replace unusual call IDs
	reminder     string
	noTools      bool
	toolsLeftOut int // how often the loop has rebuilt the prompt without tools that the server refused
}

// buildPrompt turns a request into a prompt that any server accepts, whatever the transcript holds. It changes
// nothing that req refers to, except its cache. It is deterministic, and a longer transcript gives a longer prompt with the same
// beginning, which prompt caches need.
func (c *Client) buildPrompt(req Request, options promptOptions) Prompt {
	req.Cache.beginPrompt()
	messages := pairCallsWithResults(req.Messages)
	pictures := loadImages(req.loadPicture, messages, options.images)
	prompt := Prompt{NoCalls: req.NoCalls, MaxTokens: c.outputCap(options), Quirks: options.quirks, Cache: req.Cache}
	prompt.Messages = make([]Message, 0, len(messages))
	if !isBlank(req.System) {
		prompt.System = req.System
	}
	if !options.noTools {
		prompt.Tools = prepareTools(c.refusedTools.removeFrom(req.Tools), options.quirks)
	}

	ids := callIDs{short: options.quirks.Has(shortCallIDs), taken: map[string]bool{}}
	var awaited []transcript.Call // the calls whose results come next
	for i, m := range messages {
		out := Message{Role: m.Role, Text: m.Text}
		switch m.Role {
		case transcript.RoleAssistant:
			out = c.assistantMessage(m, options, &ids)
			awaited = out.Calls
		case transcript.RoleTool:
			out.CallID = awaited[0].ID
			out.Failed = m.Failed
			awaited = awaited[1:]
		}
		out.Text = joinText(out.Text, pictures[i].notes)
		out.Pictures = pictures[i].shown
		if m.Role == transcript.RoleTool {
			out.Text = cmp.Or(out.Text, emptyResultText)
		}
		prompt.Messages = append(prompt.Messages, out)
	}
	prompt.Messages = ensureUserAtEnds(prompt.Messages, options.reminder)
	if options.quirks.Has(alternatingRoles) {
		prompt.Messages = alternateRoles(prompt.Messages)
	}
	c.dropStaleReasoning(&prompt)
	prompt.estimatedTokens = prompt.estimateTokens()
	return prompt
}

// pairCallsWithResults follows each round of calls with exactly one result for each, in the order of the
// calls. It drops empty messages, and results that have no call.
func pairCallsWithResults(messages []transcript.Message) []transcript.Message {
	out := make([]transcript.Message, 0, len(messages))
	var open []int // the indexes in out of the latest round's placeholder results
	for _, m := range messages {
		switch m.Role {
		case transcript.RoleTool:
			if i := slices.IndexFunc(open, func(at int) bool { return out[at].CallID == m.CallID }); i >= 0 {
				out[open[i]] = m
				open = slices.Delete(open, i, i+1)
			}
		case transcript.RoleAssistant:
			if isBlank(m.Text) && len(m.Calls) == 0 {
				continue
			}
			m.Images = nil
			out = append(out, m)
			open = nil
			for _, call := range m.Calls {
				open = append(open, len(out))
				out = append(out, transcript.Message{Role: transcript.RoleTool, CallID: call.ID, Text: missingResultText, Failed: true})
			}
		default:
			if !isBlank(m.Text) || len(m.Images) > 0 {
				m.Role = transcript.RoleUser
				out = append(out, m)
			}
		}
	}
	return out
}

// assistantMessage converts an earlier answer. Opaque data goes back only to the model that wrote it.
func (c *Client) assistantMessage(m transcript.Message, options promptOptions, ids *callIDs) Message {
	out := Message{Role: m.Role, Text: m.Text}
	protocol := c.provider.Protocol()
	own := m.Origin == c.origin && !options.simplified
	acceptsReasoning := !options.quirks.Has(refusesReasoning)
	switch replay := c.config.ReasoningReplay; {
	case replay == "strip" || options.simplified:
	case replay == "preserve", options.quirks.Has(NeedsReasoning | prefersReasoning):
		out.Reasoning = m.Reasoning
	case acceptsReasoning: // a server that signs its reasoning expects it back
		out.Reasoning.Opaque = m.Reasoning.Opaque
	}
	out.Reasoning.PromptDigest = m.Reasoning.PromptDigest
	out.Reasoning.Reset = own && m.Reasoning.Reset
	invalidated := m.Revised && (protocol.ReasoningBoundToHistory || c.config.isClaude())
	if !own || invalidated || !json.Valid(out.Reasoning.Opaque) {
		out.Reasoning.Opaque = nil
	}
	for _, call := range m.Calls {
		if !own || !acceptsReasoning || !json.Valid(call.Opaque) {
			call.Opaque = nil
		}
		call.ID = ids.assign(call.ID, own && !protocol.StrictCallIDs)
		call.Name = safeName(call.Name)
		call.Arguments = safeArguments(call.Arguments)
		out.Calls = append(out.Calls, call)
	}
	return out
}

// ensureUserAtEnds adds a user message at the start if there is none, and at the end if the assistant spoke
// last or there is a reminder.
func ensureUserAtEnds(messages []Message, reminder string) []Message {
	if len(messages) == 0 || messages[0].Role != transcript.RoleUser {
		messages = slices.Insert(messages, 0, Message{Role: transcript.RoleUser, Text: missingOpeningText})
	}
	if reminder != "" || messages[len(messages)-1].Role == transcript.RoleAssistant {
		messages = append(messages, Message{Role: transcript.RoleUser, Text: cmp.Or(reminder, continueText)})
	}
	return messages
}

// alternateRoles merges neighbouring messages of one role, and puts an assistant message between a tool result
// and a user message.
func alternateRoles(messages []Message) []Message {
	out := []Message{messages[0]}
	for _, m := range messages[1:] {
		switch last := &out[len(out)-1]; {
		case last.Role == transcript.RoleTool && m.Role == transcript.RoleUser:
			out = append(out, Message{Role: transcript.RoleAssistant, Text: acknowledgeText}, m)
		case last.Role == m.Role && m.Role != transcript.RoleTool:
			m.Text = joinText(last.Text, m.Text)
			m.Pictures = slices.Concat(last.Pictures, m.Pictures)
			*last = m
		default:
			out = append(out, m)
		}
	}
	return out
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// joinText makes paragraphs of the texts that are not blank.
func joinText(texts ...string) string { return strings.Join(slices.DeleteFunc(texts, isBlank), "\n\n") }

// estimateTokens guesses how many tokens a prompt holds.
func (p Prompt) estimateTokens() int {
	tokens := p.Cache.estimateTokens(p.System)
	for _, tool := range p.Tools {
		tokens += transcript.EstimateTokens(tool.Name, tool.Description, string(tool.Schema))
	}
	for _, m := range p.Messages {
		withoutText := transcript.Message{Calls: m.Calls, Images: make([]transcript.Image, len(m.Pictures))}
		tokens += p.Cache.estimateTokens(m.Text) + transcript.EstimateMessages([]transcript.Message{withoutText})
	}
	return tokens
}

func (p Prompt) hasPictures() bool {
	return slices.ContainsFunc(p.Messages, func(m Message) bool { return len(m.Pictures) > 0 })
}
