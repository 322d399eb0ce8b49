package slack

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Limits in characters, unless they count something else.
const (
	maxText        = 40_000 // Slack silently cuts off the rest
	maxBlocks      = 50
	maxBlocksText  = 13_200 // undocumented: all the blocks of a message together
	maxSection     = 3000
	maxHeader      = 150
	maxButtons     = 25
	maxButtonLabel = 75
	maxButtonValue = 2000
	maxURL         = 3000
	maxID          = 255
	maxIndent      = 8
)

var (
	mentionTag = regexp.MustCompile(`<(?:@|!subteam\^|!)(\w+)[^>]*>`)
	bareName   = regexp.MustCompile(`(?:^|\W)@(\w+)`)
)

// content is a message as the caller sent it, and as people see it.
type content struct {
	text     string
	blocks   json.RawMessage
	seen     string
	notified []string
	buttons  []Button
}

func unescape(text string) string {
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
}

// mentionsIn returns whom markup notifies. With bare set, Slack also reads "@name" as a mention.
func mentionsIn(markup string, bare bool) (who []string) {
	matches := mentionTag.FindAllStringSubmatch(markup, -1)
	if bare {
		matches = append(matches, bareName.FindAllStringSubmatch(markup, -1)...)
	}
	for _, match := range matches {
		who = append(who, match[1])
	}
	return who
}

// readContent validates and renders a message. If there are blocks, the text is not shown but still notifies.
func readContent(text, blocks string, bare bool) (content, error) {
	if runes := []rune(text); len(runes) > maxText {
		text = string(runes[:maxText])
	}
	c := content{text: text, seen: unescape(text), notified: mentionsIn(text, bare)}
	var nodes []node
	if blocks != "" && json.Unmarshal([]byte(blocks), &nodes) != nil {
		return c, apiError("invalid_blocks_format")
	}
	if len(nodes) == 0 {
		if strings.TrimSpace(text) == "" {
			return c, apiError("no_text")
		}
		return c, nil
	}
	r := renderer{content: &c}
	c.blocks = json.RawMessage(blocks)
	c.seen = r.lines(nodes, r.block)
	switch {
	case r.invalid || len(nodes) > maxBlocks:
		return c, apiError("invalid_blocks")
	case utf8.RuneCountInString(c.seen) > maxBlocksText:
		return c, apiError("msg_blocks_too_long")
	}
	return c, nil
}

// node is any block, element or text object.
type node struct {
	Type, URL, Value, Range string
	Text, Style             json.RawMessage // a string or an object
	Elements                []node
	Verbatim                bool
	Indent, Offset          int
	BlockID                 string `json:"block_id"`
	ActionID                string `json:"action_id"`
	UserID                  string `json:"user_id"`
	UsergroupID             string `json:"usergroup_id"`
}

type renderer struct {
	*content
	blockIDs []string
	invalid  bool
}

func (r *renderer) require(ok bool) { r.invalid = r.invalid || !ok }

func within(text string, limit int) bool { return utf8.RuneCountInString(text) <= limit }

func decode[T any](r *renderer, raw json.RawMessage) (v T) {
	r.require(raw == nil || json.Unmarshal(raw, &v) == nil)
	return v
}

func (r *renderer) lines(nodes []node, render func(node) string) string {
	r.require(len(nodes) > 0)
	var lines []string
	for _, n := range nodes {
		if line := render(n); line != "" {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return strings.Join(lines, "\n")
}

func (r *renderer) block(n node) string {
	r.require(within(n.BlockID, maxID) && (n.BlockID == "" || !slices.Contains(r.blockIDs, n.BlockID)))
	r.blockIDs = append(r.blockIDs, n.BlockID)
	switch n.Type {
	case "divider":
		return "---"
	case "header":
		return r.plainText(n.Text, maxHeader)
	case "section":
		return r.textObject(decode[node](r, n.Text), maxSection)
	case "context":
		return r.lines(n.Elements, func(n node) string { return r.textObject(n, maxSection) })
	case "rich_text":
		return r.lines(n.Elements, r.richText)
	case "actions":
		r.require(len(n.Elements) <= maxButtons)
		return r.lines(n.Elements, r.button)
	}
	r.require(false)
	return ""
}

func (r *renderer) plainText(raw json.RawMessage, limit int) string {
	n := decode[node](r, raw)
	r.require(n.Type == "plain_text")
	return r.textObject(n, limit)
}

// textObject renders a text object. It assumes that tags notify even in plain_text,
// because Slack does not document that they do not.
func (r *renderer) textObject(n node, limit int) string {
	text := decode[string](r, n.Text)
	validType := n.Type == "mrkdwn" || (n.Type == "plain_text" && !n.Verbatim)
	r.require(text != "" && within(text, limit) && validType)
	r.notified = append(r.notified, mentionsIn(text, n.Type == "mrkdwn" && !n.Verbatim)...)
	return unescape(text)
}

func (r *renderer) button(n node) string {
	b := Button{
		Label:    r.plainText(n.Text, maxButtonLabel),
		Value:    n.Value,
		URL:      n.URL,
		Style:    decode[string](r, n.Style),
		actionID: n.ActionID,
	}
	r.require(n.Type == "button" && within(b.Value, maxButtonValue) && within(b.URL, maxURL) && within(b.actionID, maxID))
	r.require(b.Style == "" || b.Style == "primary" || b.Style == "danger")
	r.require(b.actionID == "" || !slices.ContainsFunc(r.buttons, func(other Button) bool { return other.actionID == b.actionID }))
	r.buttons = append(r.buttons, b)
	return ""
}

func (r *renderer) richText(n node) string {
	switch n.Type {
	case "rich_text_section", "rich_text_preformatted":
		return r.spans(n.Elements)
	case "rich_text_quote":
		return "> " + r.spans(n.Elements)
	case "rich_text_list":
		style := decode[string](r, n.Style)
		number := n.Offset
		r.require((style == "bullet" || style == "ordered") && n.Indent <= maxIndent && n.Offset >= 0)
		return r.lines(n.Elements, func(item node) string {
			r.require(item.Type == "rich_text_section")
			marker := "• "
			number++
			if style == "ordered" {
				marker = strconv.Itoa(number) + ". "
			}
			return strings.Repeat("  ", max(n.Indent, 0)) + marker + r.spans(item.Elements)
		})
	}
	r.require(false)
	return ""
}

// spans renders rich text. Only a mention element notifies anyone; text never does.
func (r *renderer) spans(nodes []node) string {
	r.require(len(nodes) > 0)
	var out strings.Builder
	for _, n := range nodes {
		switch text := decode[string](r, n.Text); n.Type {
		case "text":
			r.require(text != "")
			out.WriteString(text)
		case "link":
			r.require(n.URL != "" && within(n.URL, maxURL))
			if text == "" || text == n.URL {
				out.WriteString(n.URL)
			} else {
				out.WriteString(text + " (" + n.URL + ")")
			}
		case "user", "usergroup", "broadcast":
			who := cmp.Or(n.UserID, n.UsergroupID, n.Range)
			r.notified = append(r.notified, who)
			out.WriteString("@" + who)
		default:
			r.require(false)
		}
	}
	return out.String()
}
