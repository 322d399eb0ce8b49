package feishu

import (
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms/feishu/api"
)

// fallbackParts returns the parts to send in place of refused content, if there are any. They get new keys, or Feishu could
// drop them as repeats. Each fallback is smaller or plainer than the part before it, so the fallbacks come to an end.
func fallbackParts(p chat.Part, format partFormat, remedy api.Remedy) []chat.Part {
	switch {
	case remedy != api.SendSmaller && remedy != api.SendPlain && remedy != api.ReplaceCard:
		return nil
	case format.Card != nil:
		return partFormat{}.parts(p.Key+"/post", p.To, cardMarkdown(*format.Card), maxPartBytes)
	case format.InCard:
		return partFormat{}.parts(p.Key+"/post", p.To, p.Text, maxPartBytes)
	case remedy == api.SendSmaller:
		if parts := smallerParts(p, format); parts != nil {
			return parts
		}
	}
	return plainTextParts(p, format)
}

// smallerParts cuts a part into smaller ones. It returns nil if the part is small already or cannot be cut.
func smallerParts(p chat.Part, format partFormat) []chat.Part {
	size := encodedBytes(p.Text)
	if size < minPartBytes {
		return nil
	}
	parts := format.parts(p.Key+"/smaller", p.To, p.Text, size*3/5)
	if slices.ContainsFunc(parts, func(part chat.Part) bool { return encodedBytes(part.Text) >= size }) {
		return nil
	}
	return parts
}

// plainTextParts returns a part as plain text. It returns nil if the part is plain already.
func plainTextParts(p chat.Part, format partFormat) []chat.Part {
	if format.Plain {
		return nil
	}
	text := markdown.PlainText(p.Text)
	if isBlank(text) { // the part holds nothing but markup
		text = p.Text
	}
	return partFormat{Plain: true}.parts(p.Key+"/plain", p.To, text, maxPartBytes)
}
