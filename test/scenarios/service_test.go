package scenarios

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

func TestReloadCommandFailsIfTheDaemonRefuses(t *testing.T) {
	runtime, err := os.MkdirTemp("", "run") // the path of a socket must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(runtime) })
	s := start(t, rig.Options{Env: map[string]string{"RUNTIME_DIRECTORY": runtime}})
	reload := func(status int, says string) {
		t.Helper()
		result, err := s.Run(patience, "reload")
		s.must(err)
		if result.Status != status || !strings.Contains(result.Stdout+result.Stderr, says) {
			t.Fatalf("got %+v, want status %d and %q", result, status, says)
		}
	}

	s.must(s.Configure(rig.Config{"agents.default.model": "missing"}))
	reload(1, "agents.default.model")
	s.must(s.Configure(rig.Config{"agents.default.model": "main", "agents.default.system_prompt": "RELOADED"}))
	reload(0, "in force")
	s.ask(1)
	if !strings.Contains(s.promptFor(1), "RELOADED") {
		t.Error("the command returned before the reload")
	}
	s.must(s.Configure(rig.Config{"gateway.workers": 7}))
	reload(0, "need a restart: gateway")
	s.must(s.Stop(patience))
	reload(1, "cannot reach the service")
}

func TestDoctorUnderRootStartsProgramsAsTheOwnerOfTheData(t *testing.T) {
	needs.Root(t)
	const owner = 54321
	dataDir, err := os.MkdirTemp("", "data") // every user can reach it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dataDir) })
	s := prepare(t, rig.Options{Script: passesDoctor, Config: rig.Config{
		"data_dir": dataDir, "agents.default.workspace": nil, "agents.default.mcp": []string{"ids"},
		"mcp_servers.ids.command": []string{"/bin/sh", "-c", "id -u >" + dataDir + "/ids; id -G >>" + dataDir + "/ids; pwd -P >" + dataDir + "/folder"},
	}})
	s.must(os.Chown(dataDir, owner, owner))
	output := s.doctor(1, `ok +store .*can create one`, `ok +model main`)
	if ids := read(t, filepath.Join(dataDir, "ids")); ids != "54321\n54321\n" || !strings.Contains(output, "as the user 54321") {
		t.Errorf("the program ran with the ids %q, and doctor said:\n%s", ids, output)
	}
	if folder := strings.TrimSpace(read(t, filepath.Join(dataDir, "folder"))); folder != s.Dir {
		t.Errorf("relative paths start at %s, want the working directory %s", folder, s.Dir)
	}
}
