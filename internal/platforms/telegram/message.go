package telegram

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
)

// translate converts a message, with what it quotes. relevant is false for a service message,
// and for a command that names another bot.
func translate(in *models.Message, me models.User) (m chat.Message, relevant bool) {
	m, relevant = translateWithoutQuote(in, me)
	// In a topic, Telegram reports a message that quotes nothing as a reply to the topic's first message.
	if parent := in.ReplyToMessage; parent != nil && parent.ForumTopicCreated == nil {
		quoted, _ := translateWithoutQuote(parent, me)
		m.Quotes = quoted.ID
		m.Quoted = &quoted
		if parent.From != nil && parent.From.ID == me.ID {
			m.Mentioned = true
		}
	} else if in.ExternalReply != nil && in.Quote != nil {
		m.Quoted = &chat.Message{Sender: chat.Person{Name: originName(&in.ExternalReply.Origin)}}
	}
	if in.Quote != nil && m.Quoted != nil { // the person quoted only a passage
		m.Quoted.Text = readText(in.Quote.Text, in.Quote.Entities, models.User{}).markdown
	}
	return m, relevant
}

func translateWithoutQuote(in *models.Message, me models.User) (m chat.Message, relevant bool) {
	m = chat.Message{
		ID:         messageID(in.Chat.ID, in.ID),
		Chat:       formatID[chat.ChatID](in.Chat.ID),
		ChatName:   in.Chat.Title,
		Direct:     in.Chat.Type == models.ChatTypePrivate,
		Sender:     senderOf(in),
		Created:    time.Unix(int64(in.Date), 0),
		Unreadable: unreadableKind(in),
	}
	if in.IsTopicMessage { // otherwise the thread is only a chain of replies
		m.Thread = formatID[chat.ThreadID](int64(in.MessageThreadID))
	}
	if a := attachmentIn(in); a.Key != "" {
		a.Message = m.ID
		m.Attachments = []chat.Attachment{a}
	}
	source, entities := in.Text, in.Entities
	if source == "" {
		source, entities = in.Caption, in.CaptionEntities
	}
	if in.ForwardOrigin != nil {
		me = models.User{} // forwarded text must not mention or command the bot
	}
	text := readText(source, entities, me)
	m.Text = cmp.Or(text.markdown, describe(in))
	m.Mentioned = text.mentioned
	for _, person := range text.mentions {
		m.AddMention(person)
	}
	if strings.EqualFold(m.Text, "/start") && in.ForwardOrigin == nil { // what the Start button sends
		m.Text = "/help"
	}
	if in.ForwardOrigin != nil && m.Text != "" {
		m.Text = "Forwarded from " + originName(in.ForwardOrigin) + ":\n" + quote(m.Text)
	}
	if in.ForwardOrigin != nil && in.ForwardOrigin.MessageOriginUser != nil {
		m.Authors = []chat.UserID{personOf(&in.ForwardOrigin.MessageOriginUser.SenderUser).ID}
	}
	hasContent := m.Text != "" || m.Mentioned || m.Attachments != nil || m.Unreadable != ""
	return m, hasContent && !text.forOtherBot
}

// senderOf returns a message's sender. For a message sent on a chat's behalf that is the chat,
// because all such messages share one placeholder in From.
func senderOf(in *models.Message) chat.Person {
	if c := in.SenderChat; c != nil {
		return chat.Person{ID: formatID[chat.UserID](c.ID), Name: c.Title, IsBot: in.IsAutomaticForward}
	}
	if in.From == nil {
		return chat.Person{}
	}
	return personOf(in.From)
}

func personOf(u *models.User) chat.Person {
	return chat.Person{ID: formatID[chat.UserID](u.ID), Name: strings.TrimSpace(u.FirstName + " " + u.LastName), IsBot: u.IsBot}
}

func originName(o *models.MessageOrigin) string {
	switch {
	case o.MessageOriginUser != nil:
		return personOf(&o.MessageOriginUser.SenderUser).Name
	case o.MessageOriginHiddenUser != nil:
		return o.MessageOriginHiddenUser.SenderUserName
	case o.MessageOriginChat != nil:
		return o.MessageOriginChat.SenderChat.Title
	case o.MessageOriginChannel != nil:
		return o.MessageOriginChannel.Chat.Title
	default:
		return "someone"
	}
}

func attachmentIn(in *models.Message) chat.Attachment {
	switch {
	case len(in.Photo) > 0: // one entry per size, the largest last
		return chat.Attachment{Kind: chat.Image, Key: in.Photo[len(in.Photo)-1].FileID}
	case in.Animation != nil: // an animation also sets Document
		return chat.Attachment{Kind: chat.Video, Key: in.Animation.FileID, Name: in.Animation.FileName}
	case in.Document != nil && isPicture(in.Document.MimeType): // sent uncompressed
		return chat.Attachment{Kind: chat.Image, Key: in.Document.FileID, Name: in.Document.FileName}
	case in.Document != nil:
		return chat.Attachment{Kind: chat.File, Key: in.Document.FileID, Name: in.Document.FileName}
	case in.Audio != nil:
		return chat.Attachment{Kind: chat.Audio, Key: in.Audio.FileID, Name: in.Audio.FileName}
	case in.Voice != nil:
		return chat.Attachment{Kind: chat.Audio, Key: in.Voice.FileID, Name: "voice.ogg", Voice: true}
	case in.Video != nil:
		return chat.Attachment{Kind: chat.Video, Key: in.Video.FileID, Name: in.Video.FileName}
	case in.VideoNote != nil:
		return chat.Attachment{Kind: chat.Video, Key: in.VideoNote.FileID, Name: "video.mp4"}
	default:
		return chat.Attachment{}
	}
}

// describe returns a line of text for a sticker, a location or a contact.
func describe(in *models.Message) string {
	switch {
	case in.Sticker != nil:
		return strings.TrimSpace("[sticker] " + in.Sticker.Emoji)
	case in.Venue != nil:
		venue := in.Venue
		return fmt.Sprintf("[location] %s, %s (%v, %v)", venue.Title, venue.Address, venue.Location.Latitude, venue.Location.Longitude)
	case in.Location != nil:
		return fmt.Sprintf("[location] %v, %v", in.Location.Latitude, in.Location.Longitude)
	case in.Contact != nil:
		return "[contact] " + strings.TrimSpace(in.Contact.FirstName+" "+in.Contact.LastName) + ", " + in.Contact.PhoneNumber
	default:
		return ""
	}
}

// unreadableKind names the content of a message that the adapter cannot convert, if there is any.
func unreadableKind(in *models.Message) string {
	switch {
	case in.Poll != nil:
		return "poll"
	case in.Dice != nil:
		return "dice"
	case in.Game != nil:
		return "game"
	case in.Story != nil:
		return "story"
	case in.Checklist != nil:
		return "checklist"
	case in.PaidMedia != nil:
		return "paid_media"
	case in.Invoice != nil:
		return "invoice"
	case in.Widget != nil:
		return "widget"
	case in.RichMessage != nil && in.Text == "":
		return "rich_message"
	default:
		return ""
	}
}
