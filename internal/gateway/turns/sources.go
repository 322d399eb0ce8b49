package turns

import (
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/tools/searchknowledge"
	"gatewayd/internal/transcript"
)

// withSources returns an answer followed by the documents that the turn's searches found, if it cites none of them.
func (t *turn) withSources(answer string) string {
	var results []string
	for _, round := range transcript.OpenTurn(t.entries).Rounds() {
		for _, step := range round.Steps {
			if step.Name == searchknowledge.Name && step.Result != nil {
				results = append(results, t.WholeText(t.runner.commits, step.ResultID, step.Result))
			}
		}
	}
	sources := searchknowledge.MissingSources(answer, results, t.Language())
	if answer == "" || sources == "" {
		return answer
	}
	return i18n.Paragraphs(markdown.CloseFence(answer), sources)
}
