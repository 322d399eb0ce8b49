package feishu

import (
	"cmp"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

// The ids of the elements of a live card that change.
const (
	textElement   = "text"
	statusElement = "status"
)

// ellipsis is shown where a card needs some text and has none.
const ellipsis = "…"

// cardJSON is a card in schema 2.0.
type cardJSON struct {
	Schema string `json:"schema"`
	Config struct {
		Shared    bool `json:"update_multi"`
		Streaming bool `json:"streaming_mode"`
	} `json:"config"`
	Header *cardHeader `json:"header,omitempty"`
	Body   struct {
		Elements []element `json:"elements"`
	} `json:"body"`
}

type cardHeader struct {
	Title  plainText `json:"title"`
	Colour string    `json:"template"`
}

type plainText struct {
	Tag     string `json:"tag"`
	Content string `json:"content"`
}

type element struct {
	Tag       string     `json:"tag"`
	ID        string     `json:"element_id,omitempty"`
	Content   string     `json:"content,omitempty"`
	TextSize  string     `json:"text_size,omitempty"`
	Label     *plainText `json:"text,omitempty"`
	Style     string     `json:"type,omitempty"`
	Behaviors []behavior `json:"behaviors,omitempty"`
	Flow      string     `json:"flex_mode,omitempty"`
	Columns   []element  `json:"columns,omitempty"`
	Width     string     `json:"width,omitempty"`
	Elements  []element  `json:"elements,omitempty"`
}

type behavior struct {
	Type  string       `json:"type"`
	Value *buttonValue `json:"value,omitempty"`
	URL   string       `json:"default_url,omitempty"`
}

// buttonValue is what Feishu sends back when a button is pressed. The SDK accepts only an object there.
type buttonValue struct {
	ID string `json:"id"`
}

func newCard(elements ...element) cardJSON {
	c := cardJSON{Schema: "2.0"}
	c.Config.Shared = true
	c.Body.Elements = elements
	return c
}

func newPlainText(text string) plainText {
	return plainText{Tag: "plain_text", Content: escapeMentions(text)}
}

func markdownElement(id, text string) element {
	return element{Tag: "markdown", ID: id, Content: cmp.Or(escapeMentions(text), ellipsis)}
}

// textCard returns a card that shows a part's text and its thumbs. It ends the streaming of any card that it replaces.
func textCard(p chat.Part) string {
	body := markdownElement(textElement, p.Text)
	body.Content = withMentions(body.Content, p.Mentions, mentionInCard)
	if p.Thumbs == "" {
		return encode(newCard(body))
	}
	return encode(newCard(append([]element{body}, buttonRow(p.Thumbs.Buttons()...)...)...))
}

// emptyCard returns a card that shows nothing but an ellipsis.
func emptyCard() string { return textCard(chat.Part{}) }

func streamingCard(text, status string, stop chat.Button) string {
	footer := markdownElement(statusElement, status)
	footer.TextSize = "notation"
	c := newCard(append([]element{markdownElement(textElement, text), footer}, buttonRow(stop)...)...)
	c.Config.Streaming = true
	return encode(c)
}

func buttonCard(card chat.Card) string {
	c := newCard(buttonRow(card.Buttons...)...)
	if !isBlank(card.Text) || len(c.Body.Elements) == 0 {
		c.Body.Elements = append([]element{markdownElement("", safeMarkdown(card.Text))}, c.Body.Elements...)
	}
	if card.Title != "" {
		colours := map[chat.Tone]string{chat.Attention: "orange", chat.Good: "green", chat.Bad: "red"}
		c.Header = &cardHeader{Title: newPlainText(card.Title), Colour: cmp.Or(colours[card.Tone], "blue")}
	}
	return encode(c)
}

// buttonRow returns one element that holds the buttons side by side, or no element if there are none. It leaves out
// a button with neither a link nor an action, for which Feishu would refuse the whole card.
func buttonRow(buttons ...chat.Button) []element {
	styles := map[chat.Tone]string{chat.Attention: "primary", chat.Good: "primary", chat.Bad: "danger"}
	row := element{Tag: "column_set", Flow: "flow"}
	for _, b := range buttons {
		onPress := behavior{Type: "callback", Value: &buttonValue{ID: b.Action}}
		if isWebLink(b.URL) {
			onPress = behavior{Type: "open_url", URL: b.URL}
		} else if b.Action == "" {
			continue
		}
		button := element{
			Tag:       "button",
			Label:     new(newPlainText(b.Label)),
			Style:     cmp.Or(styles[b.Tone], "default"),
			Behaviors: []behavior{onPress},
		}
		row.Columns = append(row.Columns, element{Tag: "column", Width: "auto", Elements: []element{button}})
	}
	if len(row.Columns) == 0 {
		return nil
	}
	return []element{row}
}

func isWebLink(url string) bool {
	return strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://")
}

// cardWithoutButtons returns a card's title and text as Markdown. Only this is kept of a sent
// card, because a button's link may be one person's secret.
func cardWithoutButtons(card chat.Card) string {
	card.Buttons = nil
	return cardMarkdown(card)
}

// cardMarkdown returns as much of a card as an ordinary message can show.
func cardMarkdown(card chat.Card) string {
	var blocks []string
	if card.Title != "" {
		blocks = append(blocks, "**"+markdown.Escape(strings.TrimSpace(card.Title))+"**")
	}
	if card.Text != "" {
		blocks = append(blocks, safeMarkdown(card.Text))
	}
	for _, b := range card.Buttons {
		if isWebLink(b.URL) {
			blocks = append(blocks, markdownLink(markdown.Escape(b.Label), b.URL))
		}
	}
	return cmp.Or(strings.Join(blocks, "\n\n"), ellipsis)
}

func markdownLink(label, url string) string {
	escaper := strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", "\n", "")
	return "[" + label + "](" + escaper.Replace(url) + ")"
}
