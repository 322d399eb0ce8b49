package telegram

import (
	"cmp"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxTextUnits    = 4096
	maxCaptionUnits = 1024
	maxButtons      = 100
	maxButtonsInRow = 8
	maxDataBytes    = 64
)

// inChat wraps a method that acts in a chat. It finds the chat, and checks that the bot may post there.
func (b *Bot) inChat(method func(*Bot, *Chat, *call) (any, *apiError)) func(*call) (any, *apiError) {
	return func(c *call) (any, *apiError) {
		id, _ := strconv.ParseInt(c.params["chat_id"], 10, 64)
		switch chat := b.chat(id); {
		case chat == nil:
			return nil, badRequest("chat not found")
		case chat.banned && chat.kind == kindPrivate:
			return nil, &apiError{Code: http.StatusForbidden, Description: "Forbidden: bot was blocked by the user"}
		case chat.banned:
			return nil, &apiError{Code: http.StatusForbidden, Description: "Forbidden: bot was kicked from the " + chat.kind + " chat"}
		case chat.movedTo != nil:
			moved := badRequest("group chat was upgraded to a supergroup chat")
			moved.Parameters = object{"migrate_to_chat_id": chat.movedTo.ID}
			return nil, moved
		default:
			return method(b, chat, c)
		}
	}
}

func sendMessage(b *Bot, chat *Chat, c *call) (any, *apiError) {
	m := &message{Message: Message{Type: "text"}}
	if apiErr := m.fillText(c); apiErr != nil {
		return nil, apiErr
	}
	return b.post(chat, c, m)
}

// post adds a bot's message to the topic that the call names, quoting the message that it names.
func (b *Bot) post(chat *Chat, c *call, m *message) (any, *apiError) {
	var reply struct {
		MessageID int  `json:"message_id"`
		Optional  bool `json:"allow_sending_without_reply"`
	}
	if apiErr := c.decode("reply_parameters", &reply); apiErr != nil {
		return nil, apiErr
	}
	if apiErr := chat.checkThread(c); apiErr != nil {
		return nil, apiErr
	}
	m.From = b.Username
	m.FromBot = true
	m.bot = b
	m.ThreadID = c.number("message_thread_id")
	if parent := chat.message(reply.MessageID); parent != nil {
		m.ReplyTo = parent.ID
		m.ThreadID = cmp.Or(m.ThreadID, parent.ThreadID)
	} else if reply.MessageID != 0 && !reply.Optional {
		return nil, badRequest("message to be replied not found")
	}
	if apiErr := b.takeRateSlot(chat); apiErr != nil {
		return nil, apiErr
	}
	chat.add(m)
	delete(chat.typing, m.ThreadID)
	return m.toJSON(true), nil
}

func (c *Chat) checkThread(call *call) *apiError {
	id := call.number("message_thread_id")
	if opening := c.message(id); id != 0 && (opening == nil || opening.topic == "") {
		return badRequest("message thread not found")
	}
	return nil
}

func (m *message) fillText(c *call) *apiError {
	switch text := c.params["text"]; {
	case strings.TrimSpace(text) == "":
		return badRequest("message text is empty")
	case utf16Len(text) > maxTextUnits:
		return badRequest("message is too long")
	default:
		return m.fill(c, text, "entities")
	}
}

// fill replaces m's text and buttons. A call without a keyboard removes the existing one.
func (m *message) fill(c *call, text, entitiesKey string) *apiError {
	if c.params["parse_mode"] != "" {
		return badRequest("unsupported parse_mode")
	}
	var entities []Entity
	var markup struct {
		Rows [][]Button `json:"inline_keyboard"`
	}
	if apiErr := cmp.Or(c.decode(entitiesKey, &entities), c.decode("reply_markup", &markup)); apiErr != nil {
		return apiErr
	}
	if apiErr := cmp.Or(checkEntities(text, entities), checkKeyboard(markup.Rows)); apiErr != nil {
		return apiErr
	}
	m.setText(text, entities)
	m.Buttons = slices.Concat(markup.Rows...)
	for _, b := range m.Buttons {
		m.recordLinkMention(b.URL)
	}
	return nil
}

func checkKeyboard(rows [][]Button) *apiError {
	buttons := slices.Concat(rows...)
	if len(buttons) > maxButtons || slices.ContainsFunc(rows, func(row []Button) bool { return len(row) > maxButtonsInRow }) {
		return badRequest("reply markup is too long")
	}
	for _, b := range buttons {
		switch {
		case b.Label == "", (b.Data == "") == (b.URL == ""):
			return badRequest("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
		case !slices.Contains([]string{"", "primary", "success", "danger"}, b.Style):
			return badRequest("can't parse inline keyboard button: invalid button style specified")
		case len(b.Data) > maxDataBytes:
			return badRequest("BUTTON_DATA_INVALID")
		case b.URL != "" && !validURL(b.URL):
			return badRequest("inline keyboard button URL '" + b.URL + "' is invalid: Wrong HTTP URL")
		}
	}
	return nil
}

// validURL reports whether Telegram accepts address. It refuses a web address whose host has no dot.
func validURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	return u.Scheme == "tg" || (isWeb && strings.Contains(u.Hostname(), "."))
}

func editMessageText(b *Bot, chat *Chat, c *call) (any, *apiError) {
	m := chat.message(c.number("message_id"))
	switch {
	case m == nil:
		return nil, badRequest("message to edit not found")
	case m.bot != b:
		return nil, badRequest("message can't be edited")
	case m.Type != "text":
		return nil, badRequest("there is no text in the message to edit")
	}
	edited := *m
	if apiErr := edited.fillText(c); apiErr != nil {
		return nil, apiErr
	}
	if edited.Text == m.Text && reflect.DeepEqual(edited.Entities, m.Entities) && slices.Equal(edited.Buttons, m.Buttons) {
		return nil, badRequest("message is not modified: specified new message content and reply markup " +
			"are exactly the same as a current content and reply markup of the message")
	}
	if apiErr := b.takeRateSlot(chat); apiErr != nil {
		return nil, apiErr
	}
	edited.Edits++
	*m = edited
	return m.toJSON(true), nil
}

func deleteMessage(b *Bot, chat *Chat, c *call) (any, *apiError) {
	m := chat.message(c.number("message_id"))
	switch {
	case m == nil:
		return nil, badRequest("message to delete not found")
	case m.bot != b && chat.kind != kindPrivate:
		return nil, badRequest("message can't be deleted")
	}
	m.deleted = true
	return true, nil
}

func sendChatAction(_ *Bot, chat *Chat, c *call) (any, *apiError) {
	if c.params["action"] != "typing" {
		return nil, badRequest("wrong parameter action in request")
	}
	if apiErr := chat.checkThread(c); apiErr != nil {
		return nil, apiErr
	}
	chat.typing[c.number("message_thread_id")] = time.Now()
	return true, nil
}
