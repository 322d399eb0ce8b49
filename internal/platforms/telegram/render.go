package telegram

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	east "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"gatewayd/internal/markdown"
)

// newParser returns a parser of GitHub-flavoured Markdown that treats HTML as text.
func newParser() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(inOrder(
			parser.NewSetextHeadingParser(), parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(),
			parser.NewCodeBlockParser(), parser.NewATXHeadingParser(), parser.NewFencedCodeBlockParser(),
			parser.NewBlockquoteParser(), parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder(
			extension.NewTaskCheckBoxParser(), parser.NewCodeSpanParser(), parser.NewLinkParser(), parser.NewAutoLinkParser(),
			markdown.CJKFriendly(parser.NewEmphasisParser()), markdown.CJKFriendly(extension.NewStrikethroughParser()),
			extension.NewLinkifyParser(),
		)...),
		parser.WithParagraphTransformers(inOrder(parser.LinkReferenceParagraphTransformer, boundedTables{})...),
	)
}

func inOrder(values ...any) (ordered []util.PrioritizedValue) {
	for priority, v := range values {
		ordered = append(ordered, util.Prioritized(v, priority))
	}
	return ordered
}

// render converts the Markdown of one message. Source that would render as blank is shown as written.
func render(source string) styledText {
	r := renderer{source: []byte(source)}
	r.blocks(newParser().Parse(text.NewReader(r.source)), style{}, "", "\n\n")
	if strings.TrimSpace(r.out.String()) == "" {
		return styledText{{text: source}}
	}
	return r.out
}

type renderer struct {
	source []byte
	out    styledText
}

// blocks renders the children of parent with gap between them. The first goes on the current line.
func (r *renderer) blocks(parent ast.Node, st style, indent, gap string) {
	first := true
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if node.Kind() == ast.KindLinkReferenceDefinition {
			continue
		}
		if !first {
			r.out.add(gap, st)
			if node.Kind() != ast.KindFencedCodeBlock && node.Kind() != ast.KindCodeBlock {
				r.out.add(indent, st)
			}
		}
		first = false
		r.block(node, st, indent, gap)
	}
}

func (r *renderer) block(node ast.Node, st style, indent, gap string) {
	switch node := node.(type) {
	case *ast.Heading:
		st.bold = true
		r.inlines(node, st)
	case *ast.Blockquote:
		st.quoted = true
		r.blocks(node, st, indent, "\n\n")
	case *ast.List:
		if node.IsTight {
			r.blocks(node, st, indent, "\n")
		} else {
			r.blocks(node, st, indent, "\n\n")
		}
	case *ast.ListItem:
		r.out.add(marker(node), st)
		r.blocks(node, st, indent+"    ", gap)
	case *ast.ThematicBreak:
		r.out.add("———", st)
	case *ast.FencedCodeBlock:
		st.language = string(node.Language(r.source))
		r.pre(string(node.Lines().Value(r.source)), st)
	case *ast.CodeBlock:
		r.pre(string(node.Lines().Value(r.source)), st)
	case *east.Table:
		r.pre(r.table(node), st)
	default:
		r.inlines(node, st)
	}
}

func marker(item *ast.ListItem) string {
	list, ok := item.Parent().(*ast.List)
	if !ok || !list.IsOrdered() {
		return "• "
	}
	number := list.Start
	for before := item.PreviousSibling(); before != nil; before = before.PreviousSibling() {
		number++
	}
	return strconv.Itoa(number) + ". "
}

func (r *renderer) pre(code string, st style) {
	st.code = models.MessageEntityTypePre
	r.out.add(strings.TrimRight(code, "\n"), st)
}

func (r *renderer) inlines(parent ast.Node, st style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		r.inline(node, st)
	}
}

func (r *renderer) inline(node ast.Node, st style) {
	switch node := node.(type) {
	case *ast.Text:
		if node.IsRaw() {
			r.out.add(strings.ReplaceAll(string(node.Value(r.source)), "\n", " "), st)
		} else {
			r.out.add(markdown.Unescape(node.Value(r.source)), st)
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			r.out.add("\n", st)
		}
	case *ast.AutoLink:
		// Telegram links an address by itself, unless breakMentions has to put a word joiner into it.
		label, target := string(node.Label(r.source)), string(node.URL(r.source))
		if breakMentions(label) != label && isWebLink(target) {
			st.link = target
		}
		r.out.add(label, st)
	case *ast.Link:
		r.link(node, markdown.Unescape(node.Destination), st)
	case *ast.Image:
		r.link(node, markdown.Unescape(node.Destination), st)
	case *east.TaskCheckBox:
		box := "☐ "
		if node.IsChecked {
			box = "☑ "
		}
		r.out.add(box, st)
	case *ast.CodeSpan:
		st.code = models.MessageEntityTypeCode
	case *ast.Emphasis:
		st.italic = st.italic || node.Level == 1
		st.bold = st.bold || node.Level > 1
	case *east.Strikethrough:
		st.struck = true
	}
	if node.Kind() != ast.KindLink && node.Kind() != ast.KindImage {
		r.inlines(node, st)
	}
}

// link renders a link. A target that Telegram cannot link to is written as text after the label.
func (r *renderer) link(node ast.Node, target string, st style) {
	switch {
	case !node.HasChildren():
		r.out.add(target, st)
	case isWebLink(target) && st.code == "":
		st.link = cmp.Or(st.link, target)
		r.inlines(node, st)
	default:
		r.inlines(node, st)
		if target != "" {
			r.out.add(" ("+target+")", st)
		}
	}
}
