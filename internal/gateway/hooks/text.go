package hooks

import (
	"net/url"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
)

const (
	// maxValue and maxBody are how many characters a message shows of a value, and of a text such as a comment.
	maxValue = 300
	maxBody  = 2000
	// maxLink is the length of the longest address that becomes a link.
	maxLink = 2000
	// maxListed is how many alerts or commits a message lists.
	maxListed = 10
)

var andMore = i18n.Phrase{English: "… and %d more", Chinese: "……另有 %d 项"}

// plain returns a value of a payload on one line, as Markdown that shows it as it is.
func plain(value string) string {
	return markdown.Escape(i18n.Shorten(strings.Join(strings.Fields(value), " "), maxValue))
}

// plainBody is plain for a longer text, whose lines it keeps.
func plainBody(text string) string {
	lines := strings.FieldsFunc(i18n.Shorten(strings.TrimSpace(text), maxBody), func(r rune) bool { return r == '\n' || r == '\r' })
	return markdown.Escape(strings.Join(lines, "\n"))
}

// plainOrLink is plain for a value that may be a web address.
func plainOrLink(value string) string { return link(value, value) }

func bold(value string) string {
	if text := plain(value); text != "" {
		return "**" + text + "**"
	}
	return ""
}

// link returns a label as a link. If the address is not a web address, it returns the label alone.
func link(label, address string) string {
	text := plain(label)
	if text == "" || !isWebAddress(address) {
		return text
	}
	escaper := strings.NewReplacer("(", "%28", ")", "%29", "<", "%3C", ">", "%3E", `\`, "%5C", "`", "%60", `"`, "%22")
	return "[" + text + "](" + escaper.Replace(address) + ")"
}

func isWebAddress(address string) bool {
	if len(address) > maxLink || len(strings.Fields(address)) != 1 {
		return false
	}
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// joinParts joins the parts of a line that are not empty.
func joinParts(parts ...string) string { return strings.ReplaceAll(i18n.Lines(parts...), "\n", " · ") }

// list returns items as a Markdown list, and says how many of the total are not in it.
func list(items []string, total int, language chat.Language) string {
	var lines []string
	for _, item := range items {
		lines = append(lines, "- "+item)
	}
	if total > len(items) {
		return i18n.Paragraphs(i18n.Lines(lines...), andMore.In(language, total-len(items)))
	}
	return i18n.Lines(lines...)
}
