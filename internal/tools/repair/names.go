package repair

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// nameDecoration matches what models put around a tool's name: a namespace, a call's number, brackets, or their own markup.
var nameDecoration = regexp.MustCompile(`^[\s"']*(?:(?:functions?|tools?|default_api)[.:/]|mcp_+)?|(?::\d+|\(\)|<.*|["'\s])*$`)

// ToolName returns the one name among names that a model means by name. It allows for decoration, another case or
// separator, a name sent twice, and an MCP tool's name without its server. It does not correct spelling.
func ToolName(name string, names []string) (string, bool) {
	if slices.Contains(names, name) {
		return name, true
	}
	wanted := fold(nameDecoration.ReplaceAllString(name, ""))
	same := func(candidate string) bool { return wanted == fold(candidate) || wanted == fold(candidate+candidate) }
	if slices.ContainsFunc(names, same) {
		return only(names, same)
	}
	return only(names, func(candidate string) bool {
		_, tool, found := strings.Cut(candidate, "__")
		return found && wanted != "" && wanted == fold(tool)
	})
}

// Nearest returns up to limit names, those most like name first.
func Nearest(name string, names []string, limit int) []string {
	const longestCompared = 256
	wanted := fold(name[:min(len(name), longestCompared)])
	distances := map[string]int{}
	for _, candidate := range names {
		if !strings.Contains(fold(candidate), wanted) {
			distances[candidate] = levenshtein.ComputeDistance(wanted, fold(candidate))
		}
	}
	sorted := slices.Clone(names)
	slices.SortStableFunc(sorted, func(a, b string) int { return distances[a] - distances[b] })
	return sorted[:min(len(sorted), limit)]
}

// synonyms lists, folded, the names that other agents' tools give to one argument.
var synonyms = [][]string{
	{"path", "filepath", "filename", "file", "dir", "directory"},
	{"oldtext", "oldstring", "oldstr"},
	{"newtext", "newstring", "newstr"},
	{"content", "contents", "text", "filetext"},
	{"command", "cmd"},
	{"url", "uri", "link"},
	{"query", "q"},
}

// propertyName returns the one name among names that a model means by key.
func propertyName(key string, names []string) (string, bool) {
	wanted := fold(key)
	if name, ok := only(names, func(name string) bool { return fold(name) == wanted }); ok {
		return name, true
	}
	for _, group := range synonyms {
		if slices.Contains(group, wanted) {
			return only(names, func(name string) bool { return slices.Contains(group, fold(name)) })
		}
	}
	return "", false
}

// fold reduces a name to its letters and digits, in lower case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// only returns the candidate that matches, if exactly one does.
func only(candidates []string, matches func(string) bool) (string, bool) {
	found := slices.DeleteFunc(slices.Clone(candidates), func(candidate string) bool { return !matches(candidate) })
	if len(found) != 1 {
		return "", false
	}
	return found[0], true
}
