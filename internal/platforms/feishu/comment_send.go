package feishu

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/platforms/feishu/drive"
)

const (
	// commentTimeout bounds one attempt at a comment, which takes several calls.
	commentTimeout = 30 * time.Second
	// codeCommentModerated means that Feishu's content rules forbid a comment.
	codeCommentModerated = 1069306
)

// splitForDocument cuts a reply's text into comments. A comment cannot hold
// a file or buttons, so those go to the direct chat of the person who asked.
func (a *Adapter) splitForDocument(r chat.Reply) []chat.Part {
	var parts []chat.Part
	_, asker := parseCommentID(r.To.ReplyTo)
	text := r.Text
	if asker == "" && r.Card != nil {
		text += "\n\n" + cardWithoutButtons(*r.Card)
	}
	limits := markdown.Limits{MaxSize: drive.MaxComment, Size: drive.CommentLength}
	for n, piece := range slices.DeleteFunc(markdown.SplitText(markdown.PlainTextOrSource(text), limits), isBlank) {
		parts = append(parts, chat.Part{Key: partKey(r.Key, n), To: r.To, Text: piece})
	}
	if asker == "" {
		return parts
	}
	if r.Card != nil {
		r.Card = belongingTo(r.To.Chat, *r.Card)
	}
	r.To = chat.Address{User: asker, Direct: true}
	r.Text = ""
	return append(parts, a.Split(r)...)
}

// belongingTo returns a card whose buttons name a document's chat, so that a press in a direct chat counts as one there.
func belongingTo(document chat.ChatID, card chat.Card) *chat.Card {
	card.Buttons = slices.Clone(card.Buttons)
	for i, button := range card.Buttons {
		if button.Action != "" {
			card.Buttons[i].Action = string(document) + " " + button.Action
		}
	}
	return &card
}

// pressedIn undoes [belongingTo]. For any other button it returns the value, and the chat that shows the card.
func pressedIn(value string, shownIn chat.ChatID) (action string, _ chat.ChatID) {
	if !strings.HasPrefix(value, documentChatPrefix) {
		return value, shownIn
	}
	document, action, _ := strings.Cut(value, " ")
	return action, chat.ChatID(document)
}

func (a *Adapter) sendComment(ctx context.Context, p chat.Part, document drive.Ref) (chat.MessageID, *chat.SendError) {
	ctx, cancel := context.WithTimeout(ctx, commentTimeout)
	defer cancel()
	id, err := a.postComment(ctx, p, document)
	switch {
	case err == nil:
		return commentID(id, ""), nil
	case api.HasCode(err, codeCommentModerated):
		return "", &chat.SendError{Reason: chat.Filtered, Err: err}
	case errors.As(err, new(drive.Invalid)): // the thread was deleted
		return "", &chat.SendError{Reason: chat.Rejected, Err: err}
	default:
		_, failure := a.classifyFailure(ctx, api.OpDrive, err)
		return "", failure
	}
}

// postComment answers in the thread, or with a comment on the whole document if the thread takes
// no replies. Feishu has no key for either, so after an uncertain attempt it first looks for the text.
func (a *Adapter) postComment(ctx context.Context, p chat.Part, document drive.Ref) (id string, err error) {
	c := a.client.drive()
	var thread drive.Comment
	if p.To.Thread != "" {
		thread, err = c.Comment(ctx, document, string(p.To.Thread))
		if err != nil {
			return "", err
		}
	}
	inThread := thread.ID != "" && thread.TakesReplies()
	if p.Uncertain {
		later, err := repliesAfter(ctx, c, document, thread, p.To.ReplyTo, !inThread)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(later, func(r drive.Reply) bool { return r.Says(p.Text) }); i >= 0 {
			return later[i].ID, nil
		}
	}
	if !inThread {
		return c.PostComment(ctx, document, "", p.Text)
	}
	return c.PostComment(ctx, document, thread.ID, p.Text)
}

// repliesAfter returns what has been written in a thread since a question, and perhaps on the whole document too.
func repliesAfter(
	ctx context.Context, c drive.Client, document drive.Ref, thread drive.Comment, question chat.MessageID, wholeToo bool,
) ([]drive.Reply, error) {
	questionID, _ := parseCommentID(question)
	replies := thread.Thread.Replies
	var asked int64
	if at := slices.IndexFunc(replies, func(r drive.Reply) bool { return r.ID == questionID }); at >= 0 {
		asked = replies[at].Seconds
		replies = replies[at+1:]
	}
	if !wholeToo {
		return replies, nil
	}
	comments, err := c.Comments(ctx, document)
	for _, comment := range comments {
		for _, reply := range comment.Thread.Replies {
			if comment.Whole && reply.Seconds >= asked && reply.ID != questionID {
				replies = append(replies, reply)
			}
		}
	}
	return replies, err
}

// noPreview is the preview of a turn in a document, where nothing can be shown before the answer.
type noPreview struct{}

func (noPreview) Show(context.Context, chat.Frame) error { return nil }
