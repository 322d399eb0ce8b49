package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// recordedRun is a line of transcript that makes one call several times.
func recordedRun(id string, calls int) string {
	const exchange = `,{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"t","arguments":"{}"}}]},` +
		`{"role":"tool","tool_call_id":"c","content":"same"}`
	return `{"id":` + id + `,"messages":[{"role":"user","content":"go"}` + strings.Repeat(exchange, calls) + "]}\n"
}

func executeReplay(stdin string, args ...string) (stdout, stderr string, err error) {
	var out, complaints strings.Builder
	cmd := newReplayCommand()
	cmd.SetArgs(args)
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	cmd.SetErr(&complaints)
	err = cmd.Execute()
	return out.String(), complaints.String(), err
}

func TestReplayPrintsALinePerRun(t *testing.T) {
	input := recordedRun(`"loop"`, 6) + recordedRun(`7`, 2)
	for flag, want := range map[string]string{
		"--json": `{"id":"loop","stopped_at":5,"detector":"same_result"}
{"id":7,"stopped_at":null,"detector":null}
`,
		"--json=false": `"loop": stopped at call 5 by same_result (calls: 6, warnings: 2)
"7": not stopped (calls: 2, warnings: 0)
1 of 2 runs stopped
`,
	} {
		if got, _, err := executeReplay(input, flag, "-"); err != nil || got != want {
			t.Errorf("%s: got %v and\n%s\nwant\n%s", flag, err, got, want)
		}
	}
}

func TestReplayFailsOnBadInputAfterRunningTheRest(t *testing.T) {
	dir := t.TempDir()
	missing, file := filepath.Join(dir, "missing.jsonl"), filepath.Join(dir, "runs.jsonl")
	if err := os.WriteFile(file, []byte(recordedRun(`1`, 1)+"oops\n"+recordedRun(`2`, 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	stdout, stderr, err := executeReplay("", "--json", missing, file)
	if err == nil || strings.Count(stdout, "\n") != 2 {
		t.Errorf("got %v and\n%s\nwant an error and two runs", err, stdout)
	}
	if !strings.Contains(stderr, missing) || !strings.Contains(stderr, file+":2: not valid JSON") {
		t.Errorf("the faults are not named:\n%s", stderr)
	}
}

func TestReplayExplainsAStopUnderGivenTraits(t *testing.T) {
	traits := filepath.Join(t.TempDir(), "traits.json")
	if err := os.WriteFile(traits, []byte(`{"t": []}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for flag, wants := range map[string][]string{
		"--json":       {`"stopped_at":6`, `{"number":4,"tool":"t","arguments":"{}","result":"same","score":0.31,"verdict":"block","detector":"same_write"}`},
		"--json=false": {"stopped at call 6 by blocked", "warn same_write", "t {} -> same", "The turn is stopped."},
	} {
		got, _, err := executeReplay(recordedRun(`1`, 9), flag, "--explain", "--traits", traits, "-")
		for _, want := range wants {
			if err != nil || !strings.Contains(got, want) {
				t.Errorf("%s: got %v and\n%s\nwant %s in it", flag, err, got, want)
			}
		}
	}
}
