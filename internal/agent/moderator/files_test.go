package moderator

import (
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"
)

func TestAWordIsFoundAcrossTwoPiecesOfAFile(t *testing.T) {
	m, err := New(Options{Config: Config{BlockWords: []string{"Project Falcon", "ass"}}, Log: zap.NewNop(), Metrics: NewMetrics(prometheus.NewRegistry())})
	if err != nil {
		t.Fatal(err)
	}
	for padding := range len("class\n") {
		almostAPiece := strings.Repeat("class\n", (pieceBytes-1)/len("class\n")) + strings.Repeat(" ", padding)
		if record := m.File(t.Context(), strings.Lines(almostAPiece+"Project\nFalcon")); !record.Blocks() || record.Match != "Project Falcon" {
			t.Errorf("with %d spaces, the word gave %+v", padding, record)
		}
		if record := m.File(t.Context(), strings.Lines(almostAPiece+"Project\nHeron")); record != nil {
			t.Errorf("with %d spaces, a harmless file gave %+v", padding, record)
		}
	}
}
