package openai

import (
	"encoding/json"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
	"gatewayd/internal/transcript"
)

const (
	stop = `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}` + "\n\n"
	done = "data: [DONE]\n\n"
)

func data(chunk string) string    { return "data: " + chunk + "\n\n" }
func deltaOf(d string) string     { return data(`{"choices":[{"delta":` + d + `}]}`) }
func text(s string) string        { return deltaOf(`{"content":"` + s + `"}`) }
func fragment(f string) string    { return deltaOf(`{"tool_calls":[` + f + `]}`) }
func finish(reason string) string { return strings.Replace(stop, "stop", reason, 1) }

// parsed is all that comes of a response.
type parsed struct {
	Text, Reasoning string
	llm.Outcome
	Failure llm.ErrorKind
}

func parse(body string) parsed {
	var text, reasoning strings.Builder
	s := stream{emit: func(d llm.Delta) {
		text.WriteString(d.Text)
		reasoning.WriteString(d.Reasoning)
	}}
	err := s.read(iotest.HalfReader(strings.NewReader(body)))
	return parsed{text.String(), reasoning.String(), s.outcome(), llm.KindOf(err)}
}

func used(input, cached, output int) llm.Outcome {
	return llm.Outcome{Usage: transcript.Usage{Input: input, Cached: cached, Output: output}}
}

