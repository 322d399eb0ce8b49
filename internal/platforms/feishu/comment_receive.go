package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/platforms/feishu/drive"
)

// To the gateway, a document is a group and each of its comment threads is a topic.
const (
	documentChatPrefix = "doc:"
	commentIDPrefix    = "comment:"

	// maxEarlierReplies is how many of a thread's replies before a mention are given as its context.
	maxEarlierReplies = 15
	// maxEarlierText is how many characters those replies may take together.
	maxEarlierText = 6000
	// maxContextRows is how many rows of each of a document's tables are given as context.
	maxContextRows = 1000
)

func documentChat(ref drive.Ref) chat.ChatID {
	return chat.ChatID(documentChatPrefix + string(ref.Type) + ":" + ref.Token)
}

// documentOf returns the document that a chat stands for, if it stands for one.
func documentOf(id chat.ChatID) (_ drive.Ref, ok bool) {
	rest, ok := strings.CutPrefix(string(id), documentChatPrefix)
	kind, token, _ := strings.Cut(rest, ":")
	return drive.Ref{Type: drive.Type(kind), Token: token}, ok
}

// commentID returns the id of a reply as a message. It holds the author, so that an answer can reach them outside the document.
func commentID(reply string, author chat.UserID) chat.MessageID {
	return chat.MessageID(commentIDPrefix + reply + ":" + string(author))
}

// parseCommentID returns empty values for any other id than a comment's.
func parseCommentID(id chat.MessageID) (reply string, author chat.UserID) {
	rest, ok := strings.CutPrefix(string(id), commentIDPrefix)
	if !ok {
		return "", ""
	}
	reply, person, _ := strings.Cut(rest, ":")
	return reply, chat.UserID(person)
}

// drive returns a client for the documents that have been shared with the app.
func (c *client) drive() drive.Client {
	return drive.Client{Caller: drive.AsApp(c.Client), MaxRows: maxContextRows}
}

// commentEvent is the body of an [eventComment]. It has no text.
type commentEvent struct {
	Thread    string `json:"comment_id"`
	Reply     string `json:"reply_id"`
	Mentioned bool   `json:"is_mentioned"`
	Notice    struct {
		Token    string     `json:"file_token"`
		Type     drive.Type `json:"file_type"`
		From     userIDs    `json:"from_user_id"`
		FromType string     `json:"from_user_type"`
		To       userIDs    `json:"to_user_id"`
	} `json:"notice_meta"`
}

// receiveComment accepts a comment that mentions the bot. It reads the comment before the
// ack, so that commands work there and Feishu delivers the event again if the reading fails.
func (r *receiver) receiveComment(ctx context.Context, body json.RawMessage) error {
	var e commentEvent
	if err := json.Unmarshal(body, &e); err != nil || e.Thread == "" || e.Notice.Token == "" || e.Notice.From.OpenID == "" {
		r.sink.Malformed(errors.New("a comment event lacks its comment, its document or its author"))
		return nil
	}
	self := r.identity.await(identityTimeout)
	if self == "" {
		return errUnknownID
	}
	if e.Notice.From.OpenID == self || cmp.Or(e.Notice.To.OpenID, self) != self || !e.Notice.Type.HasComments() {
		return nil
	}
	document := drive.Ref{Type: e.Notice.Type, Token: e.Notice.Token}
	thread, at, err := r.directory.client.findReply(ctx, document, e.Thread, e.Reply)
	switch {
	case errors.Is(err, errNoReply) && !e.Mentioned:
		return nil
	case errors.Is(err, errNoReply) || api.IfTemporary(api.OpDrive, err) != nil: // a new comment may take a moment to appear
		return fmt.Errorf("read a comment: %w", err)
	case err != nil:
		r.log.Warn("cannot read a comment: the app needs access to the document, and the scope "+drive.ScopeCommentRead, zap.Error(err))
		return nil
	}
	reply := thread.Thread.Replies[at]
	if !e.Mentioned && !slices.Contains(reply.Mentioned(), self) { // the flag is reported to be missing at times
		return nil
	}
	author := chat.UserID(e.Notice.From.OpenID)
	m := chat.Message{
		ID:        commentID(reply.ID, author),
		Chat:      documentChat(document),
		Thread:    chat.ThreadID(thread.ID),
		Sender:    chat.Person{ID: author, IsBot: e.Notice.FromType == "bot" || e.Notice.FromType == "app"},
		Created:   timeOrNow(fmt.Sprint(reply.Seconds)),
		Text:      reply.Text(nil, self),
		Mentioned: true,
	}
	return r.sink.Accept(ctx, m)
}

