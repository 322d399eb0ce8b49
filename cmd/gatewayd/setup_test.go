package main

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gatewayd/internal/config"
	"gatewayd/internal/platforms/feishu"
	accounts "gatewayd/internal/platforms/feishu/registration/registrationtest"
)

// chdirToFreshMachine moves to an empty folder, and hides the variables that setup reads.
func chdirToFreshMachine(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"FEISHU_APP_ID", "FEISHU_APP_SECRET", "FEISHU_DOMAIN", "OPENAI_API_KEY", "DEEPSEEK_API_KEY"} {
		t.Setenv(name, "")
	}
}

// setupAgainst returns the command line of a setup that needs no terminal.
func setupAgainst(t *testing.T, server *accounts.Server, more ...string) []string {
	return append([]string{
		"setup", "--base-url", serveScript(t, capableModel).URL, "--model", "chat", "--accounts-url", server.URL, "--domain", "feishu",
	}, more...)
}

func writtenConfig(t *testing.T, file string) *config.Config {
	t.Helper()
	cfg, err := config.Load(config.Source{File: file})
	if err != nil {
		t.Fatal(err)
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %v, %v; want mode 0600", info, err)
	}
	return cfg
}

func putFile(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Error(err)
	}
}

func filesHere(t *testing.T) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func TestSetupCreatesAnApp(t *testing.T) {
	chdirToFreshMachine(t)
	const secret = `s3cret: "${HOME}" #\`
	t.Setenv("OPENAI_API_KEY", "model-key")
	server := accounts.Start(t, 600, accounts.Confirm("cli_1", secret, "ou_owner", "lark"))
	status, stdout, stderr := runCommand(t, setupAgainst(t, server, "--admin", "ou_other", "--time-zone", "asia/tokyo")...)
	if status != exitDone || !strings.Contains(stdout, "█") || !strings.Contains(stdout, server.URL+"/page/launcher?") ||
		strings.Contains(stdout, "s3cret") || strings.Contains(stdout, "model-key") {
		t.Fatalf("got status %d:\n%s%s", status, stdout, stderr)
	}
	cfg := writtenConfig(t, "gatewayd.yaml")
	if tools := cfg.Agents["default"].Tools; cfg.TimeZone != "Asia/Tokyo" || !slices.Contains(tools, "schedule") || slices.Contains(tools, "shell") {
		t.Errorf("got the zone %q and the tools %v", cfg.TimeZone, tools)
	}
	bot := cfg.Bots["main"]
	if bot.Feishu.AppID != "cli_1" || bot.Feishu.AppSecret != secret || bot.Feishu.Domain != "lark" ||
		!slices.Equal(bot.Admins, []string{"ou_other", "ou_owner"}) || len(bot.AllowUsers) > 0 ||
		!slices.Equal(cfg.Models["main"].APIKeys, []string{"model-key"}) || len(filesHere(t)) != 1 {
		t.Errorf("got %+v, %+v and the files %v", bot, cfg.Models, filesHere(t))
	}
}

func TestSetupTakesAnExistingApp(t *testing.T) {
	chdirToFreshMachine(t)
	putFile(t, "secret", "app-secret\r\n")
	putFile(t, "old.yaml", "old")
	if err := os.Symlink("old.yaml", "link.yaml"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OPENAI_API_KEY", "of-another-provider")
	t.Setenv("DEEPSEEK_API_KEY", "its-own")
	status, stdout, stderr := runCommand(t, strings.Fields(
		"setup --provider deepseek --model chat --skip-model-check --app-id cli_1 --app-secret-file secret --output link.yaml --force")...)
	if status != exitDone || !strings.Contains(stdout, "Nobody is admitted") {
		t.Fatalf("got status %d:\n%s%s", status, stdout, stderr)
	}
	cfg := writtenConfig(t, "old.yaml")
	if m := cfg.Models["main"]; cfg.Bots["main"].Feishu.AppSecret != "app-secret" || m.APIKeys[0] != "its-own" || !strings.Contains(m.BaseURL, "deepseek") {
		t.Errorf("got %+v and %+v", cfg.Bots, m)
	}
}

func TestSetupFailsBeforeItCreatesAnApp(t *testing.T) {
	chdirToFreshMachine(t)
	putFile(t, "taken.yaml", "mine")
	putFile(t, "bad-key", "bad-key")
	putFile(t, "empty", "\n")
	server := accounts.Start(t, 600, accounts.Refuse("access_denied"))
	for _, c := range []struct {
		flags  string
		status int
		says   string
	}{
		{"--output taken.yaml", exitUsage, "--force"},
		{"--output . --force", exitUsage, "not a regular file"},
		{"--output taken.yaml/below", exitFailed, "--output"},
		{"--base-url=", exitUsage, "give --provider or --base-url"},
		{"--base-url llm.example", exitUsage, "--base-url: "},
		{"--model=", exitUsage, "give --model; the server lists test-model"},
		{"--provider nobody", exitUsage, "--provider must be one of deepseek"},
		{"--provider deepseek", exitUsage, "--api-key-file, or set DEEPSEEK_API_KEY"},
		{"--api-key-file absent", exitUsage, "--api-key-file: open absent"},
		{"--api-key-file empty", exitUsage, "is empty"},
		{"--api-key-file bad-key", exitFailed, "--skip-model-check"},
		{"--app-id cli_1", exitUsage, "--app-secret-file, or set FEISHU_APP_SECRET"},
		{"--app-secret-file bad-key", exitUsage, "needs --app-id"},
		{"--domain larc", exitUsage, "--domain: "},
		{"--domain=", exitUsage, "needs --domain"},
		{"--accounts-url accounts.example", exitUsage, "--accounts-url must"},
	} {
		status, _, stderr := runCommand(t, setupAgainst(t, server, strings.Fields(c.flags)...)...)
		if complaint, _, _ := strings.Cut(stderr, "\n"); status != c.status || !strings.Contains(complaint, c.says) {
			t.Errorf("%s: got status %d and %q; want %d and %q", c.flags, status, complaint, c.status, c.says)
		}
	}
	if kept, _ := os.ReadFile("taken.yaml"); server.Begun() != 0 || string(kept) != "mine" || len(filesHere(t)) != 3 {
		t.Errorf("got %d registrations, the files %v, and %q in the one that was there", server.Begun(), filesHere(t), kept)
	}
}

func TestAPrivateDomainIsNotRegisteredInPublic(t *testing.T) {
	w := wizard{draft: configDraft{platform: feishuSetup(), domain: "https://open.corp.example"}}
	if err := w.checkRegistrationFlags(); err == nil || !strings.Contains(err.Error(), "--accounts-url") {
		t.Errorf("got %v", err)
	}
}

func TestSetupWritesNothingWithoutAnApp(t *testing.T) {
	chdirToFreshMachine(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		answer http.HandlerFunc
		says   string
	}{
		{accounts.Refuse("access_denied"), "declined"},
		{func(http.ResponseWriter, *http.Request) { cancel() }, "cancelled"},
	} {
		var out strings.Builder
		status := run(ctx, setupAgainst(t, accounts.Start(t, 600, c.answer)), &out, &out)
		if status != exitFailed || !strings.Contains(out.String(), c.says) || filesHere(t) != nil {
			t.Errorf("got status %d, the files %v and:\n%s", status, filesHere(t), &out)
		}
	}
}

func TestSetupKeepsBothIfAFileAppearsDuringTheScan(t *testing.T) {
	chdirToFreshMachine(t)
	server := accounts.Start(t, 600, func(w http.ResponseWriter, r *http.Request) {
		putFile(t, "gatewayd.yaml", "mine")
		accounts.Confirm("cli_1", "only-once", "ou_1", "feishu")(w, r)
	})
	status, _, stderr := runCommand(t, setupAgainst(t, server)...)
	kept := regexp.MustCompile(`kept as (\S+)`).FindStringSubmatch(stderr)
	if theirs, _ := os.ReadFile("gatewayd.yaml"); status != exitFailed || kept == nil || string(theirs) != "mine" {
		t.Fatalf("got status %d, %q in the file, and %s", status, theirs, stderr)
	}
	if got := writtenConfig(t, kept[1]).Bots["main"].Feishu.AppSecret; got != "only-once" {
		t.Errorf("got the secret %q", got)
	}
}

func TestAnySecretSurvivesTheFile(t *testing.T) {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"$", "${", "}", "${HOME}", `"`, `\`, "\n", " #", ": ", ",", "\u2028", "\ufeff"}))
	secrets := rapid.SliceOf(piece)
	keys := rapid.StringMatching(`[!-~]{1,40}`)
	for seed := range 100 {
		// The loader trims a value's ends, as it does for any that was pasted.
		secret, key := "<"+strings.Join(secrets.Example(seed), "")+">", keys.Example(seed)
		cfg, err := configDraft{platform: feishuSetup(), api: "openai", baseURL: "http://llm.example", model: "chat", apiKey: key, appSecret: secret}.load()
		if err != nil || cfg.Bots["main"].Feishu.AppSecret != secret || !slices.Equal(cfg.Models["main"].APIKeys, []string{key}) {
			t.Fatalf("the secret %q and the key %q gave %+v, %v", secret, key, cfg, err)
		}
	}
}

func TestEveryProviderMakesAValidConfig(t *testing.T) {
	for _, p := range providers() {
		if _, err := (configDraft{platform: feishuSetup(), api: p.api, baseURL: p.baseURL, model: "chat"}).load(); err != nil && p.name != otherProvider {
			t.Errorf("%s: %v", p.name, err)
		}
	}
}

func TestTheManualListsWhatTheAdapterNeeds(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/feishu.md")
	if err != nil {
		t.Fatal(err)
	}
	var pasted struct{ Scopes struct{ Tenant []string } }
	block := regexp.MustCompile("(?s)```json\n(.*?)```").FindSubmatch(manual)
	if block == nil || json.Unmarshal(block[1], &pasted) != nil || !slices.Equal(pasted.Scopes.Tenant, feishu.Scopes()) {
		t.Errorf("docs/reference/feishu.md gives the scopes\n%q, want\n%q", pasted.Scopes.Tenant, feishu.Scopes())
	}
	for _, name := range append(feishu.Events(), feishu.Callbacks()...) {
		if !strings.Contains(string(manual), "`"+name+"`") {
			t.Errorf("docs/reference/feishu.md does not say to subscribe to %s", name)
		}
	}
}
