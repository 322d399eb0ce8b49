package feishu

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
)

var (
	docxRefusals    = docRefusals{refusal(404, 1770002, "not found"), refusal(403, 1770032, "forbidden")}
	errBadBlock     = refusal(400, 1770001, "invalid param")
	errBlockSchema  = refusal(400, 1770006, "schema mismatch")
	errNoFolderEdit = refusal(403, 1770040, "no folder permission")
)

// blockNames gives the member that a block of each type has.
var blockNames = map[int]string{
	1: "page", 2: "text", 3: "heading1", 4: "heading2", 5: "heading3", 6: "heading4", 7: "heading5", 8: "heading6",
	12: "bullet", 13: "ordered", 14: "code", 15: "quote", 17: "todo", 18: "bitable", 19: "callout", 22: "divider", 23: "file",
	24: "grid", 25: "grid_column", 27: "image", 30: "sheet", 31: "table", 32: "table_cell", 34: "quote_container",
}

func (s *Server) docxRoutes() map[string]userRoute {
	return map[string]userRoute{
		"POST /docx/v1/documents":                {"docx:document:create", s.createDocument},
		"POST /docx/v1/documents/blocks/convert": {"docx:document.block:convert", convertMarkdown},
		"GET /docx/v1/documents/{token}/blocks":  {"docx:document:readonly", s.onDoc("docx", MayView, docxRefusals, listBlocks)},
		"POST /docx/v1/documents/{token}/blocks/{block}/descendant": {
			"docx:document:write_only", s.onDoc("docx", MayEdit, docxRefusals, addDescendants),
		},
	}
}

func (s *Server) newDocument(owner, title string) *Doc {
	d := s.newDoc("docx", owner, title)
	d.blocks = map[string]object{d.Token: {"block_id": d.Token, "block_type": 1, "page": object{"elements": []any{plainRun(title)}}}}
	return d
}

// AddDocument adds a document, which only its owner may use.
func (s *Server) AddDocument(owner, title, markdown string) *Doc {
	s.mu.Lock()
	d := s.newDocument(owner, title)
	s.mu.Unlock()
	return d.Write(markdown)
}

// Write adds Markdown to the end of a document.
func (d *Doc) Write(markdown string) *Doc {
	converted := convertToBlocks(markdown)
	return d.WriteBlocks(string(encode(converted.blocks)), converted.top...)
}

// WriteBlocks adds a JSON array of blocks, of which those with the ids in top go to the end of the document.
func (d *Doc) WriteBlocks(blocksJSON string, top ...string) *Doc {
	var blocks []object
	if err := json.Unmarshal([]byte(blocksJSON), &blocks); err != nil {
		panic(err)
	}
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	d.insert(d.Token, top, blocks, "")
	d.edited = time.Now()
	return d
}

// Embed shows the first tab of a spreadsheet, or the first table of a Bitable, at the end of a document, whose rights then apply to it.
func (d *Doc) Embed(other *Doc) *Doc {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	other.parent = d
	block := object{"block_id": other.Token}
	if other.Type == "sheet" {
		block["block_type"] = 30
		block["sheet"] = object{"token": other.Token + "_" + other.tabs[0].ID}
	} else {
		block["block_type"] = 18
		block["bitable"] = object{"token": other.Token + "_" + other.tables[0].ID}
	}
	d.insert(d.Token, []string{other.Token}, []object{block}, "")
	return d
}

// insert adds blocks below a parent, with a prefix before each of their ids.
func (d *Doc) insert(parent string, top []string, blocks []object, prefix string) {
	adopt := func(b object, kept []any, ids []string) {
		for _, id := range ids {
			kept = append(kept, prefix+id)
		}
		if len(kept) > 0 {
			b["children"] = kept
		}
	}
	for _, b := range blocks {
		b["block_id"] = prefix + str(b["block_id"])
		adopt(b, nil, childIDs(b))
		d.blocks[str(b["block_id"])] = b
	}
	adopt(d.blocks[parent], list(d.blocks[parent]["children"]), top)
}

func childIDs(b object) (ids []string) {
	for _, id := range list(b["children"]) {
		ids = append(ids, str(id))
	}
	return ids
}

