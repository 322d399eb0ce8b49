package docs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
)

// A creation is a checked request for a new document.
type creation struct {
	title  string
	parent drive.Item // the zero value stands for the asker's own files
	draft  drive.Draft
}

// planCreation converts the text first, so that bad Markdown leaves no empty document behind.
func planCreation(ctx context.Context, c drive.Client, args arguments) (plan creation, err error) {
	plan.title = strings.Join(strings.Fields(args.Title), " ")
	if n := len([]rune(plan.title)); n == 0 || n > drive.MaxTitle {
		return plan, fmt.Errorf("a new document needs a title of 1 to %d characters", drive.MaxTitle)
	}
	if args.Link != "" {
		plan.parent, err = resolve(ctx, c, args.Link)
		if err != nil {
			return plan, err
		}
		if kind := args.linkType(); kind != drive.Folder && kind != drive.Space && kind != drive.Wiki {
			return plan, errors.New("for create, the link must be that of a folder, a wiki space or a wiki page; to add to a document, use append")
		}
	}
	if strings.TrimSpace(args.Text) != "" {
		plan.draft, err = c.Convert(ctx, args.Text)
	}
	return plan, err
}

func describeCreate(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	c := asker.Drive()
	plan, err := planCreation(ctx, c, args)
	if err != nil {
		return tools.Description{}, err
	}
	d := tools.Description{Title: asker.Pick("Create this document?", "创建这篇文档？")}
	place := asker.Pick("Your own files", "我的空间")
	switch {
	case plan.parent.Ref.Type == drive.Space: // its name would take another scope
		place = args.Link
	case args.Link != "":
		place, err = titleOf(ctx, c, plan.parent)
		d.Personal = true
	}
	d.Add(asker.Pick("Title", "标题"), plan.title)
	d.Add(asker.Pick("In", "位置"), place)
	d.Add(asker.Pick("Text", "内容"), args.Text)
	return d, err
}

func create(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	c := asker.Drive()
	plan, err := planCreation(ctx, c, args)
	if err != nil {
		return tools.Result{}, err
	}
	created, err := c.Create(ctx, plan.title, plan.parent)
	if err != nil {
		return tools.Result{}, err
	}
	appendErr := c.Append(ctx, created.Ref.Token, plan.draft, asker.IdempotencyKey)
	link := created.Link(drive.Site(args.Link))
	if created.Node == "" {
		if found, err := c.Stat(ctx, created.Ref); err == nil { // without it the link may lack its host, but this tool still takes it
			link = found.Link(drive.Site(args.Link))
		}
	}
	if appendErr != nil {
		return tools.Result{}, fmt.Errorf("the document %s was created, so do not create another: read it, and append what it lacks. "+
			"Its text could not be written: %w", link, appendErr)
	}
	result := feishu.Text("Created %q: %s", plan.title, link)
	if args.Link == "" {
		result.Text += "\nIt is in the person's own files. They can share it in Feishu."
	}
	result.ChatMaySee = true // a link opens only for those who may see it
	return result, nil
}

func planAppend(ctx context.Context, c drive.Client, args arguments) (drive.Item, drive.Draft, error) {
	item, err := resolve(ctx, c, args.Link)
	switch {
	case err != nil:
		return item, drive.Draft{}, err
	case item.Ref.Type != drive.Docx:
		return item, drive.Draft{}, fmt.Errorf("text can be appended only to a doc, and this is of the type %s; "+
			"feishu_tables adds to a sheet or a Bitable", item.Ref.Type)
	case strings.TrimSpace(args.Text) == "":
		return item, drive.Draft{}, errors.New("append needs a text")
	}
	draft, err := c.Convert(ctx, args.Text)
	return item, draft, err
}

func describeAppend(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Description, error) {
	c := asker.Drive()
	item, _, err := planAppend(ctx, c, args)
	if err != nil {
		return tools.Description{}, err
	}
	title, err := titleOf(ctx, c, item)
	d := tools.Description{Title: asker.Pick("Add this to the end of the document?", "把这些内容添加到文档末尾？"), Personal: true}
	d.Add(asker.Pick("Document", "文档"), title)
	d.Add(asker.Pick("Text", "内容"), args.Text)
	return d, err
}

func appendText(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	c := asker.Drive()
	item, draft, err := planAppend(ctx, c, args)
	if err != nil {
		return tools.Result{}, err
	}
	err = c.Append(ctx, item.Ref.Token, draft, asker.IdempotencyKey)
	return tools.Result{Text: "Added the text to the end of the document.", ChatMaySee: true}, err
}
