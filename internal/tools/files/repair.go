package files

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/repair"
	"gatewayd/internal/workspace"
)

// repairTimeout bounds asking the store which files are the conversation's.
const repairTimeout = 5 * time.Second

// A fileTool is a tool that works on one path, and whose arguments are the struct A.
type fileTool[A pathArgs] struct{ tools.Tool }

// Repair implements [tools.Repairer]. It corrects a path that nearly names one file, and the texts of an edit that nearly matches once.
func (fileTool[A]) Repair(scope tools.Scope, arguments json.RawMessage) json.RawMessage {
	var args A
	if err := json.Unmarshal(arguments, &args); err != nil {
		return arguments
	}
	dir, err := workspace.OpenExisting(scope.Workspace)
	if err != nil {
		return arguments
	}
	defer dir.Close()
	ctx, cancel := context.WithTimeout(context.Background(), repairTimeout)
	defer cancel()
	dir = scope.Restrict(ctx, dir)
	written, err := dir.LocalName(args.path())
	if err != nil {
		return arguments
	}

	name := existingName(dir, written)
	switch args := any(args).(type) {
	case writeArgs: // a new file's name is the model's to choose, and a correction would overwrite another file
		name = path.Join(existingName(dir, path.Dir(written)), path.Base(written))
	case editArgs:
		arguments = repairEdit(dir, name, args, arguments)
	}
	if name == written {
		return arguments
	}
	return repair.WithString(arguments, "path", name)
}

func repairEdit(dir workspace.Dir, name string, args editArgs, arguments json.RawMessage) json.RawMessage {
	text, _, err := loadText(dir, name)
	if err != nil {
		return arguments
	}
	oldText, newText, ok := repair.Edit(text, args.OldText, args.NewText)
	if !ok {
		return arguments
	}
	return repair.WithString(repair.WithString(arguments, "old_text", oldText), "new_text", newText)
}

// existingName returns the name of the file that a model means by name. Each element of the path that does not
// exist is replaced by the one entry that looks the same. If an element has none, or several, name comes back unchanged.
func existingName(dir workspace.Dir, name string) string {
	found := "."
	for element := range strings.SplitSeq(name, "/") {
		if _, err := dir.Lstat(path.Join(found, element)); errors.Is(err, fs.ErrNotExist) {
			alike := entriesLike(dir, found, element)
			if len(alike) != 1 {
				return name
			}
			element = alike[0]
		}
		found = path.Join(found, element)
	}
	return found
}

func entriesLike(dir workspace.Dir, folder, element string) (alike []string) {
	wanted := foldName(element)
	for _, entry := range entryNames(dir, folder) {
		if foldName(entry) == wanted {
			alike = append(alike, entry)
		}
	}
	return alike
}

// entryNames lists a folder. One that cannot be read has no entries to suggest.
func entryNames(dir workspace.Dir, folder string) (names []string) {
	entries, _ := dir.ReadDir(folder)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// foldName removes from a name what models fail to copy: spaces, case, the width of characters and the form of quotes and accents.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(repair.PlainRune(r))
	}, norm.NFKC.String(name))
}

// nearestNamesHint returns a sentence that names what is nearest to a missing file, in the deepest folder of its path that exists.
func nearestNamesHint(dir workspace.Dir, name string) string {
	const suggestions = 3
	for ; name != "."; name = path.Dir(name) {
		folder := existingName(dir, path.Dir(name))
		nearest := repair.Nearest(path.Base(name), entryNames(dir, folder), suggestions)
		for i := range nearest {
			nearest[i] = `"` + path.Join(folder, nearest[i]) + `"`
		}
		if len(nearest) > 0 {
			return " The nearest names are " + strings.Join(nearest, ", ") + "."
		}
	}
	return ""
}