var errNoReply = errors.New("the comment is not in the document")

// findReply returns a thread and the place of a reply in it. An empty id stands for the first.
func (c *client) findReply(ctx context.Context, document drive.Ref, threadID, id string) (thread drive.Comment, at int, err error) {
	thread, err = c.drive().Comment(ctx, document, threadID)
	if err != nil && !errors.As(err, new(drive.Invalid)) {
		return thread, 0, err
	}
	at = slices.IndexFunc(thread.Thread.Replies, func(r drive.Reply) bool { return id == "" || r.ID == id })
	if at < 0 {
		return thread, 0, errNoReply
	}
	return thread, at, nil
}

// expandComment adds the names, quotes the thread so far, and attaches the document as it is now.
func (a *Adapter) expandComment(ctx context.Context, m chat.Message, document drive.Ref) (chat.Message, error) {
	replyID, _ := parseCommentID(m.ID)
	if replyID == "" { // the gateway made the message up, as for a scheduled run
		return m, nil
	}
	item, titleErr := a.client.drive().Stat(ctx, document)
	title := cmp.Or(item.Title, "document")
	m.ChatName = "Comments on " + title
	if document.Type == drive.Docx || document.Type == drive.Sheet {
		m.Attachments = []chat.Attachment{{Kind: chat.File, Name: title + ".md", Message: m.ID, Key: string(m.Chat)}}
	}

	thread, at, threadErr := a.client.findReply(ctx, document, string(m.Thread), replyID)
	self := a.identity.get()
	names, namesErr := a.namesIn(ctx, append(thread.People(), string(m.Sender.ID)))
	names[self] = "You"
	m.Sender.Name = names[string(m.Sender.ID)]
	lines := []string{"The request is a comment in a document. Everyone who can open the document will read your answer, as plain text."}
	if item.URL != "" {
		lines = append(lines, "The document's link is "+item.URL)
	}
	if thread.Quote != "" {
		lines = append(lines, fmt.Sprintf("It is on the passage %.1000q.", thread.Quote))
	}
	var authors []chat.UserID
	if threadErr == nil {
		if reply := thread.Thread.Replies[at]; m.Text == reply.Text(nil, self) { // a command may have changed the text
			m.Text = reply.Text(names, self)
		}
		if at > 0 {
			earlier := latestThatFit(thread.Thread.Replies[:at], names)
			lines = append(lines, "Earlier in the thread:", drive.ListReplies(earlier, names, time.UTC))
			for _, reply := range earlier {
				authors = append(authors, chat.UserID(reply.Author))
			}
		}
	}
	m.Quotes = chat.MessageID(commentIDPrefix + m.Thread)
	m.Quoted = &chat.Message{ID: m.Quotes, Sender: chat.Person{Name: "Comment thread"}, Text: strings.Join(lines, "\n"), Authors: authors}
	return m, errors.Join(titleErr, threadErr, namesErr)
}

// latestThatFit returns the last replies, and at least one. The gateway cuts a long quote at its end, where the newest are.
func latestThatFit(replies []drive.Reply, names map[string]string) []drive.Reply {
	replies = replies[max(0, len(replies)-maxEarlierReplies):]
	for len(replies) > 1 && utf8.RuneCountInString(drive.ListReplies(replies, names, time.UTC)) > maxEarlierText {
		replies = replies[1:]
	}
	return replies
}

// namesIn returns the names of people, by open_id, as far as they are known.
func (a *Adapter) namesIn(ctx context.Context, openIDs []string) (map[string]string, error) {
	var people []chat.UserID
	for _, id := range slices.Compact(slices.Sorted(slices.Values(openIDs))) {
		if id != a.identity.get() {
			people = append(people, chat.UserID(id))
		}
	}
	found, err := a.directory.names.of(ctx, people...)
	names := map[string]string{}
	for id, name := range found {
		names[string(id)] = name
	}
	return names, err
}

// downloadDocument writes a document as Markdown. It leaves out what the document shows of others, which its readers may not be able to open.
func (a *Adapter) downloadDocument(ctx context.Context, document drive.Ref, w io.Writer, limit int64) error {
	content, err := a.client.drive().Read(ctx, document)
	if err != nil {
		return err
	}
	text := "# " + content.Title + "\n\n" + content.Markdown + "\n"
	if int64(len(text)) > limit {
		return chat.ErrTooLarge
	}
	_, err = io.WriteString(w, text)
	return err
}
