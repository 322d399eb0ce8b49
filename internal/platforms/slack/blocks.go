package slack

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// block is a Block Kit block, element or text object that Slack sent.
type block struct {
	Type, URL, Name, Range string

	ID       string          `json:"block_id"`
	UserID   string          `json:"user_id"`
	Text     json.RawMessage // a string or a text object
	Elements []block
	Fields   []block
	Rows     json.RawMessage // of a table
	Value    json.RawMessage // of a table's cell that holds a number
}

// markupOf returns the text of blocks in Slack's markup, without styles.
func markupOf(blocks []block, separator string) string {
	var pieces []string
	for _, b := range blocks {
		pieces = append(pieces, b.markup())
	}
	return joinNonEmpty(pieces, separator)
}

func (b block) markup() string {
	var text string
	if json.Unmarshal(b.Text, &text) != nil {
		var textObject block
		if json.Unmarshal(b.Text, &textObject) == nil {
			text = textObject.markup()
		}
	}
	switch b.Type {
	case "actions":
		return ""
	case "text", "raw_text":
		return escape(text)
	case "raw_number":
		return escape(cmp.Or(text, string(b.Value)))
	case tableBlock:
		return tableMarkup(b.Rows)
	case "link":
		return "<" + escape(b.URL) + "|" + escape(cmp.Or(text, b.URL)) + ">"
	case "user":
		return "<@" + b.UserID + ">"
	case "broadcast":
		return "<!" + b.Range + ">"
	case "emoji":
		return ":" + b.Name + ":"
	case "rich_text_section":
		return markupOf(b.Elements, "")
	case "rich_text_quote":
		return "&gt; " + markupOf(b.Elements, "")
	case "rich_text_preformatted":
		return "```" + markupOf(b.Elements, "") + "```"
	case "rich_text_list":
		return "• " + markupOf(b.Elements, "\n• ")
	}
	return joinNonEmpty([]string{text, markupOf(b.Fields, "\n"), markupOf(b.Elements, "\n")}, "\n")
}

func joinNonEmpty(pieces []string, separator string) string {
	return strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), separator)
}
