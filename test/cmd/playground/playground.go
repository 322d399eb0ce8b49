package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

const stopTimeout = 30 * time.Second

type playground struct {
	daemon      rig.Target
	settings    string // the file of the reader's own settings, which need not exist
	getenv      func(string) string
	in          io.Reader
	out         io.Writer
	interactive bool // a person is typing
}

// run chats until the input ends or ctx does, and then stops the daemon.
func (p playground) run(ctx context.Context) error {
	token := rand.Text()
	options := rig.Options{Script: standIn, Streaming: true, Forget: true, Config: rig.Config{
		"http.token":            token,
		"bots.main.allow_users": []string{feishu.OpenID(user)},
		"bots.main.admins":      []string{feishu.OpenID(user)},
		"gateway.drain_timeout": "1s",
		"agents.default.tools": []string{
			"read_file", "write_file", "edit_file", "list_files", "search_files", "send_file", "memory", "search_history", "schedule", "ask_user",
		},
	}}
	dir, err := os.MkdirTemp("", "gatewayd-playground-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	documents, err := addHandbook(options.Config, dir)
	if err != nil {
		return err
	}
	modelLabel, err := p.chooseModel(&options)
	if err != nil {
		return err
	}
	options.LogFile, err = newLogFile()
	if err != nil {
		return err
	}
	r, err := rig.New(p.daemon, options)
	if err != nil {
		return err
	}
	defer r.Close()
	company := newTenant(r)
	d, err := newDaemon(r, p.settings)
	if err != nil {
		return err
	}
	if err := d.start(ctx); err != nil {
		return err
	}
	fmt.Fprintf(p.out, `gatewayd playground: the real daemon and Feishu adapter, against a local Feishu emulator
  console    %s/#token=%s
  address    %s (with /readyz, /metrics and /hooks)
  model      %s
  settings   %s (yours, if you write it; /reload applies it)
  workspace  %s (temporary)
  knowledge  %s (a sample handbook; temporary)
  log        %s

`, r.HTTPURL, token, r.HTTPURL, modelLabel, p.settings, r.Workspace(), documents, options.LogFile)
	if p.interactive {
		fmt.Fprintln(p.out, `Type a message, such as "How many days of annual leave do I get?" or "出差住宿标准是多少？"`)
		fmt.Fprintln(p.out, commandHelp)
	}
	s := session{daemon: d, tenant: company, speaker: user, screen: newScreen(p.out, p.interactive)}
	if err := s.run(ctx, p.in); err != nil {
		return fmt.Errorf("%w; the daemon's log ends:\n%s", err, r.LogTail())
	}
	return r.Stop(stopTimeout)
}

// chooseModel points options at the user's model, if they named one, and describes the choice.
func (p playground) chooseModel(options *rig.Options) (label string, err error) {
	get := func(name string) string { return strings.TrimSpace(p.getenv(name)) }
	baseURL, name, key := get("OPENAI_BASE_URL"), get("OPENAI_MODEL"), get("OPENAI_API_KEY")
	switch {
	case baseURL == "":
		return "a scripted stand-in that echoes, or searches for a question; set OPENAI_BASE_URL, OPENAI_MODEL and OPENAI_API_KEY for a real one", nil
	case name == "":
		return "", errors.New("OPENAI_BASE_URL is set but OPENAI_MODEL is not: set it to the model's name")
	}
	// The file only names the variables, so that the key is never written to disk.
	options.Env = map[string]string{"OPENAI_BASE_URL": baseURL, "OPENAI_MODEL": name, "OPENAI_API_KEY": key}
	options.Config["models.main"] = nil
	options.Config["models.main.base_url"] = "${OPENAI_BASE_URL}"
	options.Config["models.main.name"] = "${OPENAI_MODEL}"
	if key != "" {
		options.Config["models.main.api_keys"] = []string{"${OPENAI_API_KEY}"}
	}
	return name + ", at OPENAI_BASE_URL", nil
}

// newLogFile makes a file that outlives the playground.
func newLogFile() (string, error) {
	file, err := os.CreateTemp("", "gatewayd-playground-*.log")
	if err != nil {
		return "", err
	}
	return file.Name(), file.Close()
}
