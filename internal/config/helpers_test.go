package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

const (
	modelOnly = `models:
  main:
    base_url: https://llm.example/v1
    name: chat
`
	// oneBot ends inside the bot, on line 8, so that a test can append to it.
	oneBot = modelOnly + `bots:
  main:
    app_id: cli_1
    app_secret: hunter2
`
)

// files maps names to contents.
type files map[string]string

func (fs files) write(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for name, text := range fs {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// load loads from a directory that holds just these files, whatever the machine has in /etc.
func (fs files) load(t *testing.T, environ ...string) (*Config, error) {
	t.Helper()
	dir := fs.write(t)
	return load(Source{Dir: dir, Environ: environ}, filepath.Join(dir, "etc", localFile))
}

func (fs files) mustLoad(t *testing.T, environ ...string) *Config {
	t.Helper()
	cfg, err := fs.load(t, environ...)
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func yamlFile(text string) files { return files{localFile: text} }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	ignoreOrigin := cmpopts.IgnoreFields(Config{}, "file", "sources", "network")
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(Config{}), ignoreOrigin); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// wantFaults checks that err has one fault for each pattern, in order. A * stands for any text.
func wantFaults(t *testing.T, err error, patterns ...string) {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || len(e.Faults) != len(patterns) {
		t.Fatalf("want faults like %q, got: %v", patterns, err)
	}
	for i, f := range e.Faults {
		if f.Cause == "" || f.Fix == "" {
			t.Errorf("fault lacks a cause or a fix: %v", f)
		}
		rest := f.String()
		for part := range strings.SplitSeq(patterns[i], "*") {
			_, rest, ok = strings.Cut(rest, part)
			if !ok {
				t.Errorf("want a fault like %q, got: %v", patterns[i], f)
				break
			}
		}
	}
}

// notepad encodes text as Notepad's "Unicode" does.
func notepad(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}
