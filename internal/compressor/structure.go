package compressor

import (
	"slices"
	"strings"
)

// minSections is how many of the sections a summary must have. Models leave out those with nothing to say.
const minSections = 3

// sections holds, for each heading in the instructions, how it may begin: in English, or as models translate it into Chinese.
var sections = [][]string{
	{"goal", "目标"},
	{"constraints", "约束", "限制"},
	{"decisions", "决定", "决策"},
	{"finished", "已完成", "完成"},
	{"open", "未完成", "待", "未决"},
	{"exact names", "确切", "精确", "准确"},
}

// isSummary reports whether text has the structure that the instructions ask for, and something within it.
// A refusal, an error message or an answer to the conversation has not, in whatever language it is written.
func isSummary(text string) bool {
	found := map[int]bool{}
	var headings int
	var hasContent bool
	for line := range strings.Lines(text) {
		label, content, _ := strings.Cut(strings.Replace(line, "：", ":", 1), ":")
		section := sectionOf(label)
		isHeading := strings.HasPrefix(line, "#")
		if isHeading {
			headings++
		}
		if section >= 0 {
			found[section] = true
		} else if !isHeading {
			content = line
		}
		hasContent = hasContent || strings.Trim(content, " \t\r\n*-") != ""
	}
	translated := headings == len(sections)
	return hasContent && (len(found) >= minSections || translated)
}

// sectionOf returns the index of the section that a label names, or -1.
func sectionOf(label string) int {
	const longestLabel = 48 // bytes
	label = strings.ToLower(strings.Trim(label, " \t\r\n#*_-.0123456789"))
	if len(label) > longestLabel {
		return -1
	}
	return slices.IndexFunc(sections, func(beginnings []string) bool {
		return slices.ContainsFunc(beginnings, func(beginning string) bool { return strings.HasPrefix(label, beginning) })
	})
}
