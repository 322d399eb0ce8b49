package files_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/internal/tools"
)

type args map[string]any

// fixture is a workspace with a file beside it that no tool may reach.
type fixture struct {
	*testing.T
	dir, outside string
	documents    tools.DocumentReader
}

func newFixture(t *testing.T, files map[string]string) fixture {
	top := t.TempDir()
	f := fixture{T: t, dir: filepath.Join(top, "workspace"), outside: filepath.Join(top, "outside.txt")}
	f.must(os.WriteFile(f.outside, []byte("PRIVATE"), 0o600))
	for name, content := range files {
		f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o700))
		f.must(os.WriteFile(f.path(name), []byte(content), 0o600))
	}
	return f
}

func (f fixture) path(name string) string { return filepath.Join(f.dir, name) }

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) run(tool tools.Tool, arguments args) tools.Result {
	f.Helper()
	encoded, err := json.Marshal(arguments)
	f.must(err)
	scope := tools.Scope{Workspace: f.dir, Documents: f.documents}
	tool, _ = tools.NewToolbox(tools.ToolboxOptions{Tools: []tools.Tool{tool}}).Find(f.Context(), scope, tool.Spec().Name)
	return tool.Run(f.Context(), tools.Call{Arguments: encoded, Scope: scope})
}

func (f fixture) expectText(tool tools.Tool, arguments args, want string) {
	f.Helper()
	if got := f.run(tool, arguments); got.Failed || got.Text != want {
		f.Errorf("%s %.80v: got %q (failed: %t), want %q", tool.Spec().Name, arguments, got.Text, got.Failed, want)
	}
}

func (f fixture) expectFailure(tool tools.Tool, arguments args, cause string) {
	f.Helper()
	if got := f.run(tool, arguments); !got.Failed || !strings.Contains(got.Text, cause) {
		f.Errorf("%s %.80v: got %q, want a failure with %q", tool.Spec().Name, arguments, got.Text, cause)
	}
}
