package docs

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
)

const (
	// pageBytes leaves room in a result for the lines around a page.
	pageBytes = tools.MaxOutput - 4<<10
	// maxParsedBytes is the size above which a text is cut between lines, because parsing it would take too much memory.
	maxParsedBytes = 1 << 20
	// maxRows is how many rows of each table are read. The tool feishu_tables reaches the others.
	maxRows = 1000
)

type reader struct{ files drive.FileReader }

func (r reader) read(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	c := asker.Drive()
	c.Files = r.files
	c.MaxRows = maxRows
	c.Site = drive.Site(args.Link)
	item, err := resolve(ctx, c, args.Link)
	if err != nil {
		return tools.Result{}, err
	}
	if err := asker.Require(ctx, item.Ref.Type.ReadScopes()...); err != nil {
		return tools.Result{}, err
	}
	content, err := c.Read(ctx, item.Ref)
	if err != nil {
		return tools.Result{}, err
	}
	if item.Ref.Type == drive.File || item.Ref.Type == drive.Minutes { // a download has not been counted as the answers are
		if err := asker.Hold(ctx, len(content.Markdown)); err != nil {
			return tools.Result{}, err
		}
	}
	text := cmp.Or(strings.TrimSpace(content.Markdown), "[Empty]")
	if item.Node != "" && item.HasChildren {
		children, err := c.Children(ctx, item)
		if err != nil && !drive.IsDenied(err) { // one page can be shared without its space
			return tools.Result{}, err
		}
		if len(children) > 0 {
			text += "\n\n[The pages below this one in the wiki]\n" + c.ListItems(children)
		}
	}
	heading := "Type: " + string(item.Ref.Type)
	if item.Ref.Type == drive.Sheet || item.Ref.Type == drive.Bitable {
		heading += " (feishu_tables can read any of its rows, and write)"
	}
	if content.Title != "" {
		heading = "Title: " + feishu.OneLine(content.Title) + "\n" + heading
	}
	return onePage(heading, text, args.Page)
}

// onePage returns a page of a long text. Without pages the rest would be saved in the workspace, which a group shares.
func onePage(heading, text string, number int) (tools.Result, error) {
	number = max(1, number)
	split := markdown.Split
	if len(text) > maxParsedBytes {
		split = markdown.SplitText
	}
	pages := split(text, markdown.Limits{MaxSize: pageBytes})
	if number > len(pages) {
		return tools.Result{}, fmt.Errorf("there is no page %d; the last is page %d", number, len(pages))
	}
	result := feishu.Text("%s\n\n%s", heading, pages[number-1])
	if number < len(pages) {
		result.Text += fmt.Sprintf("\n\n[This is page %d of %d. Call again with page %d to read on.]", number, len(pages), number+1)
	} else if number > 1 {
		result.Text += fmt.Sprintf("\n\n[This is page %d, the last.]", number)
	}
	return result, nil
}

func search(ctx context.Context, asker *feishu.Asker, args arguments) (tools.Result, error) {
	hits, total, err := asker.Drive().Search(ctx, strings.TrimSpace(args.Query))
	if err != nil {
		return tools.Result{}, err
	}
	if len(hits) == 0 {
		return feishu.Text("No document that the person may open matches. Try fewer or other keywords."), nil
	}
	lines := []string{fmt.Sprintf("The best %d of %d matches:", len(hits), total)}
	for _, hit := range hits {
		lines = append(lines, fmt.Sprintf("- %s (%s, owned by %s, edited %s) %s\n  %s", feishu.OneLine(hit.Title), strings.ToLower(hit.Kind),
			feishu.OneLine(hit.Owner), hit.Edited.In(asker.Scope.Zone).Format(time.DateOnly), hit.URL, feishu.OneLine(hit.Summary)))
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, nil
}
