package slack

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

// Limits in characters.
const (
	// maxSummary is short enough that the text, however it is escaped, fits the 4000 bytes of chat.update.
	maxSummary = 600
	maxTitle   = 150
	maxLabel   = 75
	maxURL     = 3000
)

const buttonsPerRow = 25

var (
	// broadcastName matches the names that Slack may treat as a mention even without brackets.
	broadcastName = regexp.MustCompile(`(?i)@(channel|here|everyone|group)\b`)
	// tagStart matches the start of a mention or a channel reference.
	tagStart = regexp.MustCompile(`<([!@#])`)
)

// content is a message's body. Nothing in it can notify anyone. Rich text mentions only
// through mention elements, which only insertMentions writes. Labels go through breakTags.
// Text is escaped, and Slack's parsing of bare names is turned off.
type content struct {
	text   string // plain text; if there are blocks, Slack shows it only in notifications
	blocks []slackapi.Block
}

// options converts c for the library, and every outgoing message must use it. It turns link
// unfurling off, or Slack would fetch any address that a model wrote.
func (c content) options() []slackapi.MsgOption {
	options := []slackapi.MsgOption{
		slackapi.MsgOptionText(escapeMentions(c.text), false), slackapi.MsgOptionParse(false), slackapi.MsgOptionDisableMarkdown(),
		slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl(),
	}
	if len(c.blocks) > 0 {
		options = append(options, slackapi.MsgOptionBlocks(c.blocks...))
	}
	return options
}

// escapeMentions escapes text, and puts an invisible joiner into names such as @channel.
func escapeMentions(text string) string {
	return broadcastName.ReplaceAllString(escape(text), "@\u2060$1")
}

// breakTags replaces the "<" that starts a mention with a lookalike. It is for fields in which
// Slack promises neither to decode escapes nor to ignore tags.
func breakTags(text string) string { return tagStart.ReplaceAllString(text, "＜$1") }

func label(text string, limit int) *slackapi.TextBlockObject {
	return &slackapi.TextBlockObject{Type: slackapi.PlainTextType, Text: platforms.Truncate(breakTags(text), limit)}
}

func textContent(source string) content {
	return content{text: platforms.Truncate(markdown.PlainTextOrSource(source), maxSummary), blocks: richBlocks(source)}
}

// cardContent converts a card. The plain form shows the text and the links as bare text, and keeps
// only the action buttons. A card with a link that no button can hold also gets the plain form.
func cardContent(card chat.Card, plain bool) content {
	words := strings.TrimSpace(card.Title + "\n" + markdown.PlainTextOrSource(card.Text))
	c := content{text: platforms.Truncate(cmp.Or(words, "…"), maxSummary)}
	var buttons []chat.Button
	for _, b := range card.Buttons {
		if b.URL != "" && (plain || !linkable(b.URL)) {
			plain = true
			words += "\n" + b.Label + ": " + b.URL
		} else {
			buttons = append(buttons, b)
		}
	}
	switch {
	case plain && words != "":
		c.blocks = []slackapi.Block{literalBlock("", words)}
	case strings.TrimSpace(card.Title) != "":
		header := slackapi.NewHeaderBlock(label(toneEmoji(card.Tone)+card.Title, maxTitle))
		c.blocks = append([]slackapi.Block{header}, richBlocks(card.Text)...)
	default:
		c.blocks = richBlocks(card.Text)
	}
	c.blocks = append(c.blocks, buttonRows(buttons...)...)
	return c
}

// toneEmoji returns the emoji that shows a tone, because blocks have no colours.
func toneEmoji(tone chat.Tone) string {
	return map[chat.Tone]string{chat.Attention: "⚠️ ", chat.Good: "✅ ", chat.Bad: "⛔ "}[tone]
}

func buttonRows(buttons ...chat.Button) (rows []slackapi.Block) {
	var elements []slackapi.BlockElement
	for i, b := range buttons {
		button := slackapi.NewButtonBlockElement("button"+strconv.Itoa(i), b.Action, label(cmp.Or(b.Label, "…"), maxLabel))
		button.URL = b.URL
		button.Style = map[chat.Tone]slackapi.Style{chat.Good: slackapi.StylePrimary, chat.Bad: slackapi.StyleDanger}[b.Tone]
		elements = append(elements, button)
	}
	for row := range slices.Chunk(elements, buttonsPerRow) {
		rows = append(rows, slackapi.NewActionBlock("", row...))
	}
	return rows
}

// post sends a new message that carries key, and returns its ts.
func (c *client) post(ctx context.Context, to location, key string, body content) (ts string, err error) {
	if err := c.awaitChannel(ctx, to.Channel); err != nil {
		return "", err
	}
	options := append(body.options(), keyMetadata(key))
	if to.Thread != "" {
		options = append(options, slackapi.MsgOptionTS(to.Thread))
	}
	return callForResult(ctx, c, opPost, func(ctx context.Context) (string, error) {
		_, ts, err := c.api.PostMessageContext(ctx, to.Channel, options...)
		if err == nil && ts == "" {
			err = errNotSlackResponse
		}
		return ts, err
	})
}

// update replaces a message's content. The key in its metadata stays.
func (c *client) update(ctx context.Context, channel, ts string, body content) error {
	return c.call(ctx, opUpdate, func(ctx context.Context) error {
		_, updated, _, err := c.api.UpdateMessageContext(ctx, channel, ts, body.options()...)
		if err == nil && updated == "" {
			err = errNotSlackResponse
		}
		return err
	})
}
