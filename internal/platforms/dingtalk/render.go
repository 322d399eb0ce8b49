package dingtalk

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"gatewayd/internal/markdown"
	"gatewayd/internal/platforms"
)

const (
	// maxTitle is the length in characters of the line that the list of chats shows for a message.
	maxTitle = 30
	// titleSourceBytes is how much of a text is parsed to find that line.
	titleSourceBytes = 500
	// joiner is invisible, and breaks the syntax that it is put into.
	joiner = "\u2060"
)

// message is Markdown that is ready for DingTalk, with the title that DingTalk requires.
type message struct {
	Title string `json:"title"`
	Text  string `json:"text"`
}

// textMessage converts untrusted Markdown.
func textMessage(source string) message {
	return message{Title: titleOf(source), Text: renderMessage(source)}
}

func titleOf(source string) string {
	start := strings.ToValidUTF8(source[:min(len(source), titleSourceBytes)], "")
	return cmp.Or(inertLine(markdown.PlainTextOrSource(start), maxTitle), "…")
}

// renderMessage converts untrusted Markdown for a message, which drops a line break unless two spaces precede it.
func renderMessage(source string) string {
	return render(source, func(_, _ string) string { return "  \n" })
}

// renderInCard converts untrusted Markdown for an AI card, which needs <br> within a paragraph and a blank line before a table.
func renderInCard(source string) string {
	return render(source, func(line, next string) string {
		first, _ := utf8.DecodeRuneInString(next)
		switch {
		case first == '|' && !strings.Contains(line, "|"):
			return "\n\n"
		case unicode.IsLetter(first) && !strings.ContainsAny(line, "|#"):
			return "<br>"
		}
		return "\n"
	})
}

// render disarms source, and puts the result of lineBreak between two lines of prose that follow each other.
// It closes an open code block, so that buttons and notes can follow the result.
func render(source string, lineBreak func(line, next string) string) string {
	lines := strings.Split(strings.TrimRight(disarm(markdown.CloseFence(source)), "\r\n"), "\n")
	var out strings.Builder
	var fences fenceTracker
	for i, line := range lines {
		line = strings.TrimSuffix(line, "\r")
		isProse := !fences.read(line)
		if isProse {
			line = defuseMentions(line)
		}
		out.WriteString(line)
		switch {
		case i == len(lines)-1:
		case isProse && strings.TrimSpace(line) != "" && strings.TrimSpace(lines[i+1]) != "":
			out.WriteString(lineBreak(line, lines[i+1]))
		default:
			out.WriteString("\n")
		}
	}
	return out.String()
}

// fenceTracker follows the code blocks of a text, line by line.
type fenceTracker struct {
	open string // the marks that opened the current block
}

// read takes the next line, and reports whether it belongs to a code block. The fences do.
func (f *fenceTracker) read(line string) (isCode bool) {
	marks := fenceMarks(line)
	isCode = f.open != "" || marks != ""
	if f.open == "" {
		f.open = marks
	} else if strings.HasPrefix(marks, f.open) {
		f.open = ""
	}
	return isCode
}

// fenceMarks returns the backticks or tildes of a line that opens or closes a code block, or "".
func fenceMarks(line string) string {
	line = strings.TrimLeft(line, " \t>")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	rest := strings.TrimLeft(line, line[:1])
	if strings.Contains(rest, "`") { // a code span
		return ""
	}
	return line[:len(line)-len(rest)]
}

// mentionStart matches an @ before a name. It leaves the @ of a mail address or a URL.
var mentionStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[^\w/=])@([\pL\pN_$])`) })

// defuseMentions keeps text from looking like a mention. A real one also needs a field that the adapter never sends.
func defuseMentions(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return mentionStart().ReplaceAllString(text, "$1@"+joiner+"$2")
}

// inertLine returns plain text as one short line that can hold no link or tag. It uses
// lookalikes, because DingTalk does not document that it reads Markdown's escapes.
func inertLine(text string, limit int) string {
	text = platforms.Truncate(strings.Join(strings.Fields(text), " "), limit)
	text = strings.NewReplacer("[", "［", "]", "］", "<", "＜", `\`, "＼", "`", "｀").Replace(text)
	return defuseMentions(breakClientLinks(text))
}
