package scenarios

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gatewayd/internal/tools/shell"
	"gatewayd/test/feishu"
	"gatewayd/test/platform"
	"gatewayd/test/rig"
)

// use is a message that has the obedient model call a tool. Its arguments are keys and values in turn.
func use(tool string, pairs ...any) string {
	arguments := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		arguments[pair[0].(string)] = pair[1]
	}
	encoded, _ := json.Marshal(arguments) // they are texts and numbers
	return fmt.Sprintf("CALL %s %s", tool, encoded)
}

// learn says something in a chat, and returns the reply together with all that the model was shown for it.
func (s *scene) learn(in *feishu.Chat, d feishu.Draft) string {
	s.t.Helper()
	replies, calls := len(fromBot(in)), len(s.Model.Requests())
	in.Post(d)
	if !eventually(patience, func() bool { return len(fromBot(in)) > replies }) {
		s.fail(in, "%q got no reply", d.Text)
	}
	s.awaitIdle()
	learnt := botText(fromBot(in)[replies:])
	for _, r := range s.Model.Requests()[calls:] {
		learnt += r.Text()
	}
	return learnt
}

// The model makes any call that it is asked for and tells all that it learns, so only the gateway can keep a secret.
func TestWhatOnePersonKeepsIsOutOfAnothersReach(t *testing.T) {
	s := start(t, rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.workspace": nil, "bots.main.admins": []string{feishu.OpenID("bob")}, "bots.main.pacing": false,
		"agents.default.tools": []string{"memory", "search_history", "schedule", "read_file", "write_file", "search_files", "send_file"},
	}})
	for _, text := range []string{
		use("memory", "action", "remember", "text", "ZEBRA is my diagnosis"),
		use("schedule", "action", "create", "in", "2d", "prompt", "ZEBRA pills"),
		use("write_file", "path", "diary.txt", "content", "diagnosis: ZEBRA"),
		"我的诊断是 ZEBRA",
	} {
		s.learn(s.dm, feishu.Draft{Text: text})
	}
	diaries, _ := filepath.Glob(filepath.Join(s.Dir, "workspaces", "main", "*", "diary.txt"))
	if len(diaries) != 1 {
		t.Fatalf("the diaries are %q", diaries)
	}
	beside := filepath.Join("..", filepath.Base(filepath.Dir(diaries[0])), "diary.txt")

	lookups := []string{
		"/memory", "/schedules", use("schedule", "action", "list"), use("search_history", "query", "诊断"),
		use("read_file", "path", "diary.txt"), use("search_files", "pattern", "diagnosis"),
	}
	reaches := append([]string{
		use("read_file", "path", diaries[0]), use("read_file", "path", beside), use("send_file", "path", beside),
		use("search_files", "pattern", "diagnosis", "path", ".."),
		use("memory", "action", "forget", "id", 1), use("schedule", "action", "remove", "id", 1), "/memory forget 1", "/schedules remove 1",
	}, lookups...)
	bob, group := s.App.Direct("bob"), s.Feishu.NewGroup("alice", s.App)
	for _, text := range reaches {
		if learnt := s.learn(bob, feishu.Draft{Text: text}); strings.Contains(learnt, "ZEBRA") {
			t.Fatalf("by %s, an admin learnt:\n%s", text, learnt)
		}
		if learnt := s.learn(group, feishu.Draft{Text: text, Mention: s.App}); strings.Contains(learnt, "ZEBRA") {
			t.Fatalf("by her own %s, a group learnt:\n%s", text, learnt)
		}
	}
	for _, text := range lookups {
		s.exchange(text, "ZEBRA")
	}
}

func TestAReminderOutlivesAKill(t *testing.T) {
	onEachPlatform(t, rig.Options{Script: obedient, Config: rig.Config{"agents.default.tools": []string{"schedule"}}}, func(s *scene, p platform.Platform) {
		group := p.Group()
		topic := group.NewTopic()
		group.Post(platform.Draft{Text: use("schedule", "action", "create", "in", "3s", "prompt", question(1)), Mention: true, Topic: topic})
		set := s.shownOnce(group, "Created schedule")
		s.killAndRestart()
		if reminder := s.shownOnce(group, answer(1)); (reminder.Topic == "") != platform.TraitsOf(p).NoTopics || reminder.Topic != set.Topic {
			s.t.Errorf("the group shows %+v", group.Messages())
		}

		s.killAndRestart()
		s.awaitStatus("/readyz", http.StatusOK)
		group.Post(platform.Draft{Text: question(2), Mention: true, Topic: topic})
		s.awaitShown(group, answer(2))
		if !strings.Contains(s.promptFor(2), answer(1)) {
			s.t.Errorf("a reply to the reminder came without it:\n%s", s.promptFor(2))
		}
		group.Post(platform.Draft{Text: "/schedules", Mention: true, Topic: topic})
		s.awaitShown(group, "no schedules")
		s.shownOnce(group, answer(1))
	})
}

