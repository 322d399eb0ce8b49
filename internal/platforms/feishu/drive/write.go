package drive

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"gatewayd/internal/outbound"
)

const (
	// MaxTitle is the length of the longest title, in characters.
	MaxTitle = 800

	maxBlocksPerCall = 1000
	maxTableColumns  = 100
	// editPause keeps the calls of a long draft under Feishu's three edits a second.
	editPause = 350 * time.Millisecond
)

// Draft is Markdown that has been turned into blocks, and cut into calls that Feishu accepts.
type Draft struct{ batches []batch }

// batch is the body of one call that adds blocks.
type batch struct {
	Top    []string `json:"children_id"`
	Blocks []*block `json:"descendants"`
}

// Convert prepares Markdown for [Client.Append], and changes nothing. The draft mentions
// nobody and holds no equation, whatever the Markdown says. Pictures become links.
func (c Client) Convert(ctx context.Context, markdown string) (Draft, error) {
	body := struct {
		Type    string `json:"content_type"`
		Content string `json:"content"`
	}{"markdown", markdown}
	var data struct {
		Top    []string `json:"first_level_block_ids"` // in reading order, which Blocks is not
		Blocks []*block `json:"blocks"`
		Images []struct {
			Block string `json:"block_id"`
			URL   string `json:"image_url"`
		} `json:"block_id_to_image_urls"`
	}
	if err := c.Caller.Call(ctx, post(ScopeDocumentConvert, "/docx/v1/documents/blocks/convert", nil, body), &data); err != nil {
		return Draft{}, err
	}
	blocks := newTree(data.Blocks)
	for _, picture := range data.Images {
		run := textRun{Content: picture.URL, Style: runStyle{Link: link{URL: url.QueryEscape(picture.URL)}}}
		blocks[picture.Block] = textBlock(picture.Block, run)
	}
	for _, b := range blocks {
		b.keepOnlyText()
	}
	return newDraft(blocks, data.Top)
}

func textBlock(id string, run textRun) *block {
	return &block{ID: id, Type: blockText, Text: &richText{Elements: []element{{Run: &run}}}}
}

// keepOnlyText replaces each mention, reminder and equation with its text.
func (b *block) keepOnlyText() {
	elements := b.richText().elements()
	for i, e := range elements {
		elements[i] = element{Run: new(inliner{zone: time.UTC}.asRun(e))}
	}
}

func newDraft(blocks tree, top []string) (Draft, error) {
	var d Draft
	for _, id := range top {
		b := blocks.take(id)
		if b == nil {
			return Draft{}, fmt.Errorf("block %s is missing from Feishu's conversion", id)
		}
		var subtrees [][]*block
		switch {
		case b.Table == nil:
			subtrees = [][]*block{blocks.subtree(b)}
		case b.Table.Property.Columns > maxTableColumns:
			return Draft{}, invalid("a table in a document may have at most %d columns", maxTableColumns)
		default:
			subtrees = blocks.splitTable(b)
		}
		for _, subtree := range subtrees {
			if len(subtree) > maxBlocksPerCall {
				return Draft{}, invalid("one list item or quote holds more than %d blocks; nest it less deeply", maxBlocksPerCall)
			}
			d.add(subtree)
		}
	}
	if len(d.batches) == 0 {
		return Draft{}, Invalid("the Markdown holds no content")
	}
	return d, nil
}

func (d *Draft) add(subtree []*block) {
	if len(d.batches) == 0 || len(d.batches[len(d.batches)-1].Blocks)+len(subtree) > maxBlocksPerCall {
		d.batches = append(d.batches, batch{})
	}
	last := &d.batches[len(d.batches)-1]
	last.Top = append(last.Top, subtree[0].ID)
	last.Blocks = append(last.Blocks, subtree...)
}

// subtree returns b, followed by all that is below it, which it takes from the tree.
func (t tree) subtree(b *block) []*block {
	if b.TableCell != nil && len(b.Children) == 0 { // Feishu refuses a cell without a child
		b.Children = []string{b.ID + "-empty"}
		return []*block{b, textBlock(b.Children[0], textRun{})}
	}
	return append([]*block{b}, t.subtrees(b.Children)...)
}

