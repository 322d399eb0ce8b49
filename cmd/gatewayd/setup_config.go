package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gatewayd/internal/config"
)

// A configDraft holds the settings that setup has gathered so far.
type configDraft struct {
	platform                    setupPlatform
	api, baseURL, model, apiKey string
	appID, appSecret, domain    string
	admins                      []string
	toolScopes                  map[string][]string // the user scopes of each chosen Feishu tool
	timeZone                    string
}

const draftLayout = `# This file holds secrets. After a change, run: gatewayd check

data_dir: ./data
time_zone: %s # such as Asia/Shanghai; empty is the system's

models:
  main:
    api: %s
    base_url: %s
    name: %s
    api_keys: %s
    context_window: 128000 # in tokens; set it to your model's

agents:
  default:
    model: main
    # docs/reference/tools.md and docs/reference/feishu-tools.md have the tools that reach beyond a conversation's own files and chat.
    tools: [read_file, write_file, edit_file, list_files, search_files, send_file, memory, search_history, schedule, ask_user%s]

bots:
  main:
    platform: %s
    agent: default
    %s: %s
    %s: %s
    domain: %s
    admins: %s
    allow_users: [] # who else may talk to the bot: ids such as %s, or "*" for everyone
    feedback: true # thumbs under each answer; the console shows the ratings
`

func (d configDraft) yaml() []byte {
	return fmt.Appendf(nil, draftLayout, yamlLiteral(d.timeZone),
		d.api, yamlLiteral(d.baseURL), yamlLiteral(d.model), yamlList(d.apiKey), d.moreTools(),
		d.platform.name, d.platform.idKey, yamlLiteral(d.appID), d.platform.secretKey, yamlLiteral(d.appSecret),
		yamlLiteral(cmp.Or(d.domain, d.platform.name)), yamlList(d.admins...), d.platform.exampleID)
}

// yamlLiteral writes text so that neither YAML nor the expansion of ${…} changes it.
// YAML accepts every escape that Go writes.
func yamlLiteral(text string) string { return strconv.Quote(strings.ReplaceAll(text, "${", "$${")) }

func yamlList(texts ...string) string {
	var items []string
	for _, text := range texts {
		if text != "" {
			items = append(items, yamlLiteral(text))
		}
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// A modelSettingError is a fault in the draft that choosing the model again can fix.
type modelSettingError struct{ error }

func (e modelSettingError) Unwrap() error { return e.error }

// load reads the draft as the daemon will, with a stand-in for an app that is yet to be created.
// A fault is a usage error that names the flag.
func (d configDraft) load() (*config.Config, error) {
	d.appID, d.appSecret = cmp.Or(d.appID, "cli_pending"), cmp.Or(d.appSecret, "pending")
	dir, err := os.MkdirTemp("", "gatewayd-setup-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "gatewayd.yaml")
	if err := os.WriteFile(file, d.yaml(), 0o600); err != nil {
		return nil, err
	}
	cfg, err := config.Load(config.Source{File: file, Dir: dir})
	if invalid, ok := errors.AsType[*config.Error](err); ok {
		return nil, d.flagError(invalid.Faults[0])
	}
	return cfg, err
}

// flagError rewords a fault in the draft as a usage error that names the flag behind it.
func (d configDraft) flagError(fault config.Fault) error {
	flags := map[string]string{
		"models.main.base_url": "--base-url", "models.main.name": "--model", "models.main.api_keys": "the API key",
		"bots.main." + d.platform.idKey: "--app-id", "bots.main." + d.platform.secretKey: "the app secret",
		"bots.main.domain": "--domain", "bots.main.admins": "--admin",
	}
	err := fmt.Errorf("%s: %s; %s", cmp.Or(flags[fault.Key], fault.Key), fault.Cause, fault.Fix)
	if strings.HasPrefix(fault.Key, "models.") {
		return modelSettingError{usageError{err}}
	}
	return usageError{err}
}
