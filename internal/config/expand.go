package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
)

const escapeHint = "for a literal ${ write $${"

// An insertion is the text that one ${reference} stood for.
type insertion struct{ reference, text string }

// expand replaces each ${VAR}, ${VAR:-fallback} and ${file:PATH} in text, and also returns what
// it put in. That is not expanded again, and any other $ stands for itself.
func (l *loader) expand(text string, secret bool) (result string, inserted []insertion, bad *problem) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), inserted, bad
		}
		if strings.HasSuffix(before, "$") {
			out.WriteString("{")
			text = rest
			continue
		}
		end := closingBrace(rest)
		if end < 0 {
			return "", nil, &problem{"${ is never closed", "close it with }; " + escapeHint}
		}
		// Amid a secret, ${abc} is more likely a piece of it than a variable.
		discreet := secret && (out.Len() > 0 || end+1 < len(rest)) && rest[:end] != strings.ToUpper(rest[:end])
		part, p := l.lookUp(rest[:end], discreet)
		if bad != nil && p != nil {
			p = &problem{bad.cause + ", and " + p.cause, bad.mend}
		}
		if out.Len()+len(part) > 2*maxFileSize {
			return "", nil, &problem{fmt.Sprintf("expands to more than %d MiB", 2*maxFileSize>>20), "shorten what it refers to"}
		}
		out.WriteString(part)
		text, inserted, bad = rest[end+1:], append(inserted, insertion{rest[:end], part}), cmp.Or(p, bad)
	}
}

// closingBrace returns the index of the } that closes a reference, passing over nested ones.
func closingBrace(text string) int {
	depth := 0
	for i, r := range text {
		switch {
		case r == '{':
			depth++
		case r == '}' && depth == 0:
			return i
		case r == '}':
			depth--
		}
	}
	return -1
}

// lookUp returns what ${reference} stands for.
func (l *loader) lookUp(reference string, discreet bool) (string, *problem) {
	if path, ok := strings.CutPrefix(reference, "file:"); ok {
		return l.include(path)
	}
	name, fallback, optional := strings.Cut(reference, ":-")
	if !isName(strings.ToLower(name)) {
		return "", &problem{"${…} holds no variable's name", "write ${NAME} or ${file:PATH}; " + escapeHint}
	}
	v := l.variables[name]
	if v != nil {
		v.used = true
	}
	switch {
	case v != nil && v.broken != nil:
		return "", &problem{v.at.where() + ": " + v.broken.cause, v.broken.mend}
	case optional && (v == nil || v.text == ""):
		text, _, p := l.expand(fallback, true)
		return text, p
	case v != nil:
		return v.text, nil
	case discreet:
		name = "…"
	}
	return "", &problem{"${" + name + "} is not set", "set it in the environment or in .env; " + escapeHint}
}

// include returns a file's text, less its final line ends. A relative path starts at the config file.
func (l *loader) include(path string) (string, *problem) {
	path, _, p := l.expand(trim(path), false)
	if p != nil {
		return "", p
	}
	path = resolve(filepath.Dir(l.file), path)
	l.sources = append(l.sources, path)
	text, p := readText(path)
	if p != nil {
		return "", &problem{path + " " + p.cause, p.mend}
	}
	return strings.TrimRight(text, "\n"), nil
}
