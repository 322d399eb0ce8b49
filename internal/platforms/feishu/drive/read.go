package drive

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

const defaultMaxRows = 20_000

// Content is the text of a thing.
type Content struct {
	// Title is empty for minutes and for a folder.
	Title    string
	Markdown string
}

// Read returns a thing as Markdown. A folder or a wiki space reads as the list of what is directly in it.
// Test its errors with [IsDenied], [IsGone] and [Unreadable]; any other may pass.
func (c Client) Read(ctx context.Context, ref Ref) (Content, error) {
	item, err := c.Resolve(ctx, ref)
	if err != nil {
		return Content{}, err
	}
	switch ref := item.Ref; ref.Type {
	case Docx:
		return c.readDocument(ctx, ref.Token)
	case Sheet:
		return c.readSpreadsheet(ctx, ref)
	case Bitable:
		return c.readBase(ctx, ref)
	case File:
		return c.readFile(ctx, ref)
	case Minutes:
		return c.readTranscript(ctx, ref.Token)
	case Folder, Space:
		children, err := c.Children(ctx, item)
		return Content{Markdown: c.ListItems(children)}, err
	case LegacyDoc:
		return Content{}, Unreadable("it is a document in Feishu's old format; its owner can upgrade it from its menu")
	default:
		return Content{}, Unreadable(fmt.Sprintf("Feishu gives no text for the type %q; export it as a PDF or an Office file", ref.Type))
	}
}

// ListItems lists items in Markdown, with their links and edit times.
func (c Client) ListItems(items []Item) string {
	var lines []string
	for _, item := range items {
		line := fmt.Sprintf("- %s (%s", hyperlink(oneLine(item.Title), item.Link(c.Site)), item.Ref.Type)
		if !item.Edited.IsZero() {
			line += ", edited " + item.Edited.In(c.zone()).Format(time.DateOnly)
		}
		lines = append(lines, line+")")
	}
	return strings.Join(lines, "\n")
}

func (c Client) maxRows() int { return cmp.Or(c.MaxRows, defaultMaxRows) }
