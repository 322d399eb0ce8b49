package anthropic

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/picture"
	"gatewayd/internal/llm/wire"
	"gatewayd/internal/transcript"
)

func data(event string) string { return "data: " + event + "\n\n" }

// streamed is a block with its deltas.
func streamed(index, start string, deltas ...string) string {
	out := data(`{"type":"content_block_start","index":` + index + `,"content_block":` + start + `}`)
	for _, d := range deltas {
		out += data(`{"type":"content_block_delta","index":` + index + `,"delta":` + d + `}`)
	}
	return out + data(`{"type":"content_block_stop","index":`+index+`}`)
}

func stop(reason string) string {
	return data(`{"type":"message_delta","delta":{"stop_reason":"`+reason+`"}}`) + data(`{"type":"message_stop"}`)
}

type parsed struct {
	Text, Reasoning string
	llm.Outcome
	Failure llm.ErrorKind
}

func parse(body string) parsed {
	var p parsed
	s := newStream(func(d llm.Delta) { p.Text, p.Reasoning = p.Text+d.Text, p.Reasoning+d.Reasoning })
	p.Failure = llm.KindOf(s.read(strings.NewReader(body)))
	p.Outcome = s.outcome()
	return p
}

var hello = streamed("0", `{"type":"text","text":""}`, `{"text":"hel"}`, `{"text":"lo"}`)

var streams = map[string]struct {
	body string
	want parsed
}{
	"text among pings": {": hi\n\nevent: ping\n" + data(`{"type":"ping"}`) + hello + data(`{"type":"news"}`) + stop("end_turn"),
		parsed{Text: "hello"}},
	"usage": {
		data(`{"type":"message_start","message":{"usage":{"input_tokens":1,"cache_read_input_tokens":20,"cache_creation_input_tokens":300,"output_tokens":1}}}`) +
			data(`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":7}}`),
		parsed{Outcome: llm.Outcome{Usage: transcript.Usage{Input: 321, Cached: 20, Output: 7}, CacheWritten: 300}},
	},
	"calls": {
		streamed("0", `{"type":"tool_use","id":"a","name":"f","input":{}}`, `{"partial_json":"{\"x\""}`, `{"partial_json":":1}"}`) +
			streamed("1", `{"type":"tool_use","id":"b","name":"g"}`, `{"partial_json":""}`) + stop("tool_use"),
		parsed{Outcome: llm.Outcome{Calls: []transcript.Call{{ID: "a", Name: "f", Arguments: `{"x":1}`}, {ID: "b", Name: "g", Arguments: "{}"}}}},
	},
	"a JSON body": {
		`{"type":"message","content":[{"type":"text","text":"a"},{"type":"tool_use","id":"a","name":"f","input":{"x":1}}],"stop_reason":"tool_use"}`,
		parsed{Text: "a", Outcome: llm.Outcome{Calls: []transcript.Call{{ID: "a", Name: "f", Arguments: `{"x":1}`}}}},
	},
	"a delta without a start": {data(`{"type":"content_block_delta","delta":{"text":"a"}}`) + stop("end_turn"), parsed{Text: "a"}},
	"max_tokens":              {hello + stop("max_tokens"), parsed{Text: "hello", Outcome: llm.Outcome{Truncated: true}}},
	"a refusal":               {hello + stop("refusal"), parsed{Text: "hello", Failure: llm.Moderation}},
	"nothing":                 {"", parsed{Failure: llm.NoResponse}},
	"cut":                     {hello, parsed{Text: "hello", Failure: llm.NoResponse}},
	"cut within an event":     {hello + `data: {"ty`, parsed{Text: "hello", Failure: llm.NoResponse}},
	"an error event": {hello + data(`{"type":"error","error":{"type":"overloaded_error"}}`),
		parsed{Text: "hello", Failure: llm.Overloaded}},
	"an error as a string": {`{"error":"prompt is too long"}`, parsed{Failure: llm.Overflow}},
}

