package gateway_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/files"
	"gatewayd/internal/transcript"
)

func writesCall(name, arguments string) script {
	return func(context.Context, llm.Request) (transcript.Assistant, error) {
		return transcript.Assistant{Calls: []transcript.Call{{ID: "call", Name: name, Arguments: arguments}}}, nil
	}
}

func TestTheApproverAndTheAuditLogSeeACallAsItRuns(t *testing.T) {
	inWorld(t, func(t *testing.T, w *world) {
		w.bot.Admins = []string{"alice"}
		deploy := w.addTool("deploy", tools.Traits{}, 0)
		deploy.spec.Approval = true
		deploy.spec.Schema = []byte(`{"type":"object","properties":{"replicas":{"type":"integer"}}}`)
		w.model.script = inOrder(writesCall("functions.Deploy", `{'replicas': '5',}`), acknowledge)
		w.start()
		w.say("go ahead")
		w.expectSent(`"replicas": 5…`)
		w.say("/approve")
		if audit := w.dump()["audit"]; deploy.started() != 1 || strings.Count(audit, `{"replicas":5}`) != 3 {
			t.Errorf("the tool ran %d times, and the audit log holds\n%s", deploy.started(), audit)
		}
	})
}

func TestFileCallsAreRepairedOrExplained(t *testing.T) {
	const report = "收入为120万元"
	for name, tt := range map[string]struct{ tool, arguments, result, content string }{
		"spaces in a name": {"read_file", `{"file_path":"报告/第 3 季度(终).txt"}`, report, report},
		"spaces in an edit": {
			"edit_file", `{"path":"报告/第 3 季度（终）.txt","old_text":"为 120 万","new_text":"为 150 万"}`, "Replaced 1", "收入为150万元",
		},
		"a write beside it": {"write_file", `{"path":"报 告/第 3 季度（终）.txt","content":"x"}`, "报告/第 3 季度（终）.txt", report},
		"another name":      {"read_file", `{"path":"报告/第4季度.txt"}`, `nearest names are "报告/第3季度（终）.txt"`, report},
		"cut off":           {"write_file", `{"path":"报告/第3季度（终）.txt","content":"x"`, "were cut off", report},
		"two calls in one":  {"read_file", `{"path":"a"}{"path":"b"}`, "one call for each", report},
		"unknown argument":  {"read_file", `{"path":"a","sheet":2}`, "encoding, limit, offset, page, path (required)", report},
		"unknown tool":      {"reed_file", `{}`, "nearest names are: read_file,", report},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(t *testing.T, w *world) {
				w.tools = append(w.tools, files.Read(), files.Write(), files.Edit())
				w.model.script = inOrder(
					writesCall("write_file", `{"path":"报告/第3季度（终）.txt","content":"`+report+`"}`), writesCall(tt.tool, tt.arguments), acknowledge)
				w.start()
				w.say("go ahead")
				if prompt := w.model.prompt(); !strings.Contains(prompt, tt.result) {
					t.Errorf("the model was told:\n%s", prompt)
				}
				w.must(filepath.WalkDir(w.dir, func(path string, entry os.DirEntry, err error) error {
					if err != nil || entry.Name() != "第3季度（终）.txt" {
						return err
					}
					content, err := os.ReadFile(path)
					if string(content) != tt.content {
						t.Errorf("the file holds %q", content)
					}
					return err
				}))
			})
		})
	}
}
