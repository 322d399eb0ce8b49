package dingtalk

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// DingTalk has buttons with a callback only in card templates, which each company would have to build. So a button
// is a link that makes whoever clicks it send a message, such as `“Approve” #press/<card>/<action>`. The
// receiver reports that message as a press. Anyone can type one, just as a client can send any action elsewhere.

const (
	sendMessageLink = "dtmd://dingtalkclient/sendMessage?content="
	pressMarker     = "#press/"
	// These limits are in characters. A label is repeated in its link, where each character takes up to 12 bytes.
	maxLabel       = 80
	maxLabelInLink = 12
	maxCardTitle   = 150
	// maxButtonsInRow is how many buttons share a line. More than that get a line each.
	maxButtonsInRow = 3
)

var (
	pressAtEnd   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pressMarker + `([0-9a-f]{16})/(\S+)$`) })
	cardInLink   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(escapeQuery(pressMarker) + `([0-9a-f]{16})`) })
	buttonTarget = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(dtmd:[^)]*\)`) })
)

// pressIn returns the press that a message stands for, if it does.
func pressIn(m chat.Message) (chat.Press, bool) {
	if !strings.Contains(m.Text, pressMarker) {
		return chat.Press{}, false
	}
	match := pressAtEnd().FindStringSubmatch(m.Text)
	if match == nil {
		return chat.Press{}, false
	}
	action, err := url.PathUnescape(match[2])
	if err != nil || len(action) > chat.MaxAction {
		return chat.Press{}, false
	}
	return chat.Press{Action: action, Person: m.Sender, Chat: m.Chat, Message: chat.MessageID(match[1])}, true
}

// cardIDIn returns the id of the card whose Markdown is quoted in text, or "".
func cardIDIn(text string) chat.MessageID {
	match := cardInLink().FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return chat.MessageID(match[1])
}

// withoutButtons returns the quoted Markdown of one of the bot's messages with only the label of each button.
func withoutButtons(text string) string { return buttonTarget().ReplaceAllString(text, "") }

// cardMessage converts a card. id is the id that presses of its buttons report.
func cardMessage(card chat.Card, id chat.MessageID) message {
	var blocks []string
	if title := inertLine(card.Title, maxCardTitle); title != "" {
		blocks = append(blocks, "#### "+toneEmoji(card.Tone)+title)
	}
	if strings.TrimSpace(card.Text) != "" {
		blocks = append(blocks, renderMessage(breakMarkupInCode(card.Text)))
	}
	if len(card.Buttons) > 0 {
		blocks = append(blocks, buttonLinks(card.Buttons, id))
	}
	return message{Title: titleOf(cmp.Or(card.Title, card.Text)), Text: cmp.Or(strings.Join(blocks, "\n\n"), "…")}
}

// thumbsFooter returns the Markdown that follows a part's text to let people rate it, or "" if the part has no thumbs.
func thumbsFooter(p chat.Part) string {
	if p.Thumbs == "" {
		return ""
	}
	return "\n\n" + buttonLinks(p.Thumbs.Buttons(), ownID(p.Key))
}

func buttonLinks(buttons []chat.Button, card chat.MessageID) string {
	var links []string
	for _, b := range buttons {
		links = append(links, buttonLink(b, card))
	}
	if len(links) > maxButtonsInRow {
		return strings.Join(links, "\n\n")
	}
	return strings.Join(links, " ｜ ")
}

// toneEmoji returns the emoji that shows a tone, because Markdown has no colours.
func toneEmoji(tone chat.Tone) string {
	switch tone {
	case chat.Attention:
		return "⚠️ "
	case chat.Good:
		return "✅ "
	case chat.Bad:
		return "⛔ "
	}
	return ""
}

// buttonLink returns the Markdown of one button.
func buttonLink(b chat.Button, card chat.MessageID) string {
	label := cmp.Or(inertLine(b.Label, maxLabel), "…")
	if b.URL == "" {
		// A model writes the labels of a question's buttons. The quotation mark keeps such a label from being a command to any bot.
		sent := "“" + platforms.Truncate(label, maxLabelInLink) + "” " + pressMarker + string(card) + "/" + url.PathEscape(b.Action)
		return "[" + label + "](" + sendMessageLink + escapeQuery(sent) + ")"
	}
	if !startsWithWebScheme(b.URL) {
		return label + ": " + inertLine(b.URL, len(b.URL))
	}
	target := strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", " ", "%20", "\n", "%0A", `\`, "%5C").Replace(b.URL)
	return "[" + label + "](" + breakClientLinks(target) + ")"
}

func startsWithWebScheme(address string) bool {
	address = strings.ToLower(address)
	return strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://")
}

// escapeQuery escapes a value for a query. It writes a space as %20, which every decoder understands.
func escapeQuery(value string) string { return strings.ReplaceAll(url.QueryEscape(value), "+", "%20") }
