package commands

import "testing"

func TestNearestName(t *testing.T) {
	for word, want := range map[string]string{
		"sotp":     "stop",     // two letters swapped
		"hlep":     "help",     // the same
		"statu":    "status",   // one missing
		"comp":     "compress", // only its start
		"comperes": "compress", // two mistakes in a long name
		"stxx":     "",         // two in a short one
		"com":      "",         // too short a start
		"天气":       "",
	} {
		if got := nearestName(word); got != want {
			t.Errorf("/%s gave %q, want %q", word, got, want)
		}
	}
}