func (t tree) subtrees(ids []string) (all []*block) {
	for _, id := range ids {
		if b := t.take(id); b != nil {
			all = append(all, t.subtree(b)...)
		}
	}
	return all
}

// splitTable returns the subtree of a table, or those of several tables if one call cannot hold it. Each then repeats the header.
func (t tree) splitTable(whole *block) (tables [][]*block) {
	var header []*block
	var headerCells []string
	var current []*block
	addRow := func(cells []string, blocks []*block) {
		current[0].Children = append(current[0].Children, cells...)
		current[0].Table.Property.Rows++
		current = append(current, blocks...)
	}
	for cells := range slices.Chunk(whole.Children, max(1, whole.Table.Property.Columns)) {
		row := t.subtrees(cells)
		switch {
		case current == nil:
			header = row
			headerCells = cells
			current = []*block{emptyTable(whole, "")}
		case len(current)+len(row) > maxBlocksPerCall:
			tables = append(tables, current)
			suffix := fmt.Sprint("-", len(tables))
			current = []*block{emptyTable(whole, suffix)}
			addRow(withSuffix(headerCells, suffix), copyBlocks(header, suffix))
		}
		addRow(cells, row)
	}
	if current != nil {
		tables = append(tables, current)
	}
	return tables
}

func emptyTable(like *block, suffix string) *block {
	properties := *like.Table
	properties.Property.Rows = 0
	return &block{ID: like.ID + suffix, Type: like.Type, Table: &properties}
}

// copyBlocks copies blocks under new ids.
func copyBlocks(blocks []*block, suffix string) (copies []*block) {
	for _, b := range blocks {
		c := *b
		c.ID += suffix
		c.Children = withSuffix(b.Children, suffix)
		copies = append(copies, &c)
	}
	return copies
}

func withSuffix(ids []string, suffix string) (changed []string) {
	for _, id := range ids {
		changed = append(changed, id+suffix)
	}
	return changed
}

// Append adds a draft to the end of a document. With the same keys, a second attempt adds only what is still missing.
func (c Client) Append(ctx context.Context, document string, d Draft, keys Keys) error {
	path := documentPath(document) + "/blocks/" + url.PathEscape(document) + "/descendant"
	for i, b := range d.batches {
		if i > 0 {
			outbound.Sleep(ctx, editPause)
		}
		err := c.Caller.Call(ctx, write(ScopeDocumentWrite, path, keys(fmt.Sprint("blocks ", i)), b), nil)
		if err != nil && i > 0 {
			return fmt.Errorf("only the first %d of %d parts of the text were added: %w", i, len(d.batches), err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Create makes an empty document in a folder, in a wiki space or below a node, or in the caller's own
// files if parent is the zero value. Feishu has no key for this, so a second attempt makes a second document.
func (c Client) Create(ctx context.Context, title string, parent Item) (Item, error) {
	if parent.Node != "" || parent.Ref.Type == Space {
		return c.createNode(ctx, title, parent)
	}
	body := struct {
		Title  string `json:"title"`
		Folder string `json:"folder_token,omitempty"`
	}{title, parent.Ref.Token}
	var data struct {
		Document struct {
			ID string `json:"document_id"`
		} `json:"document"`
	}
	err := c.Caller.Call(ctx, write(ScopeDocumentCreate, "/docx/v1/documents", "", body), &data)
	return Item{Ref: Ref{Type: Docx, Token: data.Document.ID}, Title: title}, err
}

func (c Client) createNode(ctx context.Context, title string, parent Item) (Item, error) {
	body := struct {
		Type     Type   `json:"obj_type"`
		NodeType string `json:"node_type"`
		Parent   string `json:"parent_node_token,omitempty"`
		Title    string `json:"title"`
	}{Docx, "origin", parent.Node, title}
	var data struct {
		Node wikiNode `json:"node"`
	}
	path := "/wiki/v2/spaces/" + url.PathEscape(cmp.Or(parent.Space, parent.Ref.Token)) + "/nodes"
	err := c.Caller.Call(ctx, write(ScopeNodeCreate, path, "", body), &data)
	return data.Node.item(), err
}
