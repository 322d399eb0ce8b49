package shell

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

func TestCommandsKeepToTheQuota(t *testing.T) {
	b := newFixture(t)
	disk := workspace.NewDisk(workspace.DiskConfig{WorkspaceQuotaMB: 2}, b.top, prometheus.NewRegistry())
	do := func(command string) tools.Result {
		encoded, err := json.Marshal(arguments{Command: command})
		b.must(err)
		return b.tool().Run(t.Context(), tools.Call{Arguments: encoded, Scope: tools.Scope{Workspace: b.workspace, Disk: disk}})
	}

	got := do("head -c 9000000 /dev/zero > big")
	info, err := os.Stat(b.workspace + "/big")
	b.must(err)
	if info.Size() != 2<<20 || !strings.Contains(got.Text, "its quota of 2 MB") {
		t.Errorf("one large file has %d bytes, and the model is told %q", info.Size(), got.Text)
	}
	got = do("for n in 1 2 3; do head -c 900000 /dev/zero > small$n; done; sleep 600")
	if !got.Failed || !strings.Contains(got.Text, "its quota of 2 MB") {
		t.Errorf("many small files: %+v", got)
	}
	if got := do("rm big small*"); got.Text != "[exit status 0]" {
		t.Errorf("making room: %+v", got)
	}
}
