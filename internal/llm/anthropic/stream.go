package anthropic

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	fastjson "github.com/go-json-experiment/json/v1"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
	"gatewayd/internal/transcript"
)

// blockOverhead is how many bytes a block counts for, in addition to its text, against the limit on output.
const blockOverhead = 64

// event is an event of a stream, or a whole message.
type event struct {
	Type    string `json:"type"`
	Index   int    `json:"index"`
	Message struct {
		Usage usage `json:"usage"`
	} `json:"message"`
	ContentBlock block `json:"content_block"`
	Delta        delta `json:"delta"`
	Usage        usage `json:"usage"`

	Content    []block   `json:"content"`
	StopReason string    `json:"stop_reason"`
	Error      *struct{} `json:"error"`
}

type delta struct {
	Text        string `json:"text"`
	Thinking    string `json:"thinking"`
	Signature   string `json:"signature"`
	PartialJSON string `json:"partial_json"`
	StopReason  string `json:"stop_reason"`
}

type usage struct {
	Input      wire.Tokens `json:"input_tokens"` // without the two below
	CacheRead  wire.Tokens `json:"cache_read_input_tokens"`
	CacheWrite wire.Tokens `json:"cache_creation_input_tokens"`
	Output     wire.Tokens `json:"output_tokens"`
}

// update takes the running totals of a report, and keeps the old value of any that the report leaves out.
func (u *usage) update(report usage) {
	u.Input = cmp.Or(report.Input, u.Input)
	u.CacheRead = cmp.Or(report.CacheRead, u.CacheRead)
	u.CacheWrite = cmp.Or(report.CacheWrite, u.CacheWrite)
	u.Output = cmp.Or(report.Output, u.Output)
}

// stream assembles an answer from a response.
type stream struct {
	emit       func(llm.Delta)
	blocks     []*partialBlock
	byIndex    map[int]*partialBlock
	usage      usage
	stopReason string
}

// partialBlock is a content block that is still being streamed.
type partialBlock struct {
	start           block
	body, signature strings.Builder
}

func newStream(emit func(llm.Delta)) *stream {
	return &stream{emit: emit, byIndex: map[int]*partialBlock{}}
}

func (s *stream) read(body io.Reader) error {
	for raw, err := range wire.Events(body) {
		var last bool
		if err == nil {
			last, err = s.handleEvent(raw)
		}
		switch {
		case s.stopReason == "refusal":
			return &llm.Error{Kind: llm.Moderation, Detail: "stop reason refusal"}
		case last, err != nil && s.stopReason != "": // the answer was whole already
			return nil
		case err != nil:
			return err
		}
	}
	if s.stopReason == "" {
		return wire.Unfinished()
	}
	return nil
}

// handleEvent adds an event to the answer, and reports whether it was the last.
func (s *stream) handleEvent(raw wire.Event) (last bool, _ error) {
	var e event
	err := fastjson.Unmarshal(raw.Data, &e)
	switch {
	case raw.Failed || e.Type == "error" || e.Error != nil:
		return false, wire.Classify(http.StatusOK, nil, raw.Data)
	case err != nil:
		return false, wire.Malformed(err)
	}
	s.usage.update(cmp.Or(e.Usage, e.Message.Usage))
	s.stopReason = cmp.Or(e.Delta.StopReason, e.StopReason, s.stopReason)
	switch e.Type {
	case "content_block_start":
		s.startBlock(e.Index, e.ContentBlock)
	case "content_block_delta":
		s.addDelta(e.Index, e.Delta)
	case "message":
		for i, b := range e.Content {
			s.startBlock(i, b)
		}
	}
	return e.Type == "message_stop" || e.Type == "message", nil
}

func (s *stream) startBlock(index int, b block) {
	partial := &partialBlock{start: block{Type: b.Type, ID: b.ID, Name: b.Name, Input: b.Input, Data: b.Data}}
	s.blocks = append(s.blocks, partial)
	s.byIndex[index] = partial
	s.emit(llm.Delta{OtherBytes: blockOverhead + len(b.Type) + len(b.ID) + len(b.Name) + len(b.Input) + len(b.Data)})
	s.addDelta(index, delta{Text: b.Text, Thinking: orEmpty(b.Thinking), Signature: orEmpty(b.Signature)})
}

func (s *stream) addDelta(index int, d delta) {
	if s.byIndex[index] == nil { // a relay left out the start
		s.startBlock(index, block{Type: typeText})
	}
	partial := s.byIndex[index]
	partial.body.WriteString(d.Text + d.Thinking + d.PartialJSON)
	partial.signature.WriteString(d.Signature)
	s.emit(llm.Delta{Text: d.Text, Reasoning: d.Thinking, Arguments: d.PartialJSON, OtherBytes: len(d.PartialJSON) + len(d.Signature)})
}

func (s *stream) outcome() llm.Outcome {
	u := s.usage
	out := llm.Outcome{
		Usage:        transcript.Usage{Input: int(u.Input + u.CacheRead + u.CacheWrite), Cached: int(u.CacheRead), Output: int(u.Output)},
		CacheWritten: int(u.CacheWrite),
		Truncated:    s.stopReason == "max_tokens" || s.stopReason == "model_context_window_exceeded",
	}
	var layout []block // see assistantBlocks
	hasThinking := false
	for _, partial := range s.blocks {
		b := block{Type: partial.start.Type}
		switch b.Type {
		case typeText:
			b.Text = partial.body.String()
		case typeThinking:
			b.Thinking = new(partial.body.String())
			b.Signature = new(partial.signature.String())
			hasThinking = true
		case typeRedacted:
			b.Data = partial.start.Data
			hasThinking = true
		case typeToolUse: // a call without arguments streams no JSON
			arguments := cmp.Or(partial.body.String(), string(partial.start.Input), "{}")
			out.Calls = append(out.Calls, transcript.Call{ID: partial.start.ID, Name: partial.start.Name, Arguments: arguments})
		default:
			continue
		}
		layout = append(layout, b)
	}
	if hasThinking {
		out.Opaque, _ = json.Marshal(layout) // strings always encode
	}
	return out
}
