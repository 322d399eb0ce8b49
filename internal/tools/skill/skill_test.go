package skill

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/tools"
)

const plain = "---\nname: pdf\ndescription: Fill in forms.\n---\n# Forms\nSee forms.md.\n"

// writeFiles makes files in a new folder. A content that begins with -> is a link's target.
func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, content := range files {
		path := filepath.Join(root, name)
		if err == nil {
			err = os.MkdirAll(filepath.Dir(path), 0o700)
		}
		if target, link := strings.CutPrefix(content, "->"); err == nil && link {
			err = os.Symlink(target, path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(content), 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestManifestsAsPeopleWriteThem(t *testing.T) {
	for name, text := range map[string]string{
		"plain":         plain,
		"from Windows":  "\uFEFF" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"with no name":  "---\ndescription: Fill in forms.\n---\n# Forms",
		"folded":        "---\nname: pdf\ndescription: >\n  Fill in\n  forms.\n---\n\n# Forms\n---\nmore",
		"with a colon":  "---\nname: pdf\ndescription: Fill in forms. Use when: asked\n---\n# Forms",
		"with the rest": "---\nname: \"pdf\"\ndescription: 'Fill in forms.'\nlicense: MIT\nallowed-tools: Bash(git:*) Read\nmetadata:\n  version: 1\n---\n# Forms",
	} {
		s, err := parse(text, "/skills/pdf")
		if err != nil || s.Name != "pdf" || !strings.HasPrefix(s.Description, "Fill in forms.") || !strings.HasPrefix(s.body, "# Forms") {
			t.Errorf("%s: got %+v, %v", name, s, err)
		}
	}
}

func TestBrokenSkillsAreNamedAndSkipped(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"skills/office/pdf/SKILL.md": plain, "skills/README.md": "", "skills/.git/x/SKILL.md": "", "skills/loop": "->.",
		"elsewhere/SKILL.md": "---\nname: linked\ndescription: x\n---", "skills/linked": "->../elsewhere",

		"skills/twin/SKILL.md": plain, "skills/bare/SKILL.md": "# Forms", "skills/mute/SKILL.md": "---\nname: mute\n---\n",
		"skills/garbled/SKILL.md": "---\nname: [\n---\n", "skills/binary/SKILL.md": "\x00", "skills/dangling": "->nowhere",
		"skills/huge/SKILL.md": plain + strings.Repeat("x", maxFile), "skills/nosy/SKILL.md": plain,
	})
	l := Load(Config{Paths: []string{root + "/skills", root + "/missing"}}, []string{root + "/skills/nosy/data"})
	if want := []string{root + "/elsewhere", root + "/skills/office/pdf"}; !slices.Equal(l.Folders(), want) {
		t.Errorf("loaded %q, want %q", l.Folders(), want)
	}
	causes := map[string]string{
		"twin": "has the name pdf already", "bare": "two lines of ---", "mute": "no description", "garbled": "yaml", "binary": "not text",
		"dangling": "no such file", "huge": "larger than", "nosy": "could then read", "missing": "no such file",
	}
	for _, fault := range l.Warnings {
		path, cause, _ := strings.Cut(fault, ": ")
		if want := causes[filepath.Base(path)]; want == "" || !strings.Contains(cause, want) {
			t.Errorf("got %q, want %q in it", fault, want)
		}
	}
	if len(l.Warnings) != len(causes) {
		t.Errorf("the faults are %q", l.Warnings)
	}
}

func opener(t *testing.T, root string) func(arguments) tools.Result {
	tool := New(Load(Config{Paths: []string{root}}, nil))
	return func(args arguments) tools.Result {
		encoded, _ := json.Marshal(args)
		return tool.Run(t.Context(), tools.Call{Arguments: encoded})
	}
}

func TestOnlyASkillsOwnFilesOpen(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"pdf/SKILL.md": plain, "pdf/references/forms.md": "Use a pen.", "pdf/.env": "private", "pdf/out": "->../other", "other": "private",
	})
	open := opener(t, root)
	if got := open(arguments{Name: "pdf"}).Text; !strings.HasPrefix(got, "# Forms") || !strings.HasSuffix(got, "\nreferences/forms.md") ||
		strings.Contains(got, ".env") {
		t.Errorf("the instructions are %q", got)
	}
	for _, file := range []string{"references/forms.md", "./references/forms.md", root + "/pdf/references/forms.md"} {
		if got := open(arguments{Name: "pdf", File: file}); got.Text != "Use a pen." {
			t.Errorf("%s: got %+v", file, got)
		}
	}
	for _, args := range []arguments{
		{Name: "other"}, {Name: "pdf", File: "../other"}, {Name: "pdf", File: root + "/other"},
		{Name: "pdf", File: "out"}, {Name: "pdf", File: ".env"}, {Name: "pdf", File: "references"}, {Name: "pdf", Page: 2},
	} {
		if got := open(args); !got.Failed {
			t.Errorf("%+v: got %q", args, got.Text)
		}
	}
}

func TestPagesHoldAllOfALongFile(t *testing.T) {
	long := strings.Repeat("一行字\n", 5000) + strings.Repeat("长", 30_000)
	open := opener(t, writeFiles(t, map[string]string{"SKILL.md": plain, "long.md": long}))
	var read string
	for page, more := 1, true; more; page++ {
		text := open(arguments{Name: "pdf", File: "long.md", Page: page}).Text
		if len(text) > tools.MaxOutput || strings.ToValidUTF8(text, "") != text {
			t.Fatalf("page %d has %d bytes, or cuts a character", page, len(text))
		}
		text, _, more = strings.Cut(text, "\n[Page ")
		read += text
	}
	if read != long {
		t.Errorf("read %d of %d bytes", len(read), len(long))
	}
}
