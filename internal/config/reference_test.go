package config

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

// A description is what the reference says of a key, or what its tags say.
type description struct {
	Default  []string // at most one
	Values   []string // the words allowed, the bounds, or the section that it names an entry of
	Required bool
	Secret   bool
}

func TestReferenceDescribesEverySettingAndNoOther(t *testing.T) {
	declared := map[string]description{}
	describeSection(declared, reflect.TypeFor[Config](), "", "")
	equal(t, readReference(t), declared)
}

// describeSection names each setting as the reference does, followed by its condition if it has one.
func describeSection(all map[string]description, t reflect.Type, parent, condition string) {
	for _, f := range fields(t) {
		key, condition := join(parent, f.key()), condition
		if f.selector() != "" {
			condition = " with " + f.selector() + ": " + f.name()
		}
		if shapeOf(f.Type) == namedEntries {
			key, f = key+".<name>", f.entry()
		} else if shapeOf(f.Type) == numberedEntries {
			key, f = key+"[]", f.entry()
		}
		if shapeOf(f.Type) == leaf {
			all[key+condition] = describeSetting(f)
		} else {
			describeSection(all, f.Type, key, condition)
		}
	}
}

func describeSetting(f field) description {
	fallback := f.Tag.Get("default")
	if zero := reflect.Zero(f.Type); fallback == "" && zero.Kind() == reflect.Bool {
		fallback = "false"
	} else if fallback == "" && (zero.CanInt() || zero.CanFloat()) {
		fallback = "0"
	}
	target, _ := f.ref()
	return description{
		Default:  strings.Fields(fallback),
		Values:   strings.Fields(strings.Join(append(f.choices(), f.Tag.Get("min"), f.Tag.Get("max"), target), " ")),
		Required: f.is("required"),
		Secret:   f.is("secret"),
	}
}

// readReference reads the tables whose heading is "Key", "Key under `parent`" or "Key under `parent` with `condition`".
func readReference(t *testing.T) map[string]description {
	t.Helper()
	page, err := os.ReadFile("../../docs/reference/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]description{}
	for block := range strings.SplitSeq(string(page), "\n\n") {
		if !strings.HasPrefix(block, "| Key ") {
			continue
		}
		rows := strings.Split(strings.TrimSpace(block), "\n")
		parent, condition := "", ""
		if heading := codeIn(rows[0]); len(heading) > 0 {
			parent, condition = heading[0], strings.Join(append([]string{""}, heading[1:]...), " with ")
		}
		for _, row := range rows[2:] {
			cells := strings.Split(strings.Trim(row, "|"), "|")
			if len(cells) != 4 || len(codeIn(cells[0])) != 1 || strings.TrimSpace(cells[3]) == "" {
				t.Fatalf("want a key, its default, its values and its meaning: %s", row)
			}
			key := join(parent, codeIn(cells[0])[0]) + condition
			if _, twice := all[key]; twice {
				t.Errorf("%s has two rows", key)
			}
			all[key] = description{
				Default: codeIn(cells[1]), Required: strings.TrimSpace(cells[1]) == "required",
				Values: codeIn(cells[2]), Secret: strings.Contains(cells[2], "secret"),
			}
		}
	}
	return all
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

func codeIn(markdown string) []string {
	code := []string{}
	for _, match := range codeSpan.FindAllStringSubmatch(markdown, -1) {
		code = append(code, match[1])
	}
	return code
}
