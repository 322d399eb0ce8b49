package markdown

import (
	"html"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// HTML renders source for a browser, as markup that can run nothing and loads nothing. Tags in the
// source stay text, only http and https addresses become links, and an image becomes a link.
func HTML(source string) string {
	extras := parser.WithInlineParsers(
		util.Prioritized(taskBoxParser{extension.NewTaskCheckBoxParser()}, -1),
		util.Prioritized(boundedInline{CJKFriendly(extension.NewStrikethroughParser()), new(inlineWork)}, 500),
		util.Prioritized(boundedInline{extension.NewLinkifyParser(), new(inlineWork)}, 999),
	)
	pipesInCode := parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 0))
	tables := extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))
	r := renderer.NewRenderer(renderer.WithNodeRenderers(
		util.Prioritized(safeRenderer{}, 0),
		util.Prioritized(tables, 500),
		util.Prioritized(extension.NewTaskCheckBoxHTMLRenderer(), 500),
		util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 500),
		util.Prioritized(goldhtml.NewRenderer(goldhtml.WithHardWraps()), 1000),
	))
	document := newParser(inlineGrammar(parser.NewLinkParser()), extras, pipesInCode).Parse(text.NewReader([]byte(source)))
	var out strings.Builder
	_ = r.Render(&out, []byte(source), document) // Render fails only if its writer does
	return out.String()
}

// taskBoxParser wraps the parser of a task list's boxes so that a box must be followed by a space.
// Goldmark's alone would take the link in "- [x](https://x.com)" for a box.
type taskBoxParser struct{ parser.InlineParser }

func (p taskBoxParser) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	const width = len("[x]")
	if line, _ := reader.PeekLine(); len(line) > width && !util.IsSpace(line[width]) {
		return nil
	}
	return p.InlineParser.Parse(block, reader, pc)
}

// safeRenderer replaces the default rendering of every node that holds an address or raw HTML.
type safeRenderer struct{}

func (safeRenderer) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, renderLink)
	r.Register(ast.KindImage, renderLink)
	r.Register(ast.KindAutoLink, renderLink)
	r.Register(ast.KindRawHTML, renderTagAsText)
}

func renderTagAsText(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var err error
	if tag, ok := node.(*ast.RawHTML); ok && entering {
		_, err = w.Write(util.EscapeHTML(tag.Segments.Value(source)))
	}
	return ast.WalkContinue, err
}

func renderLink(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	var address, label []byte
	switch n := node.(type) {
	case *ast.Link:
		address = n.Destination
	case *ast.Image:
		address = n.Destination
	case *ast.AutoLink:
		address = n.URL(source)
		label = n.Label(source)
	}
	if len(label) == 0 && !node.HasChildren() {
		label = address
	}
	var opening, closing string
	if href := string(util.URLEscape(address, true)); isWebAddress(href) {
		opening = `<a href="` + html.EscapeString(href) + `" target="_blank" rel="noopener noreferrer">`
		closing = "</a>"
	}
	markup := closing
	if entering {
		markup = opening + html.EscapeString(string(label))
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}

func isWebAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}
