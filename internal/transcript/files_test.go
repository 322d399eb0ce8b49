package transcript

import (
	"slices"
	"testing"
)

func TestSavedFiles(t *testing.T) {
	const output = ".outputs/0123456789abcdef.txt"
	for name, c := range map[string]struct {
		entry Entry
		want  []string
	}{
		"attachment":       {Entry{User: &User{Attachments: []Attachment{{Path: "a"}}, Images: []Image{{Path: "b"}}}}, []string{"a", "b"}},
		"output":           {Entry{Result: &Result{Provenance: &Provenance{Files: []string{output}}}}, []string{output}},
		"long message":     {Entry{Clip: &Clip{Path: "a"}}, []string{"a"}},
		"schema 8":         {Entry{Result: &Result{Text: "The whole is in the workspace file " + output + ".]"}}, []string{output}},
		"typed":            {Entry{User: &User{Text: output}}, nil},
		"read":             {Entry{Result: &Result{Text: output, Provenance: &Provenance{}}}, nil},
		"named in refusal": {Entry{Result: &Result{Text: output, Failed: true}}, nil},
	} {
		if got := c.entry.SavedFiles(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