var streams = map[string]struct {
	body string
	want parsed
}{
	"plain":                     {text("a") + text("b") + stop + done, parsed{Text: "ab"}},
	"comments and empty events": {": ping\n\ndata:\n\n\n" + text("a") + ": OPENROUTER PROCESSING\n\n" + stop, parsed{Text: "a"}},
	"BOM, CRLF and no space":    {"\ufeff" + strings.NewReplacer("\n", "\r\n", "data: ", "data:").Replace(text("a")+stop), parsed{Text: "a"}},
	"no blank lines":            {strings.ReplaceAll(text("a")+text("b")+done, "\n\n", "\n"), parsed{Text: "ab"}},
	"an event on two lines":     {"data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"a\"}}]}\n\n" + done, parsed{Text: "a"}},
	"no final newline":          {text("a") + strings.TrimSpace(stop), parsed{Text: "a"}},
	"terminator without reason": {text("a") + done, parsed{Text: "a"}},
	"a null error":              {data(`{"error":null,"choices":[{"delta":{"content":"a"}}]}`) + done, parsed{Text: "a"}},
	"an unknown finish reason":  {text("a") + finish("eos"), parsed{Text: "a"}},
	"a refusal is text":         {deltaOf(`{"content":null,"refusal":"no"}`) + stop, parsed{Text: "no"}},
	"content in parts": {deltaOf(`{"content":[{"thinking":[{"text":"hm"}]},{"text":"a"}]}`) + stop,
		parsed{Text: "a", Reasoning: "hm"}},
	"reasoning under both names": {deltaOf(`{"reasoning":"a","reasoning_content":"a"}`) + deltaOf(`{"reasoning":"b"}`) + stop,
		parsed{Reasoning: "ab"}},
	"reasoning details": {
		deltaOf(`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"a"}]}`) +
			deltaOf(`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"b","signature":"s"}]}`) +
			deltaOf(`{"reasoning_details":[{"type":"reasoning.text","index":0,"text":"c"}]}`) +
			deltaOf(`{"reasoning_details":[{"type":"reasoning.encrypted","data":"x"},null,{"type":"reasoning.encrypted","data":"y"}]}`) + stop,
		parsed{Outcome: llm.Outcome{Opaque: []byte(`[{"index":0,"signature":"s","text":"ab","type":"reasoning.text"},{"index":0,"text":"c","type":"reasoning.text"},` +
			`{"data":"x","type":"reasoning.encrypted"},{"data":"y","type":"reasoning.encrypted"}]`)}},
	},
	"a JSON body":                {"\n\n{\n\"choices\": [\n\n{\"message\":{\"content\":\"a\"}}]}", parsed{Text: "a"}},
	"the whole message repeated": {text("a") + data(`{"choices":[{"message":{"content":"a"},"finish_reason":"stop"}]}`), parsed{Text: "a"}},
	"length":                     {text("a") + finish("length"), parsed{Text: "a", Outcome: llm.Outcome{Truncated: true}}},
	"cut after the reason":       {text("a") + stop + `data: {"usa`, parsed{Text: "a"}},

	"usage after the reason": {stop + data(`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":4}}}`), parsed{Outcome: used(9, 4, 2)}},
	"usage in the choice": {data(`{"choices":[{"finish_reason":"stop","usage":{"prompt_tokens":9,"cached_tokens":3}}]}`),
		parsed{Outcome: used(9, 3, 0)}},
	"usage on every chunk": {data(`{"usage":{"completion_tokens":1}}`) + data(`{"usage":{"completion_tokens":2}}`) + stop,
		parsed{Outcome: used(0, 0, 2)}},
	"DeepSeek's cache": {stop + data(`{"usage":{"prompt_tokens":9,"prompt_cache_hit_tokens":8}}`), parsed{Outcome: used(9, 8, 0)}},
	"nonsense usage":   {stop + data(`{"usage":{"prompt_tokens":"9.0","completion_tokens":-1}}`), parsed{Outcome: used(9, 0, 0)}},

	"nothing":                {"", parsed{Failure: llm.NoResponse}},
	"a web page":             {"<html>hello</html>", parsed{Failure: llm.NoResponse}},
	"cut between events":     {text("a"), parsed{Text: "a", Failure: llm.NoResponse}},
	"cut within an event":    {text("a") + `data: {"choi`, parsed{Text: "a", Failure: llm.NoResponse}},
	"an error chunk":         {text("a") + data(`{"error":{"code":429,"message":"slow down"}}`), parsed{Text: "a", Failure: llm.RateLimit}},
	"an error event":         {"event: error\n" + data(`{"message":"boom"}`), parsed{Failure: llm.Overloaded}},
	"an error field":         {`error: {"code":400,"type":"exceed_context_size_error"}` + "\n\n", parsed{Failure: llm.Overflow}},
	"an error in an array":   {`[{"error":{"code":429}}]`, parsed{Failure: llm.RateLimit}},
	"MiniMax's base_resp":    {`{"choices":null,"base_resp":{"status_code":1008}}`, parsed{Failure: llm.Quota}},
	"finish: network_error":  {finish("network_error") + done, parsed{Failure: llm.Overloaded}},
	"finish: no resource":    {finish("insufficient_system_resource"), parsed{Failure: llm.Overloaded}},
	"finish: aborted":        {finish("aborted"), parsed{Failure: llm.Overloaded}},
	"finish: error":          {finish("error"), parsed{Failure: llm.Overloaded}},
	"finish: window":         {finish("model_context_window_exceeded"), parsed{Failure: llm.Overflow}},
	"finish: content_filter": {finish("content_filter"), parsed{Failure: llm.Moderation}},
}

