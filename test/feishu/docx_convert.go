package feishu

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	gtext "github.com/yuin/goldmark/text"
)

var (
	inlineEquation = regexp.MustCompile(`\$([^$]+)\$`)
	mentionTag     = regexp.MustCompile(`^<(?:at|mention-user) .*?id="([^"]+)"`)
)

// conversion turns Markdown into blocks. It assumes the worst of Feishu: that dollar signs make an equation, and a tag a mention.
type conversion struct {
	source   []byte
	top      []string
	blocks   []object
	pictures []object
}

func convertMarkdown(c *call) (any, *apiError) {
	var req struct {
		Type    string `json:"content_type"`
		Content string `json:"content"`
	}
	if c.decode(&req) != nil || req.Type != "markdown" || req.Content == "" {
		return nil, errBadBlock
	}
	converted := convertToBlocks(req.Content)
	return object{"first_level_block_ids": converted.top, "blocks": converted.blocks, "block_id_to_image_urls": converted.pictures}, nil
}

// convertToBlocks orders the blocks by their random ids, since Feishu's are not in reading order either.
func convertToBlocks(markdown string) *conversion {
	v := &conversion{source: []byte(markdown)}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.TaskList, extension.Strikethrough)).Parser()
	v.top = v.siblings(parser.Parse(gtext.NewReader(v.source)).FirstChild())
	slices.SortFunc(v.blocks, func(a, b object) int { return strings.Compare(str(a["block_id"]), str(b["block_id"])) })
	return v
}

func (v *conversion) add(blockType int, member object, children ...string) string {
	b := object{"block_id": newID(""), "block_type": blockType, blockNames[blockType]: member}
	if len(children) > 0 {
		b["children"] = children
	}
	v.blocks = append(v.blocks, b)
	return str(b["block_id"])
}

func (v *conversion) siblings(first ast.Node) (ids []string) {
	for n := first; n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Heading:
			ids = append(ids, v.add(2+n.Level, v.text(n)))
		case *ast.List:
			ids = append(ids, v.siblings(n.FirstChild())...)
		case *ast.ListItem:
			ids = append(ids, v.listItem(n))
		case *ast.FencedCodeBlock:
			code := strings.TrimSuffix(string(n.Lines().Value(v.source)), "\n")
			language := max(1, map[string]int{"go": 22, "python": 49}[string(n.Language(v.source))])
			ids = append(ids, v.add(14, object{"elements": []any{plainRun(code)}, "style": object{"language": language}}))
		case *ast.Blockquote:
			ids = append(ids, v.add(34, object{}, v.siblings(n.FirstChild())...))
		case *ast.ThematicBreak:
			ids = append(ids, v.add(22, object{}))
		case *east.Table:
			ids = append(ids, v.table(n))
		default:
			ids = append(ids, v.paragraph(n))
		}
	}
	return ids
}

func (v *conversion) paragraph(n ast.Node) string {
	picture, isPicture := n.FirstChild().(*ast.Image)
	if !isPicture {
		return v.add(2, v.text(n))
	}
	id := v.add(27, object{})
	v.pictures = append(v.pictures, object{"block_id": id, "image_url": string(picture.Destination)})
	return id
}

func (v *conversion) listItem(n *ast.ListItem) string {
	if !n.HasChildren() {
		return v.add(12, v.text(n))
	}
	blockType := 12
	member := v.text(n.FirstChild())
	if box, isTask := n.FirstChild().FirstChild().(*east.TaskCheckBox); isTask {
		blockType = 17
		member["style"] = object{"done": box.IsChecked}
	} else if n.Parent().(*ast.List).IsOrdered() {
		blockType = 13
	}
	return v.add(blockType, member, v.siblings(n.FirstChild().NextSibling())...)
}

// table leaves an empty cell without a child and gives merge_info, though Feishu takes neither back.
func (v *conversion) table(n *east.Table) string {
	var cells []string
	var merges []object
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			var content []string
			if cell.HasChildren() {
				content = append(content, v.add(2, v.text(cell)))
			}
			cells = append(cells, v.add(32, object{}, content...))
			merges = append(merges, object{"row_span": 1, "col_span": 1})
		}
	}
	property := object{"row_size": n.ChildCount(), "column_size": len(n.Alignments), "merge_info": merges}
	return v.add(31, object{"cells": cells, "property": property}, cells...)
}

func (v *conversion) text(n ast.Node) object { return object{"elements": v.elements(n, object{})} }

func (v *conversion) elements(parent ast.Node, style object) (all []any) {
	styled := func(n ast.Node, name string, value any) {
		inner := maps.Clone(style)
		inner[name] = value
		all = append(all, v.elements(n, inner)...)
	}
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch n := n.(type) {
		case *ast.Text:
			all = append(all, runsAndEquations(string(n.Value(v.source)), n.SoftLineBreak(), style)...)
		case *ast.Emphasis:
			styled(n, []string{"italic", "bold"}[n.Level-1], true)
		case *ast.CodeSpan:
			styled(n, "inline_code", true)
		case *east.Strikethrough:
			styled(n, "strikethrough", true)
		case *ast.Link:
			styled(n, "link", object{"url": url.QueryEscape(string(n.Destination))})
		case *ast.RawHTML:
			if match := mentionTag.FindSubmatch(n.Segments.Value(v.source)); match != nil {
				all = append(all, object{"mention_user": object{"user_id": string(match[1])}})
			}
		}
	}
	return all
}

func runsAndEquations(content string, endsLine bool, style object) (elements []any) {
	if endsLine {
		content += "\n"
	}
	equations := inlineEquation.FindAllStringSubmatch(content, -1)
	for i, piece := range inlineEquation.Split(content, -1) {
		elements = append(elements, object{"text_run": object{"content": piece, "text_element_style": style}})
		if i < len(equations) {
			elements = append(elements, object{"equation": object{"content": equations[i][1]}})
		}
	}
	return elements
}

func plainRun(content string) object { return object{"text_run": object{"content": content}} }
