package gateway_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools/files"
	"gatewayd/internal/transcript"
)

func TestWhoeverMeetsTheQuotaIsTold(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.settings.Disk.WorkspaceQuotaMB = 1
		w.platform.files = map[string]string{"video": strings.Repeat("\x00", 600<<10)}
		w.tools = append(w.tools, files.Write())
		w.answerWith("seen")
		w.start()
		attach := func(sender chat.UserID, message chat.MessageID) {
			w.post(chat.Message{Sender: chat.Person{ID: sender}, Text: "look", Attachments: []chat.Attachment{{Kind: chat.Video, Message: message, Key: "video"}}})
			w.pass(5 * time.Second)
		}
		attach("alice", "first")
		w.expectSent("seen")
		attach("alice", "second")
		w.expectSent("may take 1 MB at most…", "seen")
		if prompt := render(w.model.requests[1].Messages); !strings.Contains(prompt, "not saved, because the workspace would hold more") {
			t.Errorf("the model was told %s", prompt)
		}
		attach("bob", "third")
		w.expectSent("seen")

		w.model.script = func(_ context.Context, req llm.Request) (transcript.Assistant, error) {
			if last := req.Messages[len(req.Messages)-1]; last.Role == transcript.RoleTool {
				return transcript.Assistant{Text: last.Text}, nil
			}
			call := transcript.Call{ID: "call", Name: "write_file", Arguments: `{"path": "a", "content": "` + strings.Repeat("a", 500<<10) + `"}`}
			return transcript.Assistant{Calls: []transcript.Call{call}}, nil
		}
		w.model.window = 1 << 20
		w.say("write")
		w.expectSent("its quota of 1 MB…")
		if refusals := w.metric("gatewayd_disk_refusals_total", "quota"); refusals != 2 {
			t.Errorf("counted %v refusals", refusals)
		}
	})
}