func TestStreams(t *testing.T) {
	for name, tt := range streams {
		if diff := cmp.Diff(tt.want, parse(tt.body)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestLineLimit(t *testing.T) {
	long := strings.Repeat("a", 100<<10)
	if got := parse(text(long) + stop); got.Text != long {
		t.Errorf("a line of 100 KiB gave %d bytes and %q", len(got.Text), got.Failure)
	}
	for name, body := range map[string]string{
		"line":  strings.Repeat("a", wire.MaxEvent+1),
		"event": strings.Repeat("data: "+long+"\n", 100),
	} {
		if got := parse(body).Failure; got != llm.OutputCap {
			t.Errorf("an endless %s gave %q", name, got)
		}
	}
}

var fragments = map[string]struct {
	fragments []string
	want      []string // id, name and arguments
}{
	"interleaved": {[]string{
		`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":1,"id":"b","function":{"name":"g"}}`,
		`{"index":0,"function":{"arguments":"{\"x\":1}"}}`, `{"index":1,"function":{"arguments":"{\"y\":2}"}}`,
	}, []string{`a f {"x":1}`, `b g {"y":2}`}},
	"no index": {[]string{
		`{"id":"a","function":{"name":"f","arguments":"{"}}`, `{"function":{"arguments":"}"}}`,
		`{"id":"b","function":{"name":"g","arguments":"{}"}}`,
	}, []string{`a f {}`, `b g {}`}},
	"always index 0": {[]string{
		`{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}}`, `{"index":0,"id":"b","function":{"name":"f","arguments":"{"}}`,
		`{"index":0,"function":{"arguments":"}"}}`,
	}, []string{`a f {}`, `b f {}`}},
	"always index 0, without IDs": {[]string{
		`{"index":0,"function":{"name":"f","arguments":"{\"x\":1}"}}`, `{"index":0,"function":{"name":"f"}}`,
		`{"index":0,"function":{"arguments":"{\"x\":2}"}}`,
	}, []string{` f {"x":1}`, ` f {"x":2}`}},
	"one ID for all": {[]string{
		`{"index":0,"id":"a","function":{"name":"f"}}`, `{"index":1,"id":"a","function":{"name":"f"}}`,
		`{"index":0,"id":"a","function":{"arguments":"{\"x\":1}"}}`,
	}, []string{`a f {"x":1}`, `a f {}`}},
	"empty values on continuation": {[]string{
		`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}}`, `{"index":0,"id":"","function":{"name":null,"arguments":"}"}}`,
		`{"index":0,"id":"","function":{"name":"","arguments":null}}`,
	}, []string{`a f {}`}},
	"the index rises within a call": {[]string{
		`{"index":1,"id":"a","function":{"name":"f","arguments":"{"}}`, `{"index":2,"function":{"arguments":"}"}}`,
	}, []string{`a f {}`}},
	"the name is repeated": {[]string{
		`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}}`, `{"index":0,"id":"a","function":{"name":"f","arguments":"}"}}`,
		`{"index":0,"id":"a","function":{"name":"f","arguments":""}}`,
	}, []string{`a f {}`}},
	"a fresh ID on each fragment": {[]string{
		`{"index":0,"id":"a","function":{"name":"f","arguments":"{"}}`, `{"index":0,"id":"b","function":{"arguments":"}"}}`,
	}, []string{`a f {}`}},
	"arguments as an object": {[]string{`{"index":-1,"id":"a","function":{"name":"f","arguments":{"x":1}}}`}, []string{`a f {"x":1}`}},
	"broken arguments":       {[]string{`{"id":"a","function":{"name":"f","arguments":"{\"x"}}`}, []string{`a f {"x`}},
	"an empty fragment":      {[]string{`{"index":0}`}, nil},
}

func streamOf(fragments []string) string {
	var body strings.Builder
	for _, f := range fragments {
		body.WriteString(fragment(f))
	}
	return body.String() + stop // as Gemini does, despite the calls
}

func TestCallAssembly(t *testing.T) {
	for name, tt := range fragments {
		var got []string
		for _, call := range parse(streamOf(tt.fragments)).Calls {
			got = append(got, call.ID+" "+call.Name+" "+call.Arguments)
		}
		if diff := cmp.Diff(tt.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func FuzzStream(f *testing.F) {
	for _, tt := range streams {
		f.Add(tt.body)
	}
	for _, tt := range fragments {
		f.Add(streamOf(tt.fragments))
	}
	f.Fuzz(func(t *testing.T, body string) {
		s := stream{emit: func(llm.Delta) {}}
		if err := s.read(strings.NewReader(body)); err != nil && llm.KindOf(err) == "" {
			t.Errorf("untyped error %v", err)
		}
		outcome := s.outcome()
		if _, err := json.Marshal(outcome); err != nil {
			t.Errorf("the outcome cannot be stored: %v", err)
		}
		if u := outcome.Usage; u.Cached < 0 || u.Input < u.Cached || u.Output < 0 {
			t.Errorf("impossible usage %+v", u)
		}
	})
}
