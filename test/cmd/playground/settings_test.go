package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestFaultySettingsAreNamedAndChangeNothing(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	r := startReader(t)
	for settings, fault := range map[string]string{
		"agents: {default: {system_promt: Hi}}": "playground.yaml: agents.default.system_promt: unknown key",
		"http: {listen: 127.0.0.1:1}":           "remove http.listen",
		"agents: [":                             "playground.yaml: yaml: line 1",
	} {
		r.writeSettings(settings)
		r.chat("you> /reload\nNot done: …" + fault + "…")
	}
	r.chat(`you> /crash
The daemon was killed, and has started again.
you> /press Approve
Not done: there is no button "Approve" for you
you> /as carol
Not done: use /as bob or /as you
you> /group Hello
bot in group> echo: [you] Hello`)
}

func TestSettingsAreMergedByKey(t *testing.T) {
	const config = "a:\n    keep: 1\n    list: [x, y]\n"
	for settings, want := range map[string]string{
		"":                               config,
		"# nothing yet\n":                config,
		"a:\n":                           config,
		"\ufeffa:\r\n  list: [z]\r\n":    "a:\n    keep: 1\n    list: [z]\n",
		"a:\n  id: 0123\nb: ${SECRET}\n": config + "    id: 0123\nb: ${SECRET}\n",
	} {
		file := filepath.Join(t.TempDir(), "playground.yaml")
		if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := withSettings([]byte(config), file); err != nil || string(got) != want {
			t.Errorf("%q: got %q (error: %v), want %q", settings, got, err, want)
		}
	}
}
