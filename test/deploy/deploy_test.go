//go:build linux

// Package deploy judges the packages, the systemd unit, the image and the manifests, with the tools that will read them.
package deploy

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/needs"
	"gatewayd/test/rig"
)

const (
	source   = "../.."
	patience = 2 * time.Minute
)

var gatewayd rig.Target

func TestMain(m *testing.M) { os.Exit(rig.RunTests(m, &gatewayd)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run runs a program that must succeed, and returns its output.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(needs.Program(t, program), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(text)
}

// script writes an executable that runs these shell commands, and returns its path.
func script(t *testing.T, commands string) string {
	path := filepath.Join(t.TempDir(), "script")
	// A child writes it, because a file that this process has open for writing leaks into its parallel forks and cannot be run.
	run(t, "sh", "-c", `printf '#!/bin/sh\n%s\n' "$1" >"$2" && chmod 700 "$2"`, "sh", commands, path)
	return path
}

func newRig(t *testing.T, target rig.Target, options rig.Options) *rig.Rig {
	t.Helper()
	if options.Script == nil {
		options.Script = func(*model.Request) model.Reply { return model.Reply{Text: "ANSWER"} }
	}
	r, err := rig.New(target, options)
	must(t, err)
	t.Cleanup(r.Close)
	return r
}

// serves starts the gateway, and expects an answer in a chat and the console's page.
func serves(t *testing.T, r *rig.Rig) {
	t.Helper()
	must(t, r.Start())
	answers(t, r)
}

func answers(t *testing.T, r *rig.Rig) {
	t.Helper()
	chat := r.App.Direct("alice")
	chat.Say("hello")
	if !chat.Wait(patience, func(messages []feishu.Message) bool {
		return slices.ContainsFunc(messages, func(m feishu.Message) bool { return m.Text == "ANSWER" })
	}) {
		t.Fatalf("the chat shows %+v, and the log ends:\n%s", chat.Messages(), r.LogTail())
	}
	page, err := r.Get("/")
	must(t, err)
	if page.Status != http.StatusOK || !strings.Contains(page.Body, "<html") {
		t.Errorf("GET / answered %d: %.200s", page.Status, page.Body)
	}
}

// fillIn makes a shipped configuration that of r, by the edits that an operator would make.
func fillIn(t *testing.T, r *rig.Rig, config, secrets string) {
	t.Helper()
	indent := config[strings.LastIndex(config[:strings.Index(config, "app_id:")], "\n"):strings.Index(config, "app_id:")]
	config = strings.NewReplacer(
		"https://api.deepseek.com/v1", r.Model.URL, "allow_users: []", `allow_users: ["*"]`,
		"app_id:", "domain: "+r.Feishu.URL+indent+"app_id: "+r.App.ID,
	).Replace(config)
	must(t, os.WriteFile(r.ConfigFile, []byte(config), 0o600))
	must(t, os.MkdirAll(filepath.Dir(secrets+"name"), 0o700))
	must(t, os.WriteFile(secrets+"model-key", []byte("key-1\n"), 0o600))
	must(t, os.WriteFile(secrets+"app-secret", []byte(r.App.Secret+"\n"), 0o600))
	r.Env["GATEWAYD_DATA_DIR"], r.Env["GATEWAYD_HTTP_LISTEN"] = r.Dir, r.HTTPAddr
}
