package config

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"
)

// A variable comes from the environment or from .env.
type variable struct {
	text string
	at   Place
	// broken says why the line in .env cannot be read. It is a fault only if the variable is used,
	// since other programs keep their variables in .env too.
	broken *faultText
	// used is set once the variable has served as an override or in a ${…}.
	used bool
}

// readEnvironment gathers the variables. Those of the real environment win over those of .env.
func (l *loader) readEnvironment(environ []string, dotenv string) {
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		l.variables[name] = &variable{text: text, at: Place{Variable: name}}
	}
	// A directory named .env is a Python virtual environment.
	if info, err := os.Stat(dotenv); errors.Is(err, fs.ErrNotExist) || (err == nil && info.IsDir()) {
		return
	}
	text, bad := readText(dotenv)
	if bad != nil {
		l.report(Place{File: dotenv}, "", *bad)
		return
	}
	l.parseDotenv(text, dotenv)
}

// parseDotenv reads NAME=value lines. The dotenv libraries, viper's among them, are unsuitable: they cut a secret short at
// a $ or a #, read the process's environment, and quote the line in their errors.
func (l *loader) parseDotenv(text, path string) {
	const space = `[\t\p{Zs}]` // web pages and Chinese keyboards have spaces of their own
	assignment := regexp.MustCompile(`^` + space + `*(?:export` + space + `+)?([\w.-]+)` + space + `*=` +
		`(?:` + space + `*(?:'([^']*)'|"((?:[^"\\]|\\(?s:.))*)")` + space + `*(?:#.*)?|(.*))(?:\n|$)`)
	comment := regexp.MustCompile(space + `#.*`)
	unescape := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`, `\${`, "$${", `\$`, "$")
	for at := (Place{File: path, Line: 1}); text != ""; {
		m := assignment.FindStringSubmatch(text)
		if m == nil {
			line, rest, _ := strings.Cut(text, "\n")
			line = trim(line)
			if line != "" && line[0] != '#' {
				l.report(at, "", faultText{"the line does not set a variable", "write NAME=value, or start a comment with #"})
			}
			text = rest
			at.Line++
			continue
		}
		name, singleQuoted, doubleQuoted := m[1], m[2], m[3]
		bare := trim(comment.ReplaceAllString(m[4], ""))
		v := &variable{text: singleQuoted, at: Place{path, at.Line, name}}
		if strings.IndexAny(bare, `"'`) == 0 {
			v.broken = &faultText{"the quotes do not enclose the whole value", "close the quote at the end of the value"}
		} else if singleQuoted == "" {
			v.text, _, v.broken = l.expand(unescape.Replace(doubleQuoted)+bare, true)
		}
		if old := l.variables[name]; old == nil || old.at.File != "" {
			l.variables[name] = v
		}
		text = text[len(m[0]):]
		at.Line += strings.Count(m[0], "\n")
	}
}
