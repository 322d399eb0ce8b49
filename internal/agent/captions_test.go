package agent

import (
	"testing"

	"gatewayd/internal/transcript"
)

func TestAPictureThatIsReadAgainIsDescribedAgain(t *testing.T) {
	read := transcript.Entry{Result: &transcript.Result{Images: []transcript.Image{{Path: "chart.png"}}}}
	described := transcript.Entry{Caption: &transcript.Caption{Path: "chart.png", Text: "a bar chart"}}
	if _, kept := captionsOf([]transcript.Entry{read, described})["chart.png"]; !kept {
		t.Error("the caption was lost")
	}
	if caption, kept := captionsOf([]transcript.Entry{read, described, read})["chart.png"]; kept {
		t.Errorf("the picture is still taken for %q", caption)
	}
}
