package docs

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"
)

// Providers withdraw models, so the fewer places name one, the fewer go stale.
func TestOnlyTheModelsPageAndTheSamplesNameAModel(t *testing.T) {
	const home = "docs/reference/models.md"
	hostedModel := regexp.MustCompile(`\b(deepseek-[cfrv]|kimi-k|gpt-\d|gemini-|claude-|glm-\d)[\w.-]*`)
	pages := readPages(t)
	for name, page := range pages {
		if found := hostedModel.Find(page.source); found != nil && name != home && name != "CHANGELOG.md" {
			t.Errorf("%s names the model %s; refer to %s", name, found, home)
		}
	}
	for _, name := range []string{"configs/gatewayd.example.yaml", "deploy/kubernetes/gatewayd.yaml", "deploy/systemd/gatewayd.yaml"} {
		sample, err := fs.ReadFile(repository, name)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range hostedModel.FindAllString(string(sample), -1) {
			if !strings.Contains(string(pages[home].source), "name: "+found+"\n") {
				t.Errorf("%s names the model %s, which %s does not", name, found, home)
			}
		}
	}
}
