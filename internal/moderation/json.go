package moderation

import (
	"encoding/json"
	"strings"
)

// EditJSON applies edit to each string and number in a JSON text, so that escapes hide nothing from it and valid JSON stays valid.
// A number that edit changes becomes a string. The text may be malformed, as a model's arguments often are.
func EditJSON(text string, edit func(string) string) string {
	var out strings.Builder
	done := 0
	for at := 0; at < len(text); {
		token := text[at : at+tokenLength(text[at:])]
		value := valueOf(token)
		if edited := edit(value); edited != value {
			quoted, _ := json.Marshal(edited) // a string always encodes
			out.WriteString(text[done:at])
			out.Write(quoted)
			done = at + len(token)
		}
		at += len(token)
	}
	if done == 0 {
		return text
	}
	return out.String() + text[done:]
}

// JSONText returns the strings and numbers of a JSON text, decoded, with a comma after each.
func JSONText(text string) string {
	var out strings.Builder
	EditJSON(text, func(value string) string {
		if strings.Trim(value, jsonPunctuation+" \t\r\n") != "" {
			out.WriteString(value + ",\n")
		}
		return value
	})
	return out.String()
}

const jsonPunctuation = `{}[]:,"`

// tokenLength returns the length of the string, the punctuation mark or the other text with which a JSON text begins.
func tokenLength(text string) int {
	if text[0] != '"' {
		if length := strings.IndexAny(text, jsonPunctuation); length >= 0 {
			return max(length, 1)
		}
		return len(text)
	}
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(text)
}

// valueOf returns the content of a token that is a string, and any other token without the space around it.
func valueOf(token string) string {
	if token[0] != '"' {
		return strings.TrimSpace(token)
	}
	var value string
	if strings.Contains(token, `\`) && json.Unmarshal([]byte(token), &value) == nil {
		return value
	}
	return strings.TrimSuffix(token[1:], `"`)
}
