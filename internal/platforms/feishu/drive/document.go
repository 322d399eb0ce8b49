package drive

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"gatewayd/internal/markdown"
)

const (
	// maxBlocks is well above the 40,000 blocks that Feishu lets a document have.
	maxBlocks = 100_000
	// maxEmbedded is how many sheets, Bitables and synced blocks are read for one document.
	maxEmbedded = 100
)

// codeLanguages names the commonest of Feishu's languages of code.
var codeLanguages = map[int]string{
	7: "bash", 8: "csharp", 9: "cpp", 10: "c", 12: "css", 18: "dockerfile", 22: "go", 24: "html", 28: "json", 29: "java", 30: "javascript",
	32: "kotlin", 43: "php", 49: "python", 52: "ruby", 53: "rust", 56: "sql", 60: "shell", 61: "swift", 63: "typescript", 66: "xml", 67: "yaml",
}

func documentPath(id string) string { return "/docx/v1/documents/" + url.PathEscape(id) }

// readDocument reads the blocks. Feishu's own export to Markdown would leave embedded tables empty.
func (c Client) readDocument(ctx context.Context, id string) (Content, error) {
	r, err := c.newRenderer(ctx, id)
	if err != nil {
		return Content{}, err
	}
	root := r.blocks.take(id)
	if root == nil {
		return Content{}, fmt.Errorf("document %s has no root block", id)
	}
	text := r.sequence(ctx, root.Children)
	if r.err != nil {
		return Content{}, r.err
	}
	return Content{Title: r.plain(root.Page), Markdown: text}, nil
}

// renderer turns one document's blocks into Markdown.
type renderer struct {
	inliner
	client   Client
	blocks   tree
	embedded int   // how many embedded things have been read
	err      error // the first failure to read one that a later attempt may not have
}

func (c Client) newRenderer(ctx context.Context, id string) (*renderer, error) {
	all, err := list[*block](ctx, c, get(ScopeDocumentRead, documentPath(id)+"/blocks", nil), 500, maxBlocks)
	if err != nil {
		return nil, err
	}
	if all.More {
		return nil, Unreadable(fmt.Sprintf("the document has more than %d blocks", maxBlocks))
	}
	blocks := newTree(all.Items)
	return &renderer{client: c, blocks: blocks, inliner: inliner{zone: c.zone(), names: c.Names(ctx, blocks.mentioned())}}, nil
}

// mentioned returns the people whom the blocks mention.
func (t tree) mentioned() []string {
	var ids []string
	for _, b := range t {
		for _, e := range b.richText().elements() {
			if e.Person != nil {
				ids = append(ids, e.Person.ID)
			}
		}
	}
	return ids
}

// sequence renders sibling blocks. Only the items of one list have no blank line between them.
func (r *renderer) sequence(ctx context.Context, ids []string) string {
	var out strings.Builder
	var previous *block
	number := 0
	for _, id := range ids {
		b := r.blocks.take(id)
		if b == nil {
			continue
		}
		number = itemNumber(b, previous, number)
		text := r.block(ctx, b, number)
		if text == "" {
			continue
		}
		switch {
		case previous == nil:
		case isListItem(b) && b.Type == previous.Type:
			out.WriteString("\n")
		default:
			out.WriteString("\n\n")
		}
		out.WriteString(text)
		previous = b
	}
	return out.String()
}

func isListItem(b *block) bool { return b.Bullet != nil || b.Ordered != nil || b.Todo != nil }

// itemNumber returns the number of the latest numbered item up to b, given that of the latest before it.
func itemNumber(b, previous *block, latest int) int {
	if b.Ordered == nil {
		return latest
	}
	if stated, err := strconv.Atoi(b.Ordered.Style.Sequence); err == nil {
		return stated
	}
	if b.Ordered.Style.Sequence == "auto" || (previous != nil && previous.Ordered != nil) {
		return latest + 1
	}
	return 1
}

