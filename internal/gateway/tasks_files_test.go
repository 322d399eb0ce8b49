package gateway_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/files"
	"gatewayd/internal/workspace"
)

func (w *world) startWithFileTasks() {
	w.tools = append(w.tools, files.Read(), files.Write(), files.List())
	w.startWithTasks()
}

func writeFile(name, content string) string {
	return fmt.Sprintf(`write_file {"path":%q,"content":%q}`, name, content)
}

// returnedFiles returns the paths of the files that tasks have handed to a chat's conversation.
func (w *world) returnedFiles(in chat.ChatID) []string {
	paths, err := filepath.Glob(filepath.Join(workspace.PrivatePath(w.dir, w.conversationIn(in).Key), "tasks", "*", "*"))
	w.must(err)
	return paths
}

func TestATaskGetsOnlyTheFilesNamedAndReturnsOnlyItsOwn(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithFileTasks()
		for _, name := range []string{"listed.txt", "第 1 季度.txt", "other.txt"} {
			w.say(writeFile(name, "old"))
		}
		w.platform.unread()
		w.say(delegateGoals(false, tools.Goal{Goal: "list_files {}", Context: "请看第 1 季度.txt。", Files: []string{"./listed.txt"}}))
		w.expectAllSent(map[string]int{"listed.txt": 1, "第 1 季度.txt": 1, "other.txt": 0, "Its files": 0})

		w.say(inForeground(writeFile("listed.txt", "changed"), writeFile("listed.txt", "also changed")))
		w.expectAllSent(map[string]int{"Its files": 2})
		var contents []string
		for _, path := range w.returnedFiles("alice") {
			content, err := os.ReadFile(path)
			w.must(err)
			contents = append(contents, string(content))
		}
		slices.Sort(contents)
		if !slices.Equal(contents, []string{"also changed", "changed"}) {
			t.Errorf("the files that came back hold %q", contents)
		}
		w.say(`read_file {"path":"listed.txt"}`)
		w.expectSent("old…")
	})
}

func TestBackgroundTakesTheAttachmentsOfItsMessage(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithFileTasks()
		w.post(chat.Message{Text: "/background read it", Attachments: w.addFiles("notes.txt")})
		if prompt := render(w.model.taskRequests()[0].Messages); !strings.Contains(prompt, "NOTES.TXT") {
			t.Errorf("the task saw\n%s", prompt)
		}
	})
}

func TestALongResultIsCutAndSavedWhole(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.startWithTasks()
		long := strings.Repeat("many words ", 2000) + "END"
		w.say(inBackground(long, "short"))
		w.expectAllSent(map[string]int{"END": 0, "The whole result is in the file": 1, "did short": 1})
		content, err := os.ReadFile(w.returnedFiles("alice")[0])
		if err != nil || string(content) != "did "+long {
			t.Errorf("the file holds %d bytes (%v)", len(content), err)
		}
	})
}

func TestTasksLeaveMemoryToPeople(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.memory = memlimit.New(smallLimit)
		w.settings.Workers = 64
		w.startWithTasks()
		w.say(inBackground("1m a", "1m b", "1m c", "1m d", "1m e", "1m f"))
		w.expectTurns(2, 0)
		w.everyoneSays(2, "1s hello")
		w.expectTurns(4, 0)
		w.expectAllAnswered(4)
	})
}
