package feishu

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
)

// The types of message that are treated specially outside this file.
const (
	typeCard      = "interactive"
	typeForward   = "merge_forward"
	typeShareChat = "share_chat"
	typeShareUser = "share_user"
	typeSystem    = "system"
	// typeUnsupported is the type of an event that leaves its message out. The API gives the real type and content.
	typeUnsupported = "nonsupport"
)

// errUnreadable is returned for content that is well formed, but holds nothing that the adapter can translate.
var errUnreadable = errors.New("unreadable content")

// textContent is the content of a text message, whether sent or received.
type textContent struct {
	Text string `json:"text"`
}

// reference stands for content that can be read in full only with a call. It is stored in [chat.Message.Platform].
type reference struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"` // of a shared chat or person
}

// contentReader turns the content of one received message into Markdown. It collects any attachments and reference on the way.
type contentReader struct {
	message chat.MessageID
	people  mentions

	attachments []chat.Attachment
	reference   *reference
	// mentionsSelf is set by a mention of the bot that people does not list.
	mentionsSelf bool
}

func (r *contentReader) read(messageType, content string) (string, error) {
	text, err := r.markdown(messageType, []byte(content))
	if err != nil {
		return "", err
	}
	// The first line keeps its indentation: it may be code.
	return strings.TrimLeft(strings.TrimRight(r.people.resolve(text), " \t\r\n"), "\r\n"), nil
}

// markdown converts content to Markdown in which mentions are still placeholders.
func (r *contentReader) markdown(messageType string, content []byte) (string, error) {
	switch messageType {
	case "text":
		var body textContent
		err := json.Unmarshal(content, &body)
		return body.Text, err
	case "post":
		return r.post(content)
	case "image":
		return "", r.file(chat.Image, content)
	case "file":
		return "", r.file(chat.File, content)
	case "audio":
		return "", r.file(chat.Audio, content)
	case "media":
		return "", r.file(chat.Video, content)
	case typeCard:
		r.reference = &reference{Type: typeCard}
		return r.card(content)
	case typeForward:
		r.reference = &reference{Type: typeForward}
		return "[Forwarded messages, which could not be read]", nil
	case typeUnsupported:
		r.reference = &reference{Type: typeUnsupported}
		return "[A message that could not be read]", nil
	default:
		return r.briefMessage(messageType, content)
	}
}

func (r *contentReader) file(kind chat.MediaKind, content []byte) error {
	var body resource
	if err := json.Unmarshal(content, &body); err != nil {
		return err
	}
	key := cmp.Or(body.FileKey, body.ImageKey) // a video's image is its cover
	if key == "" {
		return errUnreadable
	}
	r.attach(kind, key, body.FileName)
	return nil
}

func (r *contentReader) attach(kind chat.MediaKind, key, name string) {
	if key != "" && !slices.ContainsFunc(r.attachments, func(a chat.Attachment) bool { return a.Key == key }) {
		voice := kind == chat.Audio // any other recording is sent as a file
		r.attachments = append(r.attachments, chat.Attachment{Kind: kind, Name: name, Message: r.message, Key: key, Voice: voice})
	}
}

// stringOrNumber is a JSON string or number, kept as a string.
type stringOrNumber string

func (s *stringOrNumber) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) == nil {
		return nil
	}
	return json.Unmarshal(data, (*json.Number)(s))
}

// briefContent has the fields of all the message types that describe something briefly, such as a location or a poll.
type briefContent struct {
	Chat      string          `json:"chat_id"`
	User      string          `json:"user_id"`
	FileName  string          `json:"file_name"`
	Name      string          `json:"name"`
	Text      string          `json:"text"`
	Topic     string          `json:"topic"`
	Options   []string        `json:"options"`
	Summary   json.RawMessage `json:"summary"` // a string, or a post
	Latitude  stringOrNumber  `json:"latitude"`
	Longitude stringOrNumber  `json:"longitude"`
	Start     stringOrNumber  `json:"start_time"`
	End       stringOrNumber  `json:"end_time"`
	Due       stringOrNumber  `json:"due_time"`
}

func (r *contentReader) briefMessage(messageType string, content []byte) (string, error) {
	var fields briefContent
	err := json.Unmarshal(content, &fields) // the error matters only for the types below
	switch messageType {
	case typeShareChat:
		r.reference = &reference{Type: messageType, ID: fields.Chat}
		return describeShared(*r.reference, ""), err
	case typeShareUser:
		r.reference = &reference{Type: messageType, ID: fields.User}
		return describeShared(*r.reference, ""), err
	case "folder":
		return describeFolder(fields.FileName), err
	case "location":
		latitude := labelled("latitude", string(fields.Latitude))
		longitude := labelled("longitude", string(fields.Longitude))
		return describe("Location", fields.Name, latitude, longitude), err
	case "share_calendar_event", "calendar", "general_calendar":
		from := labelled("from", formatTimestamp(fields.Start))
		to := labelled("to", formatTimestamp(fields.End))
		return describe("Calendar event", r.summary(fields.Summary), from, to), err
	case "todo":
		return describe("Task", r.summary(fields.Summary), labelled("due", formatTimestamp(fields.Due))), err
	case "vote":
		return strings.Join(append([]string{describe("Poll", fields.Topic)}, fields.Options...), "\n- "), err
	case "video_chat":
		return describe("Video call", fields.Topic, labelled("from", formatTimestamp(fields.Start))), err
	case "hongbao":
		return describe("Red packet", fields.Text), err
	default:
		return "", errUnreadable
	}
}

func (r *contentReader) summary(source json.RawMessage) (text string) {
	if json.Unmarshal(source, &text) != nil {
		text, _ = r.post(source) // without a summary, the rest is still worth having
	}
	return text
}

func describeFolder(name string) string {
	return describe("Folder", name, "its files cannot be downloaded")
}

func describeShared(ref reference, name string) string {
	if ref.Type == typeShareChat {
		return describe("Shared group", name, ref.ID)
	}
	return describe("Shared contact", name, ref.ID)
}

// describe returns a note such as "[Poll: Lunch]", leaving out blank details.
func describe(kind string, details ...string) string {
	details = slices.DeleteFunc(details, isBlank)
	if len(details) == 0 {
		return "[" + kind + "]"
	}
	return fmt.Sprintf("[%s: %s]", kind, strings.Join(details, ", "))
}

func labelled(label, value string) string {
	if value == "" {
		return ""
	}
	return label + " " + value
}

// formatTimestamp returns a Unix time in RFC 3339 and the daemon's time zone, or "" if it is not one.
func formatTimestamp(stamp stringOrNumber) string {
	if t, ok := parseTime(string(stamp)); ok {
		return t.Local().Format(time.RFC3339)
	}
	return ""
}
