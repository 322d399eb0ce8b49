package wecom

import (
	"cmp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// directPrefix and a person's id make the id of their direct chat, for which WeCom has none. It is a storage format.
const directPrefix = "user:"

// A callback is the body of a message or an event.
type callback struct {
	ID       string `json:"msgid"`
	ChatID   string `json:"chatid"`
	ChatType string `json:"chattype"`
	From     struct {
		UserID string `json:"userid"`
	} `json:"from"`
	Created int64 `json:"create_time"` // in seconds; it may be missing
	content
	Quote *content `json:"quote"`
	Event event    `json:"event"`
}

// A content is what a message, a quote or an item of a mixed message holds. Type names the field that is set.
type content struct {
	Type  string      `json:"msgtype"`
	Text  textContent `json:"text"`
	Voice textContent `json:"voice"` // WeCom's transcript
	Image mediaLink   `json:"image"`
	File  mediaLink   `json:"file"`
	Video mediaLink   `json:"video"`
	Mixed struct {
		Items []content `json:"msg_item"`
	} `json:"mixed"`
}

type event struct {
	Type     string        `json:"eventtype"`
	Feedback feedbackEvent `json:"feedback_event"`
	// WeCom sends a click's fields under template_card_event. Its SDK's types have them beside eventtype.
	Click clickEvent `json:"template_card_event"`
	clickEvent
}

type feedbackEvent struct {
	feedbackRef
	Type int    `json:"type"` // 1 is good, 2 is bad, and 3 withdraws a rating
	Text string `json:"content"`
	// Ticked holds the numbers of the reasons that the person chose from WeCom's list.
	Ticked []int `json:"inaccurate_reason_list"`
}

// reason returns the ticked reasons, in the words that WeCom shows, and then what the person typed.
func (f feedbackEvent) reason() string {
	labels := map[int]string{1: "与问题无关", 2: "内容不完整", 3: "内容有错误", 4: "数据分析错误"}
	var lines []string
	for _, number := range f.Ticked {
		if label, known := labels[number]; known {
			lines = append(lines, label)
		}
	}
	return strings.TrimSpace(strings.Join(append(lines, f.Text), "\n"))
}

type clickEvent struct {
	Key    string `json:"event_key"`
	TaskID string `json:"task_id"`
}

// direct reports whether a callback is from a direct chat. An event may lack its chat's type, and only a group has an id.
func (c callback) direct() bool {
	return c.ChatType == "single" || (c.ChatType == "" && c.ChatID == "")
}

func (c callback) chat() chat.ChatID {
	if c.direct() {
		return chat.ChatID(directPrefix + c.From.UserID)
	}
	return chat.ChatID(c.ChatID)
}

// message translates a message. A group delivers only those that mention the bot.
func (c callback) message(botName string) chat.Message {
	m := chat.Message{
		ID:        chat.MessageID(c.ID),
		Chat:      c.chat(),
		Direct:    c.direct(),
		Sender:    chat.Person{ID: chat.UserID(c.From.UserID)},
		Created:   time.Now(),
		Mentioned: !c.direct(),
	}
	if c.Created > 0 {
		m.Created = time.Unix(c.Created, 0)
	}
	if known := c.addTo(&m); !known {
		m.Unreadable = cmp.Or(c.Type, "unknown")
	}
	if m.Mentioned {
		m.Text = platforms.ResolveOwnMentions(markOwnMentions(m.Text, botName), botName)
	}
	m.Text = strings.TrimSpace(m.Text)
	if c.Quote != nil {
		// A quote comes with neither an id nor an author.
		m.Quotes = m.ID + "/quote"
		m.Quoted = &chat.Message{ID: m.Quotes, Chat: m.Chat, Direct: m.Direct, Sender: chat.Person{Name: chat.UnknownAuthor}}
		if known := c.Quote.addTo(m.Quoted); !known {
			m.Quoted.Text = "(a kind of message that cannot be read)"
		}
	}
	return m
}

// addTo adds the content's text and attachments to m, and reports whether its type is known.
func (c content) addTo(m *chat.Message) (known bool) {
	addText := func(text string) {
		if m.Text != "" && text != "" {
			m.Text += "\n"
		}
		m.Text += strings.ReplaceAll(text, platforms.OwnMention, "")
	}
	attach := func(kind chat.MediaKind, link mediaLink) {
		m.Attachments = append(m.Attachments, chat.Attachment{Kind: kind, Message: m.ID, Key: link.key()})
	}
	switch c.Type {
	case "text":
		addText(c.Text.Content)
	case "voice":
		addText(c.Voice.Content)
		m.Transcribed = true
	case "image":
		attach(chat.Image, c.Image)
	case "file":
		attach(chat.File, c.File)
	case "video":
		attach(chat.Video, c.Video)
	case "mixed":
		for _, item := range c.Mixed.Items {
			if known := item.addTo(m); !known {
				addText("(a part that cannot be read)")
			}
		}
	default:
		return false
	}
	return true
}

// markOwnMentions replaces each "@name" of the bot, and the space that ends it, with [platforms.OwnMention].
// Without a name it takes the text's first word for the mention, if that begins with "@".
func markOwnMentions(text, name string) string {
	if name == "" {
		words := strings.Fields(text)
		if len(words) == 0 || !strings.HasPrefix(words[0], "@") {
			return text
		}
		name = words[0][1:]
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "@"+name)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		next, size := utf8.DecodeRuneInString(after)
		switch {
		case after == "" || next == '\n':
			out.WriteString(platforms.OwnMention)
		case unicode.IsSpace(next): // clients end a mention with U+2005 as well as with a space
			out.WriteString(platforms.OwnMention + " ")
			after = after[size:]
		default: // a longer name begins with the bot's
			out.WriteString("@" + name)
		}
		text = after
	}
}
