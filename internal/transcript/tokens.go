package transcript

import (
	"encoding/binary"
	"unicode/utf8"
)

// The size of a character, in parts of a token.
const (
	partsPerToken = 14
	asciiParts    = partsPerToken * 2 / 7
	alphabetParts = partsPerToken / 2
)

// EstimateTokens guesses the size of text without a tokenizer, erring on the high
// side: two tokens per seven ASCII characters, one per two of other alphabets,
// and one for each Chinese, Japanese or Korean character or emoji.
// Several texts count as one.
func EstimateTokens(texts ...string) int {
	parts := 0
	for _, text := range texts {
		parts += partsOf(text)
	}
	return (parts + partsPerToken - 1) / partsPerToken
}

func partsOf(text string) (parts int) {
	for text != "" {
		ascii := asciiPrefix(text)
		parts += ascii * asciiParts
		r, size := utf8.DecodeRuneInString(text[ascii:])
		text = text[ascii+size:]
		switch {
		case size == 0:
		case r < 0x900: // Latin, Greek, Cyrillic, Hebrew, Arabic
			parts += alphabetParts
		default:
			parts += partsPerToken
		}
	}
	return parts
}

// asciiPrefix returns how many ASCII characters text begins with. It tests eight at a time, since every prompt is measured.
func asciiPrefix(text string) int {
	const highBits = 0x8080808080808080
	n := 0
	for n+8 <= len(text) && binary.LittleEndian.Uint64([]byte(text[n:n+8]))&highBits == 0 {
		n += 8
	}
	for n < len(text) && text[n] < utf8.RuneSelf {
		n++
	}
	return n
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
