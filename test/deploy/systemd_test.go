//go:build linux

package deploy

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

func unitSettings(t *testing.T, key string) (values []string) {
	for line := range strings.Lines(read(t, source, "deploy/systemd/gatewayd.service")) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), key+"="); ok {
			values = append(values, value)
		}
	}
	return values
}

func TestUnitIsValidAndHardened(t *testing.T) {
	t.Parallel()
	unit := install(t) + "/lib/systemd/system/gatewayd.service"
	if complaints := run(t, "systemd-analyze", "verify", "--recursive-errors=no", unit); complaints != "" {
		t.Error(complaints)
	}
	report := run(t, "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
	t.Log("figure:", report[strings.LastIndex(report, "Overall"):])
}

// systemCalls expands groups such as @system-service.
func systemCalls(t *testing.T, names ...string) (calls []string) {
	for _, name := range names {
		if !strings.HasPrefix(name, "@") {
			calls = append(calls, name)
			continue
		}
		for _, member := range regexp.MustCompile(`(?m)^ +([@\w-]+)$`).FindAllStringSubmatch(run(t, "systemd-analyze", "syscall-filter", name), -1) {
			calls = append(calls, systemCalls(t, member[1])...)
		}
	}
	return calls
}

func allowedCalls(t *testing.T) map[string]bool {
	allowed := map[string]bool{}
	for _, filter := range unitSettings(t, "SystemCallFilter") {
		names, denies := strings.CutPrefix(filter, "~")
		for _, call := range systemCalls(t, strings.Fields(names)...) {
			allowed[call] = !denies
		}
	}
	return allowed
}

// This needs no running systemd: it traces a daemon at work and holds what it did against the unit.
func TestUnitAllowsWhatTheShellAndStdioServersDo(t *testing.T) {
	t.Parallel()
	allowed, families := allowedCalls(t), strings.Fields(unitSettings(t, "RestrictAddressFamilies")[0])
	needs.Program(t, "make")
	trace := filepath.Join(t.TempDir(), "trace")
	traced := script(t, fmt.Sprintf(`exec %q --follow-forks --successful-only --output %q %q "$@"`, needs.Program(t, "strace"), trace, gatewayd.Path))
	r := newRig(t, rig.Target{Path: traced}, rig.Options{
		Config: rig.Config{
			"mcp_servers.all.command": []string{needs.Program(t, "mcp-server-everything"), "stdio"}, "mcp_servers.all.approval": "never",
			"agents.default.mcp": []string{"all"}, "agents.default.tools": []string{"shell"},
			"agents.default.approval.shell": "never", "agents.default.workspace": nil,
		},
		Script: func(r *model.Request) model.Reply {
			echo := slices.IndexFunc(r.Tools, func(name string) bool { return strings.HasSuffix(name, "echo") })
			switch results := r.Text("tool"); {
			case results == "":
				return model.Call("shell", map[string]any{"command": `printf 'file:; echo $$((6*7)) >file' >Makefile && make -s && chown --reference . file && cat file`})
			case strings.Contains(results, "Echo: 42"):
				return model.Reply{Text: "ANSWER"}
			case strings.Contains(results, "42") && echo >= 0:
				return model.Call(r.Tools[echo], map[string]any{"message": "42"})
			default:
				return model.Reply{Text: fmt.Sprint(results, r.Tools)}
			}
		},
	})
	must(t, r.Start())
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if connected, _ := r.Metric("gatewayd_mcp_connected"); connected == 1 { // otherwise the chat will show what is missing
			break
		}
	}
	answers(t, r)

	seen := map[string]bool{}
	for _, match := range regexp.MustCompile(`(?m)^\d+ +(\w+)\((AF_\w+)?.*$`).FindAllStringSubmatch(read(t, trace), -1) {
		line, call, family := match[0], match[1], match[2]
		if refused := !allowed[call] || (family != "" && !slices.Contains(families, family)); (refused && !seen[call+family]) || strings.Contains(line, "CLONE_NEW") {
			t.Errorf("the unit would refuse %.200s", line)
		}
		seen[call+family] = true
	}
	if !seen["landlock_restrict_self"] {
		t.Error("the trace does not show the sandbox")
	}
}
