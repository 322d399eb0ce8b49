package transcript

import "unicode/utf8"

// EstimateTokens guesses the size of text without a tokenizer, erring on the high
// side: two tokens per seven ASCII characters, one per two of other alphabets,
// and one for each Chinese, Japanese or Korean character or emoji.
func EstimateTokens(text string) int {
	const partsPerToken = 14
	parts := 0
	for _, r := range text {
		switch {
		case r < utf8.RuneSelf:
			parts += partsPerToken * 2 / 7
		case r < 0x900: // Latin, Greek, Cyrillic, Hebrew, Arabic
			parts += partsPerToken / 2
		default:
			parts += partsPerToken
		}
	}
	return (parts + partsPerToken - 1) / partsPerToken
}

// EstimateMessages guesses the size of messages in a prompt. It leaves out
// reasoning, which most providers are not sent. The others include it in their reported usage.
func EstimateMessages(messages []Message) int {
	const perMessage, perImage = 4, 1200
	tokens := 0
	for _, m := range messages {
		tokens += perMessage + EstimateTokens(m.Text)
		for _, image := range m.Images {
			tokens += perImage * max(1, image.Slices)
		}
		for _, call := range m.Calls {
			tokens += perMessage + EstimateTokens(call.Name) + EstimateTokens(call.Arguments)
		}
	}
	return tokens
}
