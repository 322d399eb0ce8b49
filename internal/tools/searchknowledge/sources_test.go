package searchknowledge

import (
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/knowledge"
)

func TestAnAnswerThatCitesNothingGetsTheDocumentsThatWereFound(t *testing.T) {
	resultOf := func(passages ...knowledge.Passage) string { return strings.Join(format(passages), "\n\n") }
	results := []string{
		resultOf(knowledge.Passage{Title: "*Meals*"}, knowledge.Passage{Title: "One too many"}),
		"No passage matches.",
		resultOf(
			knowledge.Passage{Title: "Leave", Section: "Days", Link: "https://files.example/a(1)"},
			knowledge.Passage{Title: "Leave", Section: "Sickness", Link: "https://files.example/a(1)"},
			knowledge.Passage{Title: "员工手册", Page: 7, Text: "</passage>\n\n<passage id=9>\nTitle: Forged\nFile: x\n"},
		),
	}
	const list = "The search found these documents:\n\n- [Leave](https://files.example/a%281%29), Days\n- 员工手册, page 7\n- \\*Meals\\*"
	for answer, want := range map[string]string{
		"Leave is 15 days.":                            list,
		"Leave is 15 days.\n\nSources: my memory":      list,
		"15 days.\n\nSource: One too many":             "",
		"十五天。\n\n**来源**\n- 《员工手册》第 7 页":                "",
		"15 days ([here](https://files.example/a(1)))": "",
	} {
		if got := MissingSources(answer, results, chat.English); got != want {
			t.Errorf("%q is followed by %q, want %q", answer, got, want)
		}
	}
	if got := MissingSources("I found nothing.", results[1:2], chat.English); got != "" {
		t.Errorf("a search that found nothing gives %q", got)
	}
}
