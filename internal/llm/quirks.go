package llm

import "strings"

// Quirks is a set of ways in which a server departs from its protocol. A client starts
// with those known of the host, and learns the rest from refusals.
type Quirks uint32

// The quirks that a [Provider] acts on.
const (
	MaxCompletionTokens Quirks = 1 << iota // max_tokens is called max_completion_tokens
	NoTemperature
	NoStreamOptions
	NoEffortWithTools // reasoning must be switched off in a request with tools
	NoCacheMarks
	NeedsReasoning       // every assistant message needs reasoning, even if it had none
	InlineReasoning      // reasoning goes back in think tags, within the content
	SignedCalls          // a round of calls needs a thought signature
	CacheMarksInParts    // chat completions are cached only up to a content part with cache_control
	NoEncryptedReasoning // a request for encrypted reasoning is refused

	// buildPrompt acts on the quirks below, so providers need not.
	prefersReasoning
	refusesReasoning
	shortCallIDs
	flatSchemas  // references in schemas are inlined
	basicSchemas // besides that, schemas keep only the keywords that every server knows
	alternatingRoles
	lowDefaultCap // without max_tokens, an answer is cut at 4096 tokens
)

// Has reports whether any of these quirks is in the set.
func (q Quirks) Has(these Quirks) bool { return q&these != 0 }

// knownQuirks returns the quirks that a model starts with.
func knownQuirks(config Config) Quirks {
	if config.isClaude() && config.API != "anthropic" && config.API != "responses" {
		return hostQuirks(config) | CacheMarksInParts
	}
	return hostQuirks(config)
}

// hostQuirks returns the quirks of a model's host. The model's name is ignored, because the same model behind
// another server follows that server's rules.
func hostQuirks(config Config) Quirks {
	host := "." + strings.ToLower(config.address().Hostname())
	for domain, quirks := range map[string]Quirks{
		"deepseek.com":                      NeedsReasoning,
		"moonshot.cn":                       NeedsReasoning | flatSchemas,
		"moonshot.ai":                       NeedsReasoning | flatSchemas,
		"kimi.com":                          NeedsReasoning | flatSchemas,
		"bigmodel.cn":                       prefersReasoning,
		"z.ai":                              prefersReasoning,
		"minimax.io":                        prefersReasoning | InlineReasoning,
		"minimaxi.com":                      prefersReasoning | InlineReasoning,
		"generativelanguage.googleapis.com": SignedCalls,
		"openai.com":                        MaxCompletionTokens,
		"volces.com":                        lowDefaultCap,
		"bytepluses.com":                    lowDefaultCap,
		"mistral.ai":                        shortCallIDs | alternatingRoles,
	} {
		if strings.HasSuffix(host, "."+domain) {
			return quirks
		}
	}
	return 0
}

// adaptedTo returns the set of quirks that avoids an objection, or q if no quirk explains it.
func (q Quirks) adaptedTo(objection Objection) Quirks {
	switch objection {
	case ToMissingReasoning:
		return q&^refusesReasoning | NeedsReasoning
	case ToReasoning:
		return q&^(NeedsReasoning|prefersReasoning) | refusesReasoning
	case ToMaxTokensName:
		return q ^ MaxCompletionTokens
	}
	return q | map[Objection]Quirks{
		ToMissingSignature:   SignedCalls,
		ToTemperature:        NoTemperature,
		ToStreamOptions:      NoStreamOptions,
		ToEffortWithTools:    NoEffortWithTools,
		ToCacheMarks:         NoCacheMarks,
		ToEncryptedReasoning: NoEncryptedReasoning,
		ToCallIDs:            shortCallIDs,
		ToRoleOrder:          alternatingRoles,
	}[objection]
}
