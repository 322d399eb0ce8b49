package responses

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"

	fastjson "github.com/go-json-experiment/json/v1"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
	"gatewayd/internal/transcript"
)

const (
	// itemOverhead is how many bytes an item counts for, in addition to its text, against the limit on output.
	itemOverhead   = 64
	paragraphBreak = "\n\n"
)

// event is an event of a stream, or a whole response.
type event struct {
	Type     string          `json:"type"`
	Delta    json.RawMessage `json:"delta"` // a string in the events that are read
	ItemID   string          `json:"item_id"`
	Item     outputItem      `json:"item"`
	Response response        `json:"response"`

	response
}

type response struct {
	Status     string          `json:"status"`
	Output     []outputItem    `json:"output"`
	Usage      usage           `json:"usage"`
	Error      json.RawMessage `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
}

func (r response) hasError() bool { return len(r.Error) > 0 && string(r.Error) != "null" }

type usage struct {
	Input   wire.Tokens `json:"input_tokens"`
	Output  wire.Tokens `json:"output_tokens"` // with the reasoning
	Details struct {
		Cached     wire.Tokens `json:"cached_tokens"`
		CacheWrite wire.Tokens `json:"cache_write_tokens"`
	} `json:"input_tokens_details"`
}

// stream assembles an answer from a response. Deltas are only shown: the items are taken when they are done.
type stream struct {
	emit      func(llm.Delta)
	items     []outputItem
	usage     usage
	truncated bool

	textItem     string // the ID of the message whose text was emitted last
	hasText      bool
	hasReasoning bool
}

func (s *stream) read(body io.Reader) error {
	for raw, err := range wire.Events(body) {
		if err != nil {
			return err
		}
		if string(raw.Data) == "[DONE]" {
			break
		}
		if last, err := s.handleEvent(raw); last || err != nil {
			return err
		}
	}
	return wire.Unfinished()
}

// handleEvent adds an event to the answer, and reports whether it was the last.
func (s *stream) handleEvent(raw wire.Event) (last bool, _ error) {
	var e event
	err := fastjson.Unmarshal(raw.Data, &e)
	switch {
	case e.Output != nil && err == nil:
		return true, s.finish(e.response)
	case raw.Failed || e.Type == "error" || e.hasError():
		return true, wire.Classify(http.StatusOK, nil, raw.Data)
	case err != nil:
		return true, wire.Malformed(err)
	}
	var delta string
	_ = fastjson.Unmarshal(e.Delta, &delta) // empty if it is absent or no string
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		s.addText(e.ItemID, delta)
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		s.hasReasoning = true
		s.emit(llm.Delta{Reasoning: delta})
	case "response.function_call_arguments.delta":
		s.emit(llm.Delta{Arguments: delta, OtherBytes: len(delta)})
	case "response.output_item.done":
		s.items = append(s.items, e.Item)
		s.emit(llm.Delta{OtherBytes: itemOverhead + len(raw.Data)})
	case "response.completed", "response.incomplete", "response.failed":
		e.Response.Status = cmp.Or(e.Response.Status, strings.TrimPrefix(e.Type, "response."))
		return true, s.finish(e.Response)
	}
	return false, nil
}

// addText emits text, and begins a new paragraph for each message.
func (s *stream) addText(item, text string) {
	if text == "" {
		return
	}
	if s.hasText && item != s.textItem {
		text = paragraphBreak + text
	}
	s.textItem = item
	s.hasText = true
	s.emit(llm.Delta{Text: text})
}

// finish takes the final form of the response, and emits what a server that does not stream has left out.
func (s *stream) finish(r response) error {
	s.usage = r.Usage
	switch {
	case r.Status == "failed" || r.hasError():
		// Only the error is classified, because the rest of the response repeats the request.
		return wire.Classify(http.StatusOK, nil, r.Error)
	case r.Incomplete.Reason == "content_filter":
		return &llm.Error{Kind: llm.Moderation, Detail: "the response was stopped by content_filter"}
	case r.Status != "completed" && r.Status != "incomplete":
		return wire.Unfinished()
	}
	s.truncated = r.Status == "incomplete"
	if len(r.Output) > len(s.items) {
		s.items = r.Output
	}
	for _, item := range s.items {
		if item.Type == typeReasoning && !s.hasReasoning {
			s.emit(llm.Delta{Reasoning: cmp.Or(joinParts(item.Content), joinParts(item.Summary))})
		}
	}
	if !s.hasText {
		s.addText("", messagesOf(s.items))
	}
	return nil
}

func (s *stream) outcome() llm.Outcome {
	u := s.usage
	cached := min(u.Details.Cached, u.Input)
	out := llm.Outcome{
		Usage:        transcript.Usage{Input: int(u.Input), Cached: int(cached), Output: int(u.Output)},
		CacheWritten: int(min(u.Details.CacheWrite, u.Input-cached)),
		Truncated:    s.truncated,
	}
	var layout []outputItem // see assistantItems
	for _, item := range s.items {
		switch item.Type {
		case typeCall:
			out.Calls = append(out.Calls, transcript.Call{ID: item.CallID, Name: item.Name, Arguments: cmp.Or(item.Arguments, "{}")})
			layout = append(layout, outputItem{Type: typeCall, ID: item.ID})
		case typeMessage, typeReasoning:
			layout = append(layout, item)
		}
	}
	if slices.ContainsFunc(layout, func(item outputItem) bool { return item.Type == typeReasoning || item.Phase != "" }) {
		out.Opaque, _ = json.Marshal(layout) // strings always encode
	}
	return out
}
