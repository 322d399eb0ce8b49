package config

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseYAML returns the top node of the file's one document, which is nil if the file is empty.
func (l *loader) parseYAML(text string) (top *yaml.Node, ok bool) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF):
			return top, true
		case err != nil:
			l.explainSyntax(text, err)
			return nil, false
		case isNull(doc.Content[0]):
		case top != nil:
			l.report(Place{File: l.file, Line: doc.Line}, "", faultText{"a second YAML document starts here", "remove the --- line"})
			return nil, false
		default:
			top = doc.Content[0]
		}
	}
}

// A typo is a common way to break YAML, for which the parser names neither the cause nor the right line.
type typo struct {
	pattern *regexp.Regexp
	faultText
}

func commonTypos() []typo {
	return []typo{
		{regexp.MustCompile(`^ *\t\s*[^\s#]`), faultText{"the line is indented with a tab", "indent with spaces"}},
		{
			regexp.MustCompile(`^ *[\x{a0}\x{3000}]`),
			faultText{"the line is indented with a no-break or full-width space", "indent with plain spaces"},
		},
		{
			regexp.MustCompile(`^[ -]*[\w-]+:[\x{a0}\x{3000}]`),
			faultText{"a no-break or full-width space follows the colon", "type a plain space"},
		},
		{regexp.MustCompile("^```"), faultText{"the line is a Markdown code fence", "remove it"}},
		{regexp.MustCompile(`^[ -]*[\w-]+：`), faultText{"the colon after the key is full-width", `type ":" and a space`}},
		{regexp.MustCompile(`^ *[a-z_]+(:[^\s\pZ/]|\s*=)`), faultText{"the key is not followed by a colon and a space", "write key: value"}},
		{
			regexp.MustCompile(`^[ -]*[\w-]+: +[\[{]([^"'#]|"[^"]*"|'[^']*')*\$\{`),
			faultText{"${…} has no quotes inside brackets or braces", `quote it, as in ["${NAME}"]`},
		},
		{regexp.MustCompile(`^ *(-|[\w-]+:) +\[? *\* *(\]|,|#|$)`), faultText{"* has no quotes", `write "*"`}},
	}
}

// reportTypos reports each line that shows a common typo, and whether there was one.
func (l *loader) reportTypos(text string) bool {
	typos := commonTypos()
	before := len(l.faults)
	opensBlock := regexp.MustCompile(`: +[|>][-+\d]*\s*(#.*)?$`)
	blockIndent := -1 // lines indented further than this are free text
	for i, line := range strings.Split(text, "\n") {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if indent == len(line) || (blockIndent >= 0 && indent > blockIndent) {
			continue
		}
		blockIndent = -1
		if opensBlock.MatchString(line) {
			blockIndent = indent
		}
		for _, typo := range typos {
			if typo.pattern.MatchString(line) {
				l.report(Place{File: l.file, Line: i + 1}, "", typo.faultText)
			}
		}
	}
	return len(l.faults) > before
}

// explainSyntax reports why the parser refused text. The parser has no error types, so its line number is read from its message.
func (l *loader) explainSyntax(text string, err error) {
	if l.reportTypos(text) {
		return
	}
	at := Place{File: l.file}
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if m := regexp.MustCompile(`^line (\d+): (.*)`).FindStringSubmatch(cause); m != nil {
		at.Line, _ = strconv.Atoi(m[1]) // only digits match
		cause = m[2]
	}
	// The parser's message quotes the anchor, which may well be a secret that starts with *.
	if m := regexp.MustCompile(`unknown anchor '(.*)'`).FindStringSubmatch(cause); m != nil {
		above, _, _ := strings.Cut(text, "*"+m[1])
		at.Line = strings.Count(above, "\n") + 1
		cause = "a value starts with * but names no anchor"
	}
	l.report(at, "", faultText{
		"not valid YAML: " + cause,
		`check the indentation from here on, and put single quotes around a value that starts with a symbol or holds ": " or \`,
	})
}
