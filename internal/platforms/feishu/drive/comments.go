package drive

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"time"
)

// MaxComment is the length of the longest comment, in characters, after angle brackets have been escaped.
const MaxComment = 10_000

// Comment is a thread of comments. Its first reply is the comment that began it.
type Comment struct {
	ID string `json:"comment_id"`
	// Quote is the text that was commented on.
	Quote string `json:"quote"`
	// Whole means that the comment is on the whole document.
	Whole  bool `json:"is_whole"`
	Solved bool `json:"is_solved"`
	Thread struct {
		Replies []Reply `json:"replies"`
	} `json:"reply_list"`
	// Partial means that Feishu left some replies out. The client's methods fetch those before they return.
	Partial bool `json:"has_more"`
}

// TakesReplies reports whether Feishu lets a reply be added to the thread.
func (c Comment) TakesReplies() bool { return !c.Whole && !c.Solved }

// Reply is what one person wrote in a thread.
type Reply struct {
	ID      string       `json:"reply_id"`
	Author  string       `json:"user_id"`
	Seconds int64        `json:"create_time"`
	Content replyContent `json:"content"`
}

type replyContent struct {
	Elements []replyElement `json:"elements"`
}

type replyElement struct {
	Type string `json:"type"`
	Run  struct {
		Text string `json:"text"`
	} `json:"text_run"`
	Link   link   `json:"docs_link,omitzero"`
	Person person `json:"person,omitzero"`
}

// Feishu's comments take angle brackets only as entities.
var (
	commentEscaper   = strings.NewReplacer("<", "&lt;", ">", "&gt;")
	commentUnescaper = strings.NewReplacer("&lt;", "<", "&gt;", ">")
)

// CommentLength returns how many of the [MaxComment] characters a text takes.
func CommentLength(text string) int { return len([]rune(commentEscaper.Replace(text))) }

// Created returns when the reply was written.
func (r Reply) Created() time.Time { return time.Unix(r.Seconds, 0) }

// Mentioned returns the open_ids of those whom the reply mentions.
func (r Reply) Mentioned() (ids []string) {
	for _, e := range r.Content.Elements {
		if e.Person.ID != "" {
			ids = append(ids, e.Person.ID)
		}
	}
	return ids
}

// Text returns the reply's text, with the names of those whom it mentions. Mentions of the person omit are left out.
func (r Reply) Text(names map[string]string, omit string) string {
	var out strings.Builder
	for _, e := range r.Content.Elements {
		out.WriteString(commentUnescaper.Replace(e.Run.Text) + e.Link.URL)
		if e.Person.ID != "" && e.Person.ID != omit {
			out.WriteString(mention(names, e.Person.ID))
		}
	}
	return strings.TrimSpace(out.String())
}

// Says reports whether the reply is what posting text would have left.
func (r Reply) Says(text string) bool {
	return r.Text(nil, "") == strings.TrimSpace(commentUnescaper.Replace(text))
}

// People returns the open_ids of those who wrote in the thread or are mentioned in it.
func (c Comment) People() (ids []string) {
	for _, reply := range c.Thread.Replies {
		ids = append(append(ids, reply.Author), reply.Mentioned()...)
	}
	return ids
}

func commentsPath(ref Ref) string {
	return "/drive/v1/files/" + url.PathEscape(ref.Token) + "/comments"
}

func repliesPath(ref Ref, id string) string {
	return commentsPath(ref) + "/" + url.PathEscape(id) + "/replies"
}

func fileType(ref Ref) url.Values { return url.Values{"file_type": {string(ref.Type)}} }

// Comments returns all the threads of a document, a sheet or a file.
func (c Client) Comments(ctx context.Context, ref Ref) ([]Comment, error) {
	comments, err := listAll[Comment](ctx, c, get(ScopeCommentRead, commentsPath(ref), fileType(ref)), 100)
	if err != nil {
		return nil, err
	}
	return comments, c.completeThreads(ctx, ref, comments)
}

// Comment returns one thread, or [Invalid] if there is none with this id.
func (c Client) Comment(ctx context.Context, ref Ref, id string) (Comment, error) {
	body := struct {
		IDs []string `json:"comment_ids"`
	}{[]string{id}}
	var found page[Comment]
	if err := c.Caller.Call(ctx, post(ScopeCommentRead, commentsPath(ref)+"/batch_query", fileType(ref), body), &found); err != nil {
		return Comment{}, err
	}
	if len(found.Items) == 0 {
		return Comment{}, invalid("the document has no comment with the id %.50q", id)
	}
	err := c.completeThreads(ctx, ref, found.Items)
	return found.Items[0], err
}

func (c Client) completeThreads(ctx context.Context, ref Ref, comments []Comment) error {
	for i, comment := range comments {
		if !comment.Partial {
			continue
		}
		replies, err := listAll[Reply](ctx, c, get(ScopeCommentRead, repliesPath(ref, comment.ID), fileType(ref)), 100)
		if err != nil {
			return err
		}
		comments[i].Thread.Replies = replies
		comments[i].Partial = false
	}
	return nil
}

// PostComment adds a reply to the thread with this id, or a comment on the whole document if the id is empty. The text
// is plain and mentions nobody. It returns the id of the reply or the comment. Feishu has no key for this.
func (c Client) PostComment(ctx context.Context, ref Ref, id, text string) (string, error) {
	type newReply struct {
		Content replyContent `json:"content"`
	}
	type replyList struct {
		Replies []newReply `json:"replies"`
	}
	run := replyElement{Type: "text_run"}
	run.Run.Text = commentEscaper.Replace(text)
	reply := newReply{replyContent{[]replyElement{run}}}

	r := write(ScopeCommentCreate, repliesPath(ref, id), "", reply)
	if id == "" {
		r.Path = commentsPath(ref)
		r.Body = struct {
			List replyList `json:"reply_list"`
		}{replyList{[]newReply{reply}}}
	}
	r.Query = fileType(ref)
	var data struct {
		Reply   string `json:"reply_id"`
		Comment string `json:"comment_id"`
	}
	err := c.Caller.Call(ctx, r, &data)
	return cmp.Or(data.Reply, data.Comment), err
}

// HasComments reports whether the comments on a thing of this type can be read and written.
func (t Type) HasComments() bool { return t == Docx || t == LegacyDoc || t == Sheet || t == File }

// ListReplies lists replies in Markdown, each with its author and its time in the zone.
func ListReplies(replies []Reply, names map[string]string, zone *time.Location) string {
	var lines []string
	for _, r := range replies {
		text := strings.ReplaceAll(r.Text(names, ""), "\n", "\n  ")
		lines = append(lines, "- "+cmp.Or(names[r.Author], "Someone")+", "+r.Created().In(zone).Format("2006-01-02 15:04 MST")+": "+text)
	}
	return strings.Join(lines, "\n")
}
