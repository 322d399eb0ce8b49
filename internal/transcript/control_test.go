package transcript

import "testing"

func TestControlWordsAreRemovedUnlessMentioned(t *testing.T) {
	for text, want := range map[string]string{
		"NO_REPLY": "", " `no_reply`. ": "", "[SILENT]": "", `NO\_REPLY`: "", "HEARTBEAT_OK。": "",
		"NO_REPLY\n\nThe build failed.": "The build failed.",
		"All is well. NO_REPLY":         "All is well.",
		"一切正常。NO_REPLY":                 "一切正常。",
		"Done\n\n**NO_REPLY**":          "Done",
	} {
		if got := WithoutControlWords(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"No reply.", "Silent.", "Answer NO_REPLY", "NO_REPLY means silence.", "Use Status.NO_REPLY", "```\nNO_REPLY\n```"} {
		if got := WithoutControlWords(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAControlWordNeverShowsWhileItIsWritten(t *testing.T) {
	for _, word := range controlWords {
		for end := 2; end <= len(word); end++ {
			if got := WithoutControlWordsSoFar("Done.\n" + word[:end]); got != "Done." {
				t.Errorf("%q showed %q", word[:end], got)
			}
		}
	}
}
