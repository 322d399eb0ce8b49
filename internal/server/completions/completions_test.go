package completions

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAStreamNeverTakesTextBack(t *testing.T) {
	for _, c := range []struct{ sent, text, want string }{
		{"", "你好", "你好"},
		{"one", "one two", " two"},
		{"one two", "one", ""},
		{"你好", "你们", "\n\n你们"},
		{"look\n\nfirst try", "look\n\nfirst again", "\n\nfirst again"},
	} {
		if got := continuation(c.sent, c.text); got != c.want {
			t.Errorf("after %q, %q gave %q, want %q", c.sent, c.text, got, c.want)
		}
	}
}

func TestWhatAnAgentCannotDoIsRefusedByName(t *testing.T) {
	const hi = `"messages":[{"role":"user","content":"hi"}]`
	for fields, want := range map[string]string{
		hi + `,"tools":[{}],"tool_choice":"auto","seed":1,"n":null`: "",
		hi + `,"tool_choice":"required"`:                            "tool_choice",
		hi + `,"tool_choice":{"type":"function"}`:                   "tool_choice",
		hi + `,"response_format":{"type":"json_object"}`:            "response_format",
		`"messages":[]`: "must end with",
		`"messages":[{"role":"user","content":" "}]`:                                                                    "must end with",
		`"messages":[{"role":"user","content":"a"},{"role":"assistant","tool_calls":[{}]}]`:                             "must end with",
		`"messages":[{"role":"function","content":"a"}]`:                                                                "messages[0]: the role",
		`"messages":[{"role":"user","content":[{"type":"input_audio"}]}]`:                                               "input_audio",
		`"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"https://example.com/a.png"}}]}]`: "data: URL",
	} {
		var r request
		if err := json.Unmarshal([]byte(`{"model":"a",`+fields+`}`), &r); err != nil {
			t.Fatal(err)
		}
		if _, err := r.statelessTurn(); (err == nil) != (want == "") || (err != nil && !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", fields, err, want)
		}
	}
}
