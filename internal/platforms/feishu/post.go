package feishu

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

var (
	// inlineMention and inlineImage match a mention and an image in raw Markdown, where they are not nodes of their own.
	inlineMention = regexp.MustCompile(`<at\s+(?:user_id|open_id|id)\s*=\s*["']?([^"'\s>]+)["']?[^>]*>([^<]*)</at> ?`)
	inlineImage   = regexp.MustCompile(`!\[[^\]]*\]\((img_[\w-]+)\)`)
)

func (r *contentReader) post(content []byte) (string, error) {
	p, err := decodePost(content)
	if err != nil {
		return "", err
	}
	if len(p.Source) > 0 {
		p.Paragraphs = p.Source
	}
	var lines []string
	if p.Title != "" {
		lines = append(lines, p.Title)
	}
	for _, paragraph := range p.Paragraphs {
		lines = append(lines, r.paragraph(paragraph))
	}
	for _, file := range p.Files {
		if file.IsFolder {
			lines = append(lines, describeFolder(file.name()))
		} else {
			r.attach(chat.File, file.key(), file.name())
		}
	}
	return strings.Join(lines, "\n"), nil
}

func (r *contentReader) paragraph(nodes []postNode) string {
	var line strings.Builder
	for i, node := range nodes {
		text := r.node(node)
		if i > 0 && nodes[i-1].Tag == "at" {
			text = strings.TrimPrefix(text, " ") // the mention already ends in a space
		}
		if node.Tag == "code_block" && line.Len() > 0 {
			line.WriteByte('\n')
		}
		line.WriteString(text)
	}
	return strings.TrimSuffix(line.String(), "\n")
}

func (r *contentReader) node(n postNode) string {
	switch n.Tag {
	case "a":
		if n.Text == "" || n.Text == n.Href {
			return n.Href
		}
		return styled(markdownLink(n.Text, n.Href), n.Styles)
	case "at":
		return r.mention(n.UserID, n.UserName)
	case "md":
		return r.rawMarkdown(n.Text)
	case "code_block":
		return strings.TrimSuffix(markdown.CodeBlock(strings.ToLower(n.Language), n.Text), "\n") + "\n"
	case "hr":
		return "\n---\n"
	case "emotion":
		return "[" + n.Emoji + "]"
	case "img":
		r.attach(chat.Image, n.ImageKey, "")
		return "[image]"
	case "media":
		r.attach(chat.Video, n.FileKey, n.FileName)
		return "[video]"
	case "file":
		r.attach(chat.File, n.FileKey, n.FileName)
		return describe("file", n.FileName)
	default:
		return styled(n.Text, n.Styles)
	}
}

// mention returns the text for a mention. The text ends in a space, so that a following digit is not read as part of a placeholder.
func (r *contentReader) mention(id, name string) string {
	if m, found := r.people.find(id); found {
		return m.Key + " "
	}
	if id != "" && id == r.people.self { // another bot's message may list no mentions
		r.mentionsSelf = true
		return platforms.OwnMention + " "
	}
	if id == everyoneKey || id == "all" {
		return everyoneKey + " "
	}
	return "@" + cmp.Or(name, "someone") + " "
}

// rawMarkdown turns the mentions in Markdown into placeholders, and its images into attachments.
func (r *contentReader) rawMarkdown(text string) string {
	text = inlineMention.ReplaceAllStringFunc(text, func(tag string) string {
		groups := inlineMention.FindStringSubmatch(tag)
		return r.mention(groups[1], groups[2])
	})
	return inlineImage.ReplaceAllStringFunc(text, func(image string) string {
		r.attach(chat.Image, inlineImage.FindStringSubmatch(image)[1], "")
		return "[image]"
	})
}

// styled wraps text in the Markdown markers of its styles. Spaces at either end stay outside the markers, as Markdown requires.
func styled(text string, styles []string) string {
	inner := strings.TrimSpace(text)
	if inner == "" || len(styles) == 0 {
		return text
	}
	start := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	before := text[:start]
	after := text[start+len(inner):]
	if slices.Contains(styles, "codeInline") {
		inner = markdown.CodeSpan(inner)
	}
	for _, style := range []struct{ name, marker string }{{"italic", "*"}, {"bold", "**"}, {"lineThrough", "~~"}} {
		if slices.Contains(styles, style.name) {
			inner = style.marker + inner + style.marker
		}
	}
	return before + inner + after
}
