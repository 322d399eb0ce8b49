package responses

import (
	"encoding/json"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
)

// readEvents reads a stream of these events, and returns the text that it emitted too.
func readEvents(events ...string) (text string, _ llm.Outcome, _ error) {
	s := stream{emit: func(d llm.Delta) { text += d.Text }}
	err := s.read(strings.NewReader("data: " + strings.Join(events, "\n\ndata: ") + "\n\n"))
	return text, s.outcome(), err
}

func TestFailures(t *testing.T) {
	const delta = `{"type":"response.output_text.delta","delta":"a"}`
	for event, want := range map[string]llm.ErrorKind{
		delta:    llm.NoResponse,
		"[DONE]": llm.NoResponse,
		"{":      llm.NoResponse,
		`{"type":"error","code":"rate_limit_exceeded","message":"Slow down.","param":null}`:                       llm.RateLimit,
		`{"type":"error","error":{"code":"context_length_exceeded"}}`:                                             llm.Overflow,
		`{"type":"response.failed","response":{"error":{"code":"server_error"},"tools":[{"type":"rate limit"}]}}`: llm.Overloaded,
		`{"type":"response.failed","response":{"error":{"code":"invalid_image","message":"Invalid image."}}}`:     llm.BadRequest,
		`{"type":"response.failed","response":{"error":null}}`:                                                    llm.Overloaded,
		`{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`:            llm.Moderation,
	} {
		if _, _, err := readEvents(delta, event); llm.KindOf(err) != want {
			t.Errorf("%s gave %v, want %s", event, err, want)
		}
	}
}

const wholeResponse = `{"object":"response","status":"completed","error":null,"incomplete_details":null,"output":[` +
	`{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"x"},` +
	`{"type":"message","id":"msg_1","phase":"commentary","content":[{"type":"output_text","text":"Looking."}]},` +
	`{"type":"web_search_call","id":"ws_1"},` +
	`{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":""},` +
	`{"type":"message","id":"msg_2","content":[{"type":"refusal","refusal":"No."}]},` +
	`{"type":"reasoning","id":"rs_2","summary":[],"encrypted_content":"y"}],` +
	`"usage":{"input_tokens":100,"output_tokens":7,"input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}}`

func TestStreamedAndWholeResponsesReadAlike(t *testing.T) {
	for _, events := range [][]string{
		{wholeResponse},
		{
			`{"type":"response.output_text.delta","item_id":"msg_1","delta":"Looking."}`,
			`{"type":"response.something_new","delta":{}}`,
			`{"type":"response.refusal.delta","item_id":"msg_2","delta":"No."}`,
			`{"type":"response.completed","response":` + wholeResponse + `}`,
		},
	} {
		text, outcome, err := readEvents(events...)
		wantUsage := transcript.Usage{Input: 100, Cached: 60, Output: 7}
		if err != nil || text != "Looking.\n\nNo." || outcome.Usage != wantUsage || outcome.CacheWritten != 30 || len(outcome.Calls) != 1 {
			t.Errorf("got %q, %+v, %v", text, outcome, err)
		}
	}
}

func TestAnAnswerGoesBackInItsOwnOrder(t *testing.T) {
	text, outcome, _ := readEvents(wholeResponse)
	const (
		reasoning = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"x"},`
		first     = `{"type":"message","id":"msg_1","role":"assistant","status":"completed","phase":"commentary",` +
			`"content":[{"type":"output_text","text":"Looking.","annotations":[]}]},`
		call   = `{"type":"function_call","id":"fc_1","call_id":"c","name":"f","arguments":"{}"}`
		second = `,{"type":"message","id":"msg_2","role":"assistant","status":"completed",` +
			`"content":[{"type":"output_text","text":"No.","annotations":[]}]}`
	)
	for stored, want := range map[string]string{
		text:         reasoning + first + call + second,
		"[redacted]": reasoning + strings.Replace(first, "Looking.", "[redacted]", 1) + call,
	} {
		m := llm.Message{Text: stored, Calls: outcome.Calls, Reasoning: transcript.Reasoning{Opaque: outcome.Opaque}}
		if got, _ := json.Marshal(assistantItems(m)); string(got) != "["+want+"]" {
			t.Errorf("with the text %q, got %s", stored, got)
		}
	}
}
