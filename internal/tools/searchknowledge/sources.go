package searchknowledge

import (
	"regexp"
	"slices"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

// maxListed is how many documents [MissingSources] lists.
const maxListed = 3

var (
	// passageHeader matches the start of what format writes, at the start of a result or after another passage.
	// A passage's text cannot imitate it, because format escapes the closing tag there.
	passageHeader = regexp.MustCompile(
		`(?:\A|</passage>\n\n)<passage id=\d+>\nTitle: (.*)\nFile: .*\n(?:Section: (.*)\n)?(?:Page: (.*)\n)?(?:Link: (.*)\n)?`)
	// sourcesWord matches the words with which an answer introduces its sources.
	sourcesWord = regexp.MustCompile(`(?i)source|reference|来源|來源|出处|出處|参考|參考|依据|依據`)
	linkEscaper = strings.NewReplacer("(", "%28", ")", "%29", " ", "%20", "<", "%3C", ">", "%3E", `\`, "%5C")
)

// A source is the document and the place of a passage in a result.
type source struct{ title, section, page, link string }

// MissingSources returns the Markdown with which to end an answer that cites no document of the tool's results, which come
// oldest first. Only the model knows which it used, so the list says what was found. It is empty if the answer cites any.
func MissingSources(answer string, results []string, language chat.Language) string {
	var listed []source
	for _, result := range slices.Backward(results) { // a later search has had better words
		for _, match := range passageHeader.FindAllStringSubmatch(result, -1) {
			found := source{title: match[1], section: match[2], page: match[3], link: match[4]}
			if found.isCitedIn(answer) {
				return ""
			}
			if len(listed) < maxListed && !slices.ContainsFunc(listed, found.isSameDocument) {
				listed = append(listed, found)
			}
		}
	}
	if len(listed) == 0 {
		return ""
	}
	list := language.Pick("The search found these documents:", "检索到的文档：") + "\n"
	for _, found := range listed {
		list += "\n- " + found.markdown(language)
	}
	return list
}

func (s source) isSameDocument(other source) bool {
	return s.title == other.title && s.link == other.link
}

// isCitedIn does not take a title alone for a citation, since an answer about leave will hold the title "Leave".
func (s source) isCitedIn(answer string) bool {
	if s.link != "" && strings.Contains(answer, s.link) {
		return true
	}
	word := sourcesWord.FindStringIndex(answer)
	return word != nil && strings.Contains(answer[word[1]:], s.title)
}

func (s source) markdown(language chat.Language) string {
	text := markdown.Escape(s.title)
	if s.link != "" {
		text = "[" + text + "](" + linkEscaper.Replace(s.link) + ")"
	}
	comma := language.Pick(", ", "，")
	if s.section != "" {
		text += comma + markdown.Escape(s.section)
	}
	if s.page != "" {
		text += comma + language.Pick("page "+s.page, "第 "+s.page+" 页")
	}
	return text
}