func blockName(b object) string {
	number, _ := b["block_type"].(float64)
	whole, _ := b["block_type"].(int)
	return blockNames[int(number)+whole]
}

// Outline returns a line for each block, such as "heading1: Plan", indented by its depth.
// Any element but a run of text shows as its kind, such as "<mention_user>".
func (d *Doc) Outline() string {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	return d.outline()
}

func (d *Doc) outline() string {
	var out strings.Builder
	d.walk(d.Token, 0, func(b object, depth int) {
		if depth == 0 {
			return
		}
		fmt.Fprintf(&out, "%s%s:", strings.Repeat("  ", depth-1), blockName(b))
		for i, e := range list(obj(b[blockName(b)])["elements"]) {
			if i == 0 {
				out.WriteString(" ")
			}
			for kind, content := range obj(e) {
				if kind == "text_run" {
					out.WriteString(str(obj(content)["content"]))
				} else {
					out.WriteString("<" + kind + ">")
				}
			}
		}
		out.WriteString("\n")
	})
	return out.String()
}

func (d *Doc) walk(id string, depth int, visit func(b object, depth int)) {
	if b := d.blocks[id]; b != nil {
		visit(b, depth)
		for _, child := range childIDs(b) {
			d.walk(child, depth+1, visit)
		}
	}
}

func listBlocks(c *call, d *Doc) (any, *apiError) {
	var blocks []object
	d.walk(d.Token, 0, func(b object, _ int) { blocks = append(blocks, b) })
	page, err := docPage(c, blocks, 500, 500)
	return json.RawMessage(encode(page)), err // encoded now, since the blocks may change once the server is unlocked
}

func (s *Server) createDocument(c *call) (any, *apiError) {
	var req struct {
		Title  string `json:"title"`
		Folder string `json:"folder_token"`
	}
	if c.decode(&req) != nil || len([]rune(req.Title)) > 800 {
		return nil, errBadBlock
	}
	folder, err := s.openDoc(c, "folder", req.Folder, MayEdit, docRefusals{refusal(404, 1770039, "folder not found"), errNoFolderEdit})
	if req.Folder != "" && err != nil {
		return nil, err
	}
	d := s.newDocument(cmp.Or(c.user, c.app.ID), req.Title)
	d.parent = folder
	return object{"document": object{"document_id": d.Token, "revision_id": 1, "title": d.Title}}, nil
}

func addDescendants(c *call, d *Doc) (any, *apiError) {
	return d.once(c, errBadBlock, func() (any, *apiError) {
		var req struct {
			Top    []string `json:"children_id"`
			Blocks []object `json:"descendants"`
		}
		if c.decode(&req) != nil || len(req.Top) == 0 || len(req.Blocks) > 1000 || d.blocks[c.PathValue("block")] == nil {
			return nil, errBadBlock
		}
		if err := checkBlocks(req.Top, req.Blocks); err != nil {
			return nil, err
		}
		d.insert(c.PathValue("block"), req.Top, req.Blocks, newID("dox"))
		return object{"client_token": c.URL.Query().Get("client_token")}, nil
	})
}

// checkBlocks requires that each block is either at the top or the child of one other, and is well formed.
func checkBlocks(top []string, blocks []object) *apiError {
	var ids []string
	placed := slices.Clone(top)
	for _, b := range blocks {
		ids = append(ids, str(b["block_id"]))
		placed = append(placed, childIDs(b)...)
		name := blockName(b)
		property := obj(obj(b["table"])["property"])
		rows, _ := property["row_size"].(float64)
		columns, _ := property["column_size"].(float64)
		switch {
		case b[name] == nil:
			return errBlockSchema.withDetail("a block lacks the member of its type")
		case property["merge_info"] != nil:
			return errBadBlock.withDetail("merge_info is read-only")
		case name == "table" && (int(rows*columns) != len(childIDs(b)) || columns > 100):
			return errBadBlock.withDetail("the table's size")
		case slices.Contains([]string{"table_cell", "callout", "grid_column"}, name) && len(childIDs(b)) == 0:
			return errBadBlock.withDetail(name + " needs a child")
		}
	}
	slices.Sort(ids)
	slices.Sort(placed)
	if !slices.Equal(slices.Compact(ids), placed) {
		return errBlockSchema
	}
	return nil
}
