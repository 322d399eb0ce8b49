package webfetch

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
)

// A small page can expand into a huge text, through deep indentation or many links to a long base
// URL. These limits bound the work of converting one.
const (
	maxIndent   = 10
	maxElements = 100_000
	// maxTags bounds what is parsed at all. It allows for closing tags, and for elements that are trimmed away.
	maxTags     = 3 * maxElements
	maxLinkText = 4 << 20
)

func toMarkdown(ctx context.Context, body []byte, page *url.URL) (string, error) {
	parsed := firstTags(body)
	document, err := html.Parse(bytes.NewReader(parsed))
	if err != nil {
		return "", fmt.Errorf("its HTML cannot be read: %w", err)
	}
	t := trimmer{base: page}
	t.trim(document, 0)

	convert := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(commonmark.WithListEndComment(false))),
		converter.WithEscapeMode(converter.EscapeModeDisabled),
	)
	convert.Register.Renderer(func(converter.Context, converter.Writer, *html.Node) converter.RenderStatus {
		if ctx.Err() != nil {
			return converter.RenderSuccess // skips all that is left
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly-1)
	convert.Register.RendererFor("tr", converter.TagTypeBlock, renderRow, converter.PriorityEarly)
	converted, err := convert.ConvertNode(document)
	if err != nil {
		return "", err
	}

	text := string(converted)
	if t.title != "" {
		text = "Title: " + t.title + "\n\n" + text
	}
	if t.cut || len(parsed) < len(body) {
		text += "\n\n[The rest of the page is left out: it has too many elements.]"
	}
	return text, ctx.Err()
}

// firstTags returns body as far as its first maxTags tags.
func firstTags(body []byte) []byte {
	tags := 0
	for i, b := range body {
		if b == '<' {
			tags++
		}
		if tags > maxTags {
			return body[:i]
		}
	}
	return body
}

// memoryToConvert returns about how much memory toMarkdown holds at once, most of it for the tree of a page's elements.
func memoryToConvert(body []byte) int64 {
	const perByte, perTag = 8, 300
	return int64(perByte*len(body) + perTag*min(bytes.Count(body, []byte("<")), maxTags))
}

// renderRow writes a table row as one line. The library's table plugin is not used: it builds the whole grid,
// which a page can make huge, and it gives up on a cell with a line break.
func renderRow(ctx converter.Context, w converter.Writer, row *html.Node) converter.RenderStatus {
	if isLayout(row) {
		return converter.RenderTryNext
	}
	var cells []string
	for cell := range row.ChildNodes() {
		if cell.Type != html.ElementNode {
			continue
		}
		var content bytes.Buffer
		ctx.RenderChildNodes(ctx, &content, cell)
		cells = append(cells, strings.Join(strings.Fields(content.String()), " "))
	}
	_, _ = w.WriteString("\n| " + strings.Join(cells, " | ") + " |")
	return converter.RenderSuccess
}

// isLayout reports whether a row holds a part of the page rather than data.
func isLayout(row *html.Node) bool {
	for node := range row.Descendants() {
		if node.Type == html.ElementNode && slices.Contains([]string{"table", "pre", "h1", "h2", "h3"}, node.Data) {
			return true
		}
	}
	return false
}

// trimmer takes out of a document what a reader would skip, and makes its links absolute.
type trimmer struct {
	base               *url.URL
	title              string
	elements, linkText int
	cut                bool
}

func (t *trimmer) trim(parent *html.Node, indent int) {
	for _, node := range slices.Collect(parent.ChildNodes()) {
		t.cut = t.elements > maxElements || t.linkText > maxLinkText
		if t.cut {
			parent.RemoveChild(node)
		} else if node.Type == html.ElementNode || node.Type == html.CommentNode {
			t.elements++
			t.trimElement(node, indent)
		}
	}
}

func (t *trimmer) trimElement(node *html.Node, indent int) {
	if node.Type == html.CommentNode || attribute(node, "hidden") != nil {
		makeEmpty(node)
		return
	}
	switch node.Data {
	case "script", "style", "noscript", "template", "svg", "nav", "iframe", "select", "input", "textarea", "link", "meta":
		makeEmpty(node)
	case "title":
		if t.title == "" && node.FirstChild != nil {
			t.title = strings.Join(strings.Fields(node.FirstChild.Data), " ")
		}
		makeEmpty(node)
	case "base":
		if target := t.resolve(attribute(node, "href")); target != nil {
			t.base = target
		}
	case "a":
		t.resolve(attribute(node, "href"))
	case "img":
		if t.resolve(attribute(node, "src")) == nil {
			makeEmpty(node)
		}
	case "ul", "ol", "blockquote":
		indent++
		if indent > maxIndent {
			node.Data = "div"
		}
	}
	t.trim(node, indent)
}

// resolve makes a link absolute, and blanks one that is a script or inline data.
func (t *trimmer) resolve(link *html.Attribute) *url.URL {
	if link == nil {
		return nil
	}
	target, err := t.base.Parse(strings.TrimSpace(link.Val))
	if err != nil || target.Scheme == "data" || target.Scheme == "javascript" {
		link.Val = ""
		return nil
	}
	target.User = nil
	link.Val = target.String()
	t.linkText += len(link.Val)
	return target
}

func attribute(node *html.Node, key string) *html.Attribute {
	if i := slices.IndexFunc(node.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return &node.Attr[i]
	}
	return nil
}

// makeEmpty turns a node into an empty span. Were it removed, the converter would join the texts
// on either side of each such gap, in quadratic time.
func makeEmpty(node *html.Node) {
	node.Type = html.ElementNode
	node.Data = "span"
	node.Attr = nil
	node.FirstChild = nil
	node.LastChild = nil
}