func TestStreams(t *testing.T) {
	for name, tt := range streams {
		if diff := cmp.Diff(tt.want, parse(tt.body)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	if got := parse(strings.Repeat("a", wire.MaxEvent+1)).Failure; got != llm.OutputCap {
		t.Errorf("an endless line gave %q", got)
	}
}

var interleaved = streamed("0", `{"type":"thinking","thinking":""}`, `{"thinking":" hm"}`, `{"thinking":"m\n"}`, `{"signature":"s1"}`) +
	streamed("1", `{"type":"text"}`, `{"text":"one\n"}`) +
	streamed("2", `{"type":"redacted_thinking","data":"sealed"}`) +
	streamed("3", `{"type":"tool_use","id":"a","name":"f"}`) +
	streamed("4", `{"type":"thinking"}`, `{"signature":"s2"}`) +
	streamed("5", `{"type":"thinking"}`, `{"thinking":"unsigned"}`) +
	streamed("6", `{"type":"text"}`, `{"text":"two\n"}`) + stop("tool_use")

func TestThinkingReturnsUntouchedAndInPlace(t *testing.T) {
	const (
		first  = `[{"type":"thinking","thinking":" hmm\n","signature":"s1"},`
		middle = `{"type":"redacted_thinking","data":"sealed"},{"type":"tool_use","id":"a","name":"f","input":{}},{"type":"thinking","thinking":"","signature":"s2"}`
	)
	answer := parse(interleaved)
	for text, want := range map[string]string{
		"one\ntwo": first + `{"type":"text","text":"one\n"},` + middle + `,{"type":"text","text":"two\n"}]`,
		"edited":   first + `{"type":"text","text":"edited"},` + middle + `]`,
	} {
		got, _ := json.Marshal(assistantBlocks(llm.Message{Text: text, Calls: answer.Calls,
			Reasoning: transcript.Reasoning{Opaque: answer.Opaque}}))
		if diff := cmp.Diff(want, string(got)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestSend(t *testing.T) {
	const mark = `"cache_control":{"type":"ephemeral"}`
	const want = `{"model":"m","tools":[{"name":"f","input_schema":{},` + mark + `}],"system":[{"type":"text","text":"s",` + mark +
		`}],"messages":[` +
		`{"role":"user","content":[{"type":"text","text":"hi",` + mark + `}]},` +
		`{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[` +
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"AQ=="}},{"type":"text","text":"no"}],"is_error":true},` +
		`{"type":"text","text":"and",` + mark +
		`}]}],"tool_choice":{"type":"none"},"max_tokens":16384,"stream":true,"thinking":{"type": "adaptive"}}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		h := r.Header
		if r.URL.Path != "/v1/messages" || h.Get("X-Api-Key") != "k" || h.Get("Anthropic-Version") == "" || h.Get("Anthropic-Beta") != "b" ||
			string(body) != want {
			t.Errorf("got %s %v %s", r.URL, h, cmp.Diff(want, string(body)))
		}
		_, _ = io.WriteString(w, hello+stop("end_turn"))
	}))
	defer server.Close()
	folder := t.TempDir()
	if err := os.WriteFile(folder+"/a.png", []byte{1}, 0o600); err != nil {
		t.Fatal(err)
	}
	prompt := llm.Prompt{System: "s", NoCalls: true, Tools: []llm.Tool{{Name: "f", Schema: []byte("{}")}}, Messages: []llm.Message{
		{Role: transcript.RoleUser, Text: "hi"},
		{Role: transcript.RoleAssistant, Calls: []transcript.Call{{ID: "a", Name: "f", Arguments: "{}"}}},
		{Role: transcript.RoleTool, CallID: "a", Text: "no", Failed: true,
			Pictures: []picture.Picture{{MediaType: "image/png", Workspace: folder, Name: "a.png", Size: 1}}},
		{Role: transcript.RoleUser, Text: "and"},
	}}
	for _, base := range []string{server.URL, server.URL + "/v1"} {
		p := New(llm.Config{BaseURL: base, Name: "m", ExtraBody: ` {"thinking": {"type": "adaptive"}} `, Headers: []string{"anthropic-beta: b"}})
		if _, err := p.Send(t.Context(), prompt, "k", func(llm.Delta) {}); err != nil {
			t.Error(err)
		}
		p.Close()
	}
}

func FuzzStream(f *testing.F) {
	for _, tt := range streams {
		f.Add(tt.body)
	}
	f.Add(interleaved)
	f.Fuzz(func(t *testing.T, body string) {
		s := newStream(func(llm.Delta) {})
		if err := s.read(strings.NewReader(body)); err != nil && llm.KindOf(err) == "" {
			t.Errorf("untyped error %v", err)
		}
		outcome, calls := s.outcome(), 0
		for _, b := range assistantBlocks(llm.Message{Calls: outcome.Calls, Reasoning: transcript.Reasoning{Opaque: outcome.Opaque}}) {
			if b.Type == typeToolUse {
				calls++
			}
		}
		if _, err := json.Marshal(outcome); err != nil || calls != len(outcome.Calls) {
			t.Errorf("%+v cannot be stored (%v), or is replayed with %d calls", outcome, err, calls)
		}
	})
}
