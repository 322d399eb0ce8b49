package llm

import "testing"

func TestValidate(t *testing.T) {
	for _, tt := range []struct {
		config Config
		want   string
	}{
		{Config{ExtraBody: `{"enable_thinking": true}`, Headers: []string{"X-Title: a: b"}, APIKeys: []string{"k"}}, ""},
		{Config{ExtraBody: "enable_thinking: true"}, "extra_body"},
		{Config{ExtraBody: "null"}, "extra_body"},
		{Config{ExtraBody: `{"stream": false}`}, "extra_body"},
		{Config{API: "responses", ExtraBody: `{"previous_response_id": "r"}`}, "extra_body"},
		{Config{API: "openai", ExtraBody: `{"input": "x"}`}, ""},
		{Config{Headers: []string{"X-Title=a"}}, "headers"},
		{Config{APIKeys: []string{"one\ntwo"}}, "api_keys"},
	} {
		got := ""
		tt.config.Validate(func(key, _, _ string) { got += key })
		if got != tt.want {
			t.Errorf("%+v: faults in %q, want %q", tt.config, got, tt.want)
		}
	}
}
