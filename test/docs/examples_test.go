package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"

	"gatewayd/internal/config"
)

// foreign holds the first keys of the YAML examples that are for other programs.
var foreign = map[string]string{"display_information": "Slack's manifest", "rule_files": "Prometheus", "route": "Alertmanager"}

func TestYAMLExamplesLoad(t *testing.T) {
	t.Parallel()
	loaded := 0
	for name, p := range readPages(t) {
		for _, block := range all[*ast.FencedCodeBlock](p.root) {
			example := string(block.Lines().Value(p.source))
			if first, _, _ := strings.Cut(example, ":"); string(block.Language(p.source)) != "yaml" || foreign[first] != "" {
				continue
			}
			if string(block.Info.Value(p.source)) == "yaml playground" {
				continue // a part of a config, which the playground's test of the guides loads
			}
			if !strings.Contains("\n"+example, "\nmodels:") { // a page on another topic takes a model for granted
				example += "models: {main: {base_url: 'https://llm.example/v1', name: chat}}\n"
			}
			if _, err := load(t, example); err != nil {
				t.Errorf("%s:\n%s\n%v", name, example, err)
			}
			loaded++
		}
	}
	if loaded == 0 {
		t.Error("found no example")
	}
}

func TestExampleFileLoadsWithEverySettingUncommented(t *testing.T) {
	t.Parallel()
	example, err := fs.ReadFile(repository, "configs/gatewayd.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	commentedOut := regexp.MustCompile(`(?m)^( *)#(\w|  )`)
	cfg, err := load(t, commentedOut.ReplaceAllString(string(example), "$1$2"))
	if err != nil {
		t.Fatal(err)
	}
	if len(cfg.Bots) != 5 || len(cfg.Bots["main"].Chats) != 1 {
		t.Errorf("want a bot on each platform and one chat, got %+v", cfg.Bots)
	}
}

// load gives each variable that the example names a value of the right form.
func load(t *testing.T, example string) (*config.Config, error) {
	t.Helper()
	var environ []string
	for _, reference := range regexp.MustCompile(`\$\{(\w+)\}`).FindAllStringSubmatch(example, -1) {
		environ = append(environ, reference[1]+"=value-of-"+reference[1])
	}
	environ = append(environ,
		"SLACK_BOT_TOKEN=xoxb-1", "SLACK_APP_TOKEN=xapp-1", "TELEGRAM_BOT_TOKEN=1:abc", "WECOM_SECRET=s",
		"DINGTALK_CLIENT_SECRET=s", "DATABASE_URL=postgres://db.example/gatewayd")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "gatewayd.yaml"), []byte(example), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Load(config.Source{Dir: dir, Environ: environ})
}
