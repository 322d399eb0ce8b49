package skill

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The format allows a name 64 characters and a description 1,024. Real skills exceed both,
// so a longer name is accepted and a longer description is cut.
const (
	maxName        = 128
	maxDescription = 1024
)

var (
	frontMatter = regexp.MustCompile(`(?s)\A\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|\z)`)
	// colonInValue matches a line such as "description: Use when: asked", which is not YAML but is common.
	colonInValue = regexp.MustCompile(`(?m)^([\w-]+): +([^"'|>\[{\s].*:(?: .*)?)$`)
)

// header holds the front matter fields that gatewayd uses. The others, including allowed-tools, are ignored.
type header struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	// DisableModelInvocation is text, because people write true with and without quotes.
	DisableModelInvocation string `yaml:"disable-model-invocation"`
}

// parse reads the text of a SKILL.md.
func parse(text, folder string) (Skill, error) {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	match := frontMatter.FindStringSubmatch(text)
	if match == nil {
		return Skill{}, errors.New("it must begin with a name and a description between two lines of ---")
	}
	h, err := parseHeader(match[1])
	if err != nil {
		return Skill{}, err
	}
	s := Skill{
		Name:        cmp.Or(oneLine(h.Name), filepath.Base(folder)),
		Description: fmt.Sprintf("%.*s", maxDescription, oneLine(h.Description)),
		Folder:      folder,
		Unlisted:    slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(h.DisableModelInvocation)),
		body:        strings.TrimSpace(text[len(match[0]):]),
	}
	switch {
	case s.Description == "" && !s.Unlisted:
		return s, errors.New("it has no description, by which a model would choose it")
	case len([]rune(s.Name)) > maxName:
		return s, fmt.Errorf("its name has over %d characters", maxName)
	}
	return s, nil
}

func parseHeader(source string) (h header, err error) {
	err = yaml.Unmarshal([]byte(source), &h)
	if err == nil {
		return h, nil
	}
	quoted := colonInValue.ReplaceAllStringFunc(source, func(line string) string {
		parts := colonInValue.FindStringSubmatch(line)
		return parts[1] + ": " + strconv.Quote(parts[2])
	})
	if yaml.Unmarshal([]byte(quoted), &h) == nil {
		return h, nil
	}
	return h, errors.New(oneLine(err.Error()))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
