package drive

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/markdown"
)

// inliner renders the text of one block.
type inliner struct {
	zone  *time.Location
	names map[string]string // by open_id
}

func (t *richText) elements() []element {
	if t == nil {
		return nil
	}
	return t.Elements
}

// plain returns a block's text without its styles.
func (in inliner) plain(text *richText) string {
	var out strings.Builder
	for _, e := range text.elements() {
		out.WriteString(in.asRun(e).Content)
	}
	return out.String()
}

// inline returns a block's text as Markdown. Feishu splits runs at each change of colour and each
// comment, so neighbours that have the same style in Markdown are joined first.
func (in inliner) inline(text *richText) string {
	var out strings.Builder
	var pending textRun
	for _, e := range text.elements() {
		run := in.asRun(e)
		run.Style.Underline = false
		if run.Style != pending.Style {
			out.WriteString(pending.markdown())
			pending = textRun{Style: run.Style}
		}
		pending.Content += run.Content
	}
	return out.String() + pending.markdown()
}

// asRun returns any element as mere text, perhaps with a link.
func (in inliner) asRun(e element) textRun {
	switch {
	case e.Run != nil:
		return *e.Run
	case e.Person != nil:
		return textRun{Content: mention(in.names, e.Person.ID)}
	case e.Equation != nil:
		return textRun{Content: "$" + strings.TrimRight(e.Equation.Content, "\n") + "$"}
	case e.Document != nil || e.LinkPreview != nil:
		target := cmp.Or(e.Document, e.LinkPreview)
		return textRun{Content: cmp.Or(target.Title, decodeURL(target.URL)), Style: runStyle{Link: link{URL: target.URL}}}
	case e.Reminder != nil:
		millis, _ := strconv.ParseInt(e.Reminder.Millis, 10, 64)
		layout := "2006-01-02 15:04 MST"
		if e.Reminder.WholeDay {
			layout = time.DateOnly
		}
		return textRun{Content: time.UnixMilli(millis).In(in.zone).Format(layout)}
	case e.File != nil:
		return textRun{Content: placeholder("Attached file", "")}
	default:
		return textRun{}
	}
}

func mention(names map[string]string, id string) string { return "@" + cmp.Or(names[id], "someone") }

func (r textRun) markdown() string {
	core := strings.TrimSpace(r.Content)
	if core == "" {
		return r.Content
	}
	before, after, _ := strings.Cut(r.Content, core)
	if r.Style.Code {
		core = markdown.CodeSpan(core)
	}
	if r.Style.Italic {
		core = "*" + core + "*"
	}
	if r.Style.Bold {
		core = "**" + core + "**"
	}
	if r.Style.Strikethrough {
		core = "~~" + core + "~~"
	}
	return before + hyperlink(core, decodeURL(r.Style.Link.URL)) + after
}

// decodeURL undoes the percent-encoding of a whole URL. Some kinds of block give theirs without it.
func decodeURL(address string) string {
	decoded, err := url.PathUnescape(address)
	if err != nil || strings.Contains(address, "://") {
		return address
	}
	return decoded
}
