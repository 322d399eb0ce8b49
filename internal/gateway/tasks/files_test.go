package tasks

import (
	"slices"
	"testing"
)

func TestWhichFilesATextMentions(t *testing.T) {
	files := []string{"a.md", "report.md", "q3-report.md", "data.md", "docs/plan", "notes", "报告.md"}
	for text, want := range map[string][]string{
		"Read report.md.":                    {"report.md"},
		"Read q3-report.md":                  {"q3-report.md"},
		"Read data.md":                       {"data.md"},
		"Read data.md, and then a.md":        {"a.md", "data.md"},
		"Read a.mdx and docs/planning":       nil,
		"Read _report.md_ and `./docs/plan`": {"report.md", "docs/plan"},
		"请阅读report.md和报告.md并总结":              {"report.md", "报告.md"},
		"Take notes":                         nil,
	} {
		if got := mentionedIn(text, files); !slices.Equal(got, want) {
			t.Errorf("%q mentions %q, want %q", text, got, want)
		}
	}
}
