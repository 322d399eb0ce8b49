package skill

import (
	"encoding/json"
	"strings"
	"testing"

	"gatewayd/internal/tools"
)

func TestSkillsReferToEachOther(t *testing.T) {
	manifest := func(name, fields, body string) string {
		return "---\nname: " + name + "\ndescription: x\n" + fields + "---\n" + body
	}
	root := writeFiles(t, map[string]string{
		"skills/docs/SKILL.md":      manifest("docs", "", "First read ../common/SKILL.md."),
		"skills/common/SKILL.md":    manifest("common", "disable-model-invocation: true\n", "Sign in first."),
		"skills/common/ref/auth.md": "Use a token.",
		"skills/common/.env":        "secret",
		"skills/deploy/SKILL.md":    manifest("deploy", `disable-model-invocation: "True"`+"\n", "Push it."),
		"skills/notes/todo.md":      "not a skill",
		"elsewhere/v2/SKILL.md":     manifest("sheets", "disable-model-invocation: false\n", "Add rows."),
		"skills/sheets":             "->../elsewhere/v2",
	})
	tool := New(Load(Config{Paths: []string{root + "/skills"}}, nil))
	if index := tool.Spec().Index; len(index) != 2 || index[0].Name != "docs" || index[1].Name != "sheets" {
		t.Errorf("the index is %v, want docs and sheets", index)
	}
	for _, c := range []struct {
		skill, file, want string
		failed            bool
	}{
		{"docs", "../common/SKILL.md", "Sign in first.", false},
		{"docs", "../common", "with ../common/ before its name", false},
		{"docs", "../common/ref/auth.md", "Use a token.", false},
		{"docs", "../../common/ref/auth.md", "Use a token.", false},
		{"docs", root + "/skills/common/ref/auth.md", "Use a token.", false},
		{"docs", "../sheets/SKILL.md", "Add rows.", false},
		{"sheets", "../docs/SKILL.md", "First read", false},
		{"docs", "../common/.env", "hidden", true},
		{"docs", "../notes/todo.md", "outside", true},
		{"docs", "../common/../notes/todo.md", "outside", true},
		{"docs", "../deploy/SKILL.md", "this one does not", true},
		{"deploy", "", "no skill named", true},
	} {
		encoded, _ := json.Marshal(arguments{Name: c.skill, File: c.file})
		got := tool.Run(t.Context(), tools.Call{Arguments: encoded})
		if got.Failed != c.failed || !strings.Contains(got.Text, c.want) {
			t.Errorf("%s, %s: got %+v, want %q", c.skill, c.file, got, c.want)
		}
	}
}