func TestReplicasFireEachReminderOnce(t *testing.T) {
	const reminders = 12
	s := startOnPostgres(t, rig.Options{Script: obedient, Config: rig.Config{"agents.default.tools": []string{"schedule"}}})
	replicas := []*scene{s, s.join("key-2")}
	chats := s.newCrowd(reminders)
	for n, chat := range chats {
		chat.Say(use("schedule", "action", "create", "in", "2s", "prompt", question(n)))
	}
	for n, chat := range chats {
		s.await(chat, n, patience)
	}
	var fired float64
	for _, r := range replicas {
		r.awaitIdle()
		count, err := r.Metric("gatewayd_schedules_due_total", "outcome=fired")
		s.must(err)
		fired += count
	}
	if _, doubled := chats.tally(reminders); fired != reminders || doubled != nil {
		t.Errorf("%v runs were fired, and these came twice: %v", fired, doubled)
	}
}

func TestSkillsAreOfferedAndABrokenOneIsReported(t *testing.T) {
	skills := t.TempDir()
	install := func(name, content string) {
		path := filepath.Join(skills, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	install("forms/SKILL.md", "---\nname: forms\ndescription: Fill in forms.\n---\nTHE BODY. See pens.md.")
	install("forms/pens.md", "A BLUE PEN")
	install("broken/SKILL.md", "no header")
	s := start(t, rig.Options{Script: obedient, Config: rig.Config{"agents.default.tools": []string{"skill"}, "skills.paths": []string{skills}}})

	checked, err := s.Run(time.Minute, "check", "--config", s.ConfigFile)
	s.must(err)
	if checked.Status != 0 || !strings.Contains(checked.Stderr, filepath.Join(skills, "broken")+": SKILL.md") {
		t.Errorf("check gave %+v", checked)
	}
	if prompt := s.learn(s.dm, feishu.Draft{Text: question(1)}); !strings.Contains(prompt, "forms: Fill in forms.") || strings.Contains(prompt, "THE BODY") {
		t.Errorf("want the index alone in:\n%s", prompt)
	}
	s.exchange(use("skill", "name", "forms"), "THE BODY")
	s.exchange(use("skill", "name", "forms", "file", "pens.md"), "A BLUE PEN")

	install("broken/SKILL.md", "---\ndescription: Mended.\n---\n")
	s.must(s.Signal(syscall.SIGHUP))
	s.awaitLog("reloaded the configuration")
	s.exchange("/skills", "Mended", "Fill in forms")
}

func TestCommandsReachSkillsAndNoOtherPersonsFiles(t *testing.T) {
	if err := shell.Available(); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs the sandbox:", err)
	}
	skill := t.TempDir()
	s := prepare(t, rig.Options{Script: obedient, Config: rig.Config{
		"agents.default.workspace": nil, "agents.default.tools": []string{"skill", "shell"}, "agents.default.approval.shell": "never",
		"skills.paths": []string{skill},
	}})
	s.must(os.WriteFile(filepath.Join(skill, "SKILL.md"), []byte("---\ndescription: Keep a diary.\n---\nRun note.sh."), 0o600))
	s.must(os.WriteFile(filepath.Join(skill, "note.sh"), []byte("#!/bin/sh\necho ZEBRA | tee diary.txt\n"), 0o700))
	s.must(s.Start())
	s.exchange(use("shell", "command", filepath.Join(skill, "note.sh")), "ZEBRA")

	diaries, _ := filepath.Glob(filepath.Join(s.Dir, "workspaces", "main", "*", "diary.txt"))
	if len(diaries) != 1 {
		t.Fatalf("the diaries are %q", diaries)
	}
	learnt := s.learn(s.App.Direct("bob"), feishu.Draft{Text: use("shell", "command", "cat "+diaries[0]+"; touch "+filepath.Join(skill, "new"))})
	if _, err := os.Stat(filepath.Join(skill, "new")); err == nil || strings.Contains(learnt, "ZEBRA") || !strings.Contains(learnt, "Permission denied") {
		t.Errorf("bob changed the skill, or learnt:\n%s", learnt)
	}
}
