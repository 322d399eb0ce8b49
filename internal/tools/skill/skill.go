package skill

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// Name is the tool's name.
const Name = "skill"

const (
	maxFile = 1 << 20
	// maxPage leaves room for a closing note, so that a page is never cut by the Box.
	maxPage   = tools.MaxOutput - 2<<10
	maxListed = 200
)

type arguments struct {
	Name string `json:"name" jsonschema:"The skill's name."`
	File string `json:"file,omitempty" jsonschema:"A file of the skill to read, relative to its folder, such as forms.md or ../other-skill/SKILL.md. Without it you get the skill's instructions."`
	Page int    `json:"page,omitempty" jsonschema:"Which page of a long text, from 1."`
}

// New returns the tool that reads the library's skills. The tool's index lists them for the system prompt.
func New(l Library) tools.Tool {
	spec := tools.Spec{
		Name:        Name,
		Description: "Read the instructions of one of the skills that the system prompt lists, or a file that they refer to.",
		Traits:      tools.Traits{ReadOnly: true, Idempotent: true},
	}
	for _, s := range l.Skills {
		if !s.Unlisted {
			spec.Index = append(spec.Index, tools.IndexItem{Name: s.Name, Description: s.Description})
		}
	}
	return tools.New(spec, func(_ context.Context, _ tools.Call, args arguments) tools.Result {
		s, found := l.find(args.Name)
		if !found || s.Unlisted {
			return tools.Failure("There is no skill named %.200q. Use only those that the system prompt lists.", args.Name)
		}
		text, err := l.read(s, args.File)
		if err != nil {
			return tools.Failure("Cannot read %.200q: %s.", args.File, errorCause(err))
		}
		return page(text, max(args.Page, 1))
	})
}

// read returns a file that the skill from refers to, which may belong to another skill.
func (l Library) read(from Skill, file string) (string, error) {
	owner, name, found := l.resolve(from, file)
	switch {
	case !found:
		return "", errors.New("it is outside the folders of the skills that are loaded")
	case owner.Unlisted && !from.mentions(owner):
		return "", errors.New("it belongs to a skill that only other skills may refer to, and this one does not")
	case name == "." || name == manifestName:
		return owner.instructions(from), nil
	case slices.ContainsFunc(strings.Split(filepath.ToSlash(name), "/"), isHidden):
		return "", errors.New("it is hidden")
	}
	return readText(owner.Folder, name)
}

// instructions returns a skill's body and the list of its files, with the paths by which the skill from reaches them.
func (s Skill) instructions(from Skill) string {
	files := s.files()
	if len(files) == 0 {
		return s.body
	}
	how := "Read one with this tool."
	if s.Folder != from.Folder {
		how = fmt.Sprintf("Read one with this tool, with ../%s/ before its name.", s.Name)
	}
	return fmt.Sprintf("%s\n\n[The skill's files are below. %s Commands find them in %s, and cannot write there.]\n%s",
		s.body, how, s.Folder, strings.Join(files, "\n"))
}

// files lists the skill's other files, up to maxListed.
func (s Skill) files() (names []string) {
	_ = fs.WalkDir(os.DirFS(s.Folder), ".", func(name string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || name == manifestName:
		case isHidden(e.Name()) && e.IsDir():
			return fs.SkipDir
		case len(names) == maxListed:
			names = append(names, "(and more)")
			return fs.SkipAll
		case !isHidden(e.Name()) && !e.IsDir():
			names = append(names, name)
		}
		return nil
	})
	return names
}

// readText reads a regular text file. It refuses a name or a link that leads out of folder.
func readText(folder, name string) (string, error) {
	root, err := workspace.OpenExisting(folder)
	if err != nil {
		return "", err
	}
	defer root.Close()
	file, _, err := root.OpenRegular(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFile+1))
	switch {
	case len(content) > maxFile:
		return "", fmt.Errorf("it is larger than %d KB", maxFile>>10)
	case bytes.IndexByte(content, 0) >= 0:
		return "", errors.New("it is not text")
	}
	return strings.ToValidUTF8(string(content), "?"), err
}

// page returns the nth page of text. Pages end with a line where they can.
func page(text string, n int) tools.Result {
	var pages []string
	for len(text) > maxPage {
		end := strings.LastIndexByte(text[:maxPage], '\n') + 1
		if end == 0 {
			end = len(strings.ToValidUTF8(text[:maxPage], ""))
		}
		pages = append(pages, text[:end])
		text = text[end:]
	}
	pages = append(pages, text)
	switch {
	case n > len(pages):
		return tools.Failure("The last page is %d.", len(pages))
	case n < len(pages):
		return tools.Result{Text: fmt.Sprintf("%s\n[Page %d of %d. Continue with page %d.]", pages[n-1], n, len(pages), n+1)}
	case text == "":
		return tools.Result{Text: "[It is empty.]"}
	}
	return tools.Result{Text: text}
}
