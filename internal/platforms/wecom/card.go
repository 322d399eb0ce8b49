package wecom

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

// What a template card has room for. Clients cut off the rest.
const (
	maxButtons      = 6
	maxLinks        = 6
	maxTitleRunes   = 26
	maxCardRunes    = 112
	maxLabelColumns = 20
)

// noticeURL is where a card without buttons leads. WeCom refuses such a card if it leads nowhere.
const noticeURL = "https://work.weixin.qq.com"

type templateCard struct {
	Type   string `json:"card_type"`
	TaskID string `json:"task_id"`
	Title  struct {
		Text string `json:"title"`
	} `json:"main_title"`
	Text    string       `json:"sub_title_text,omitempty"`
	Links   []cardLink   `json:"horizontal_content_list,omitempty"`
	Buttons []cardButton `json:"button_list,omitempty"`
	Action  *cardLink    `json:"card_action,omitempty"`
}

type cardButton struct {
	Text  string `json:"text"`
	Style int    `json:"style"`
	Key   string `json:"key"`
}

type cardLink struct {
	Type    int    `json:"type"` // 1 opens URL
	Caption string `json:"keyname,omitempty"`
	Label   string `json:"value,omitempty"`
	URL     string `json:"url"`
}

// splitButtons separates the buttons that report a press from those that open a link.
func splitButtons(card chat.Card) (actions, links []chat.Button) {
	for _, b := range card.Buttons {
		if b.URL == "" {
			actions = append(actions, b)
		} else {
			links = append(links, b)
		}
	}
	return actions, links
}

// fitsOneCard reports whether a template card can show all of a card.
func fitsOneCard(card chat.Card) bool {
	actions, links := splitButtons(card)
	return len(actions) <= maxButtons && len(links) <= maxLinks && !slices.ContainsFunc(actions, hasLongLabel) &&
		utf8.RuneCountInString(card.Title) <= maxTitleRunes && utf8.RuneCountInString(markdown.PlainText(card.Text)) <= maxCardRunes
}

func hasLongLabel(b chat.Button) bool { return markdown.Width(b.Label) > maxLabelColumns }

// cardParts returns the parts that post a card. If a template card cannot show all of it, it goes in
// full as Markdown before its buttons, so that nobody is asked to approve what they cannot see.
func cardParts(card chat.Card, cardKey string) []decodedPart {
	actions, _ := splitButtons(card)
	if len(actions) > 0 && fitsOneCard(card) {
		return []decodedPart{{payload: payload{Card: &card, CardKey: cardKey}}}
	}
	parts := textParts(cardMarkdown(card), maxTextBytes)
	for buttons := range slices.Chunk(actions, maxButtons) {
		parts = append(parts, decodedPart{payload: payload{Card: &chat.Card{Title: card.Title, Buttons: buttons}, CardKey: cardKey}})
	}
	return parts
}

// cardMarkdown writes out a card's title, text and links, and its buttons' labels if a button would cut one off.
func cardMarkdown(card chat.Card) string {
	var paragraphs []string
	if card.Title != "" {
		paragraphs = append(paragraphs, "**"+markdown.Escape(card.Title)+"**")
	}
	if card.Text != "" {
		paragraphs = append(paragraphs, markdown.CloseFence(card.Text))
	}
	actions, links := splitButtons(card)
	if slices.ContainsFunc(actions, hasLongLabel) {
		var labels []string
		for _, b := range actions {
			labels = append(labels, "- "+markdown.Escape(b.Label))
		}
		paragraphs = append(paragraphs, strings.Join(labels, "\n"))
	}
	escapeURL := strings.NewReplacer("(", "%28", ")", "%29", " ", "%20")
	for _, b := range links {
		paragraphs = append(paragraphs, fmt.Sprintf("[%s](%s)", markdown.Escape(b.Label), escapeURL.Replace(b.URL)))
	}
	return disarm(strings.Join(paragraphs, "\n\n"))
}

// renderCard returns a template card. Of a text that is too long it shows the last paragraph, which says how things stand.
func renderCard(card chat.Card, id taskID, language chat.Language) *templateCard {
	text := strings.TrimSpace(markdown.PlainText(card.Text))
	if utf8.RuneCountInString(text) > maxCardRunes {
		paragraphs := strings.Split(text, "\n\n")
		text = platforms.Truncate(paragraphs[len(paragraphs)-1], maxCardRunes)
	}
	rendered := &templateCard{Type: "button_interaction", TaskID: string(id), Text: disarmTags(text)}
	rendered.Title.Text = disarmTags(platforms.Truncate(cmp.Or(card.Title, language.Pick("Please choose", "请选择")), maxTitleRunes))
	actions, links := splitButtons(card)
	for _, b := range actions {
		rendered.Buttons = append(rendered.Buttons, cardButton{Text: b.Label, Style: buttonStyle(b.Tone), Key: b.Action})
	}
	for _, b := range links {
		rendered.Links = append(rendered.Links, cardLink{Type: 1, Caption: language.Pick("Link", "链接"), Label: b.Label, URL: b.URL})
	}
	if len(actions) == 0 {
		rendered.Type = "text_notice"
		rendered.Action = &cardLink{Type: 1, URL: noticeURL}
	}
	return rendered
}

func buttonStyle(tone chat.Tone) int {
	const blue, grey, red = 1, 2, 3
	switch tone {
	case chat.Good, chat.Attention:
		return blue
	case chat.Bad:
		return red
	}
	return grey
}

// A taskID names a template card, and serves as its message id. WeCom wants a new one for each card that is posted.
// Its three fields are a hash of the card's key, a hash of its buttons, and a random text. It is a storage format.
type taskID string

func newTaskID(cardKey string, buttons []chat.Button) taskID {
	return taskID(shortHash(cardKey) + "_" + hashButtons(buttons) + "_" + rand.Text())
}

// card returns what all the states of one card have in common: the hash of its key.
func (id taskID) card() string {
	hash, _, _ := strings.Cut(string(id), "_")
	return hash
}

// hasButtons reports whether the card was posted with these buttons.
func (id taskID) hasButtons(buttons []chat.Button) bool {
	return strings.Contains(string(id), "_"+hashButtons(buttons)+"_")
}

func hashButtons(buttons []chat.Button) string { return shortHash(string(platforms.MustJSON(buttons))) }

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:12])
}
