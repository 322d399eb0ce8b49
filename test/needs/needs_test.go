package needs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/test/needs"
)

// verdict records how a test would have ended.
type verdict struct {
	testing.TB
	ended string
}

func (v *verdict) Fatalf(format string, args ...any) {
	v.ended = "fail: " + fmt.Sprintf(format, args...)
}
func (v *verdict) Skipf(format string, args ...any) {
	v.ended = "skip: " + fmt.Sprintf(format, args...)
}

func TestProgramOnPathIsFound(t *testing.T) {
	want := filepath.Join(t.TempDir(), "present")
	if err := os.WriteFile(want, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", filepath.Dir(want))
	v := &verdict{TB: t}
	if got := needs.Program(v, "present"); got != want || v.ended != "" {
		t.Errorf("got %q and the verdict %q, want %q and none", got, v.ended, want)
	}
}

func TestMissingProgramSkipsExceptInCI(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for ci, want := range map[string]string{"": "skip: ", "true": "fail: "} {
		t.Setenv("CI", ci)
		v := &verdict{TB: t}
		needs.Program(v, "absent")
		if !strings.HasPrefix(v.ended, want+"needs the program absent") {
			t.Errorf("CI=%q: the verdict is %q, want %q and the program's name", ci, v.ended, want)
		}
	}
}

func TestNodePackageIsLookedForFromTheModulesRoot(t *testing.T) {
	root := t.TempDir()
	installed := filepath.Join(root, "test", "node_modules", "present")
	if err := os.MkdirAll(installed, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"go.mod", "node"} {
		if err := os.WriteFile(filepath.Join(root, name), nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(installed)
	t.Setenv("PATH", root)
	t.Setenv("CI", "true")
	for name, want := range map[string]string{"present": "", "absent": "fail: needs the npm package absent, which .ci/run should install"} {
		v := &verdict{TB: t}
		needs.NodePackage(v, name)
		if v.ended != want {
			t.Errorf("%s: the verdict is %q, want %q", name, v.ended, want)
		}
	}
}
