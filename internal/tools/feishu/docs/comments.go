package docs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
)

// commented returns the thing whose comments a link stands for.
func commented(ctx context.Context, c drive.Client, link string) (drive.Item, error) {
	item, err := resolve(ctx, c, link)
	if err == nil && !item.Ref.Type.HasComments() {
		err = fmt.Errorf("comments on the type %s are beyond Feishu's API", item.Ref.Type)
	}
	return item, err
}

func listComments(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	c := asker.Drive()
	item, err := commented(ctx, c, args.Link)
	if err != nil {
		return tools.Result{}, err
	}
	comments, err := c.Comments(ctx, item.Ref)
	if err != nil || len(comments) == 0 {
		return feishu.Text("The document has no comments."), err
	}
	var people []string
	for _, comment := range comments {
		people = append(people, comment.People()...)
	}
	names := c.Names(ctx, people)
	var open, resolved []string
	for _, comment := range comments {
		heading := "## comment_id " + comment.ID + ", on "
		if comment.Whole {
			heading += "the whole document"
		} else {
			heading += fmt.Sprintf("%q", feishu.OneLine(comment.Quote))
		}
		replies := drive.ListReplies(comment.Thread.Replies, names, asker.Scope.Zone)
		if comment.Solved {
			resolved = append(resolved, heading+" (resolved)\n\n"+replies)
		} else {
			open = append(open, heading+"\n\n"+replies)
		}
	}
	heading := fmt.Sprintf("Threads: %d open, %d resolved.", len(open), len(resolved))
	result, err := onePage(heading, strings.Join(slices.Concat(open, resolved), "\n\n"), args.Page)
	for _, comment := range comments {
		for _, reply := range comment.Thread.Replies {
			result.Provenance.AddQuoted(reply.Author)
		}
	}
	return result, err
}

// A posting is a checked request to write a comment.
type posting struct {
	document drive.Item
	thread   drive.Comment // the zero value if the comment answers none
}

// threadID returns the thread that takes the text, or "" if it must become a comment on the whole document.
func (p posting) threadID() string {
	if p.thread.TakesReplies() {
		return p.thread.ID
	}
	return ""
}

func planPosting(ctx context.Context, c drive.Client, args arguments) (plan posting, err error) {
	if strings.TrimSpace(args.Text) == "" || drive.CommentLength(args.Text) > drive.MaxComment {
		return plan, fmt.Errorf("a comment needs a text of 1 to %d characters", drive.MaxComment)
	}
	plan.document, err = commented(ctx, c, args.Link)
	if err != nil {
		return plan, err
	}
	if args.Comment != "" {
		plan.thread, err = c.Comment(ctx, plan.document.Ref, args.Comment)
	}
	if err == nil && plan.threadID() == "" && plan.document.Ref.Type == drive.Sheet {
		err = errors.New("a sheet takes only answers to its open threads; give the comment_id of one")
	}
	return plan, err
}

func describeComment(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	c := asker.Drive()
	plan, err := planPosting(ctx, c, args)
	if err != nil {
		return tools.Description{}, err
	}
	title, err := titleOf(ctx, c, plan.document)
	d := tools.Description{Title: asker.Pick("Comment on the whole document?", "发表这条全文评论？"), Personal: true}
	if plan.threadID() != "" {
		d.Title = asker.Pick("Answer this comment?", "回复这条评论？")
	}
	d.Add(asker.Pick("Document", "文档"), title)
	if replies := plan.thread.Thread.Replies; len(replies) > 0 {
		d.Add(asker.Pick("In answer to", "回复的评论"), feishu.OneLine(replies[0].Text(nil, "")))
	}
	d.Add(asker.Pick("Text", "内容"), args.Text)
	return d, err
}

func postComment(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	c := asker.Drive()
	plan, err := planPosting(ctx, c, args)
	if err != nil {
		return tools.Result{}, err
	}
	_, err = c.PostComment(ctx, plan.document.Ref, plan.threadID(), args.Text)
	result := tools.Result{Text: "Posted the comment.", ChatMaySee: true}
	if args.Comment != "" && plan.threadID() == "" {
		result.Text = "That thread takes no replies, so the text was posted as a new comment on the whole document."
	}
	return result, err
}
