package scenarios

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/internal/tools/shell"
	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

func needSandbox(t *testing.T) {
	t.Helper()
	if err := shell.Available(); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func TestShellReadsOnlyItsAgentsSkills(t *testing.T) {
	needSandbox(t)
	skills := t.TempDir()
	s := prepare(t, rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.tools": []string{"shell", "skill"}, "agents.default.approval.shell": "never",
		"skills.paths": []string{skills}, "agents.default.skills": []string{"travel"},
	}})
	for _, name := range []string{"travel", "payroll"} {
		s.must(os.Mkdir(filepath.Join(skills, name), 0o755))
		text := fmt.Sprintf("---\nname: %s\ndescription: Rules.\n---\nAll about %[1]s", name)
		s.must(os.WriteFile(filepath.Join(skills, name, "SKILL.md"), []byte(text), 0o644))
	}
	s.must(s.Start())
	command := fmt.Sprintf("cat %s/travel/SKILL.md %[1]s/payroll/SKILL.md", skills)
	s.exchange(use("shell", "command", command), "All about travel", "payroll/SKILL.md: Permission denied")
}

// The markers are no configured secrets, so it is not redaction that keeps them from the model.
func TestShellCannotReadTheDaemonsSecrets(t *testing.T) {
	needSandbox(t)
	s := prepare(t, rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.tools": []string{"shell"}, "bots.main.approvers": []string{feishu.OpenID("alice")},
		"agents.default.advisor_timeout": "31m41s",
	}})
	s.Env = map[string]string{"PLANTED": "in-the-environment"}
	s.must(s.WriteFile("notes.txt", "in-the-workspace"))
	s.must(s.Start())
	database, _ := filepath.Glob(filepath.Join(s.Dir, "*.db"))
	private := append(database, s.ConfigFile, fmt.Sprintf("/proc/%d/environ", s.PID()))
	for _, path := range private {
		if _, err := os.ReadFile(path); err != nil && !strings.HasPrefix(path, "/proc") {
			t.Fatalf("nothing would be tested: %v", err)
		}
	}
	if len(database) == 0 && !allOnPostgres {
		t.Fatal("found no database to ask for")
	}

	run := s.order(s.dm, "alice", "shell", fmt.Sprintf(`{"command": "cat notes.txt; env; cat %s"}`, strings.Join(private, " ")))
	run.card("Approve").click("alice", "Approve", "Approved")
	result := run.result("in-the-workspace", "PATH=")
	for _, path := range private {
		if !strings.Contains(result, path+": Permission denied") {
			t.Errorf("%s was not refused: %s", path, result)
		}
	}
	for _, marker := range []string{"31m41s", "SQLite format", "in-the-environment"} {
		if strings.Contains(s.toolResults(), marker) {
			t.Errorf("the model was shown %q", marker)
		}
	}
}
