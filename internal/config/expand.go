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
// it put in. Inserted text is not expanded again, and any other $ stands for itself.
func (l *loader) expand(text string, secret bool) (result string, inserted []insertion, bad *faultText) {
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
			return "", nil, &faultText{"${ is never closed", "close it with }; " + escapeHint}
		}
		// Inside a secret, ${abc} is more likely a piece of the secret than a variable, so no fault names it.
		hideName := secret && (out.Len() > 0 || end+1 < len(rest)) && rest[:end] != strings.ToUpper(rest[:end])
		part, partBad := l.lookUp(rest[:end], hideName)
		if bad != nil && partBad != nil {
			partBad = &faultText{bad.cause + ", and " + partBad.cause, bad.fix}
		}
		if out.Len()+len(part) > 2*maxFileSize {
			return "", nil, &faultText{fmt.Sprintf("expands to more than %d MiB", 2*maxFileSize>>20), "shorten what it refers to"}
		}
		out.WriteString(part)
		inserted = append(inserted, insertion{rest[:end], part})
		bad = cmp.Or(partBad, bad)
		text = rest[end+1:]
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
func (l *loader) lookUp(reference string, hideName bool) (string, *faultText) {
	if path, ok := strings.CutPrefix(reference, "file:"); ok {
		return l.include(path)
	}
	name, fallback, optional := strings.Cut(reference, ":-")
	if !isName(strings.ToLower(name)) {
		return "", &faultText{"${…} holds no variable's name", "write ${NAME} or ${file:PATH}; " + escapeHint}
	}
	v := l.variables[name]
	if v != nil {
		v.used = true
	}
	switch {
	case v != nil && v.broken != nil:
		return "", &faultText{v.at.where() + ": " + v.broken.cause, v.broken.fix}
	case optional && (v == nil || v.text == ""):
		text, _, bad := l.expand(fallback, true)
		return text, bad
	case v != nil:
		return v.text, nil
	case hideName:
		name = "…"
	}
	return "", &faultText{"${" + name + "} is not set", "set it in the environment or in .env; " + escapeHint}
}

// include returns a file's text, less its final line ends. A relative path starts at the config file.
func (l *loader) include(path string) (string, *faultText) {
	path, _, bad := l.expand(trim(path), false)
	if bad != nil {
		return "", bad
	}
	path = joinUnlessAbsolute(filepath.Dir(l.file), path)
	l.included[path] = true
	text, bad := readText(path)
	if bad != nil {
		return "", &faultText{path + " " + bad.cause, bad.fix}
	}
	return strings.TrimRight(text, "\n"), nil
}