func (r *renderer) block(ctx context.Context, b *block, number int) string {
	switch {
	case b.Table != nil:
		return r.table(ctx, b)
	case b.Bullet != nil:
		return r.listItem(ctx, "- ", r.inline(b.Bullet), b)
	case b.Ordered != nil:
		return r.listItem(ctx, strconv.Itoa(number)+". ", r.inline(b.Ordered), b)
	case b.Todo != nil && b.Todo.Style.Done:
		return r.listItem(ctx, "- ", "[x] "+r.inline(b.Todo), b)
	case b.Todo != nil:
		return r.listItem(ctx, "- ", "[ ] "+r.inline(b.Todo), b)
	case b.Type == blockQuoteContainer || b.Type == blockCallout:
		return quoted(r.sequence(ctx, b.Children))
	default:
		return paragraphs(r.ownContent(ctx, b), r.sequence(ctx, b.Children))
	}
}

func (r *renderer) listItem(ctx context.Context, marker, text string, b *block) string {
	if below := r.sequence(ctx, b.Children); below != "" {
		text += "\n" + below
	}
	return marker + strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", len(marker)))
}

// ownContent renders a block without its children.
func (r *renderer) ownContent(ctx context.Context, b *block) string {
	if level := slices.IndexFunc(b.headings(), func(h *richText) bool { return h != nil }); level >= 0 {
		return heading(level+1, r.plain(b.richText()))
	}
	switch {
	case b.Code != nil:
		return markdown.CodeBlock(codeLanguages[b.Code.Style.Language], r.plain(b.Code))
	case b.Quote != nil:
		return quoted(r.inline(b.Quote))
	case b.richText() != nil:
		return asParagraph(r.inline(b.richText()))
	case b.Type == blockDivider:
		return "---"
	case b.Image != nil:
		return placeholder("Picture", b.Image.Caption.Content)
	case b.File != nil:
		return placeholder("Attached file", b.File.Name)
	case b.Board != nil:
		return placeholder("Whiteboard", "")
	case b.LinkPreview != nil:
		return decodeURL(b.LinkPreview.URL)
	case b.Iframe != nil:
		return placeholder("Embedded page", decodeURL(b.Iframe.Component.URL))
	case b.Sheet != nil || b.Bitable != nil || b.ReferenceBase != nil || b.ReferenceSynced != nil:
		return r.embed(ctx, b)
	case len(b.Children) == 0 && b.TableCell == nil:
		return placeholder("A block that cannot be read as text", "")
	default:
		return "" // a container, such as a column
	}
}

func (r *renderer) table(ctx context.Context, b *block) string {
	var rows [][]string
	for cells := range slices.Chunk(b.Children, max(1, b.Table.Property.Columns)) {
		var row []string
		for _, id := range cells {
			row = append(row, r.sequence(ctx, []string{id}))
		}
		rows = append(rows, row)
	}
	return MarkdownTable(rows)
}

// embed renders what a block shows from outside the document. If that will never be readable, it says so in its place.
func (r *renderer) embed(ctx context.Context, b *block) string {
	r.embedded++
	switch {
	case r.err != nil:
		return ""
	case r.embedded > maxEmbedded:
		return placeholder("Not read", fmt.Sprintf("only the first %d embedded tables are", maxEmbedded))
	case !r.client.FollowReferences && (b.ReferenceBase != nil || b.ReferenceSynced != nil):
		return placeholder("Not read", "content from another document")
	}
	text, err := r.readEmbedded(ctx, b)
	if reason := lastingReason(err); reason != "" {
		return placeholder("Embedded content that was not read", reason)
	}
	r.err = err
	return text
}

func (r *renderer) readEmbedded(ctx context.Context, b *block) (string, error) {
	if source := b.ReferenceSynced; source != nil {
		client := r.client
		client.FollowReferences = false // two documents may refer to each other
		other, err := client.newRenderer(ctx, source.Document)
		if err != nil {
			return "", err
		}
		text := other.sequence(ctx, []string{source.Block})
		return text, other.err
	}
	target := cmp.Or(b.Sheet, b.Bitable, b.ReferenceBase)
	token, part, _ := strings.Cut(target.Token, "_")
	if b.Sheet != nil {
		return r.client.embeddedSheet(ctx, token, part)
	}
	return r.client.embeddedTable(ctx, Ref{Type: Bitable, Token: token, Table: part, View: target.View})
}
