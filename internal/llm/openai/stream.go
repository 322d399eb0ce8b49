package openai

import (
	"cmp"
	"io"
	"net/http"

	fastjson "github.com/go-json-experiment/json/v1"

	"gatewayd/internal/llm"
	"gatewayd/internal/llm/wire"
)

// stream assembles an answer from a response.
type stream struct {
	emit         func(llm.Delta)
	calls        callAssembler
	details      detailAssembler
	usage        usage
	begun        bool
	finished     bool
	finishReason string
}

// read consumes a response. It continues after the finish reason, because the usage comes later.
func (s *stream) read(body io.Reader) error {
	for event, err := range wire.Events(body) {
		if err == nil && string(event.Data) == "[DONE]" {
			return nil
		}
		if err == nil {
			err = s.handleEvent(event)
		}
		if err != nil && s.finished {
			return nil // only the usage is lost
		}
		if err != nil {
			return err
		}
	}
	if !s.finished {
		return wire.Unfinished()
	}
	return nil
}

func (s *stream) handleEvent(event wire.Event) error {
	var c chunk
	err := fastjson.Unmarshal(event.Data, &c)
	if event.Failed || c.failed() || event.Data[0] == '[' { // Gemini wraps errors in an array
		return wire.Classify(http.StatusOK, nil, event.Data)
	}
	if err != nil {
		return wire.Malformed(err)
	}
	s.usage = cmp.Or(c.Usage, s.usage) // each report is a total, so the last one counts
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	s.usage = cmp.Or(c.Usage, choice.Usage, s.usage)
	// MiniMax ends a stream by repeating all of it as a message.
	whole := choice.Message != nil && !s.begun
	if whole {
		choice.Delta = *choice.Message
	}
	s.add(choice.Delta)
	if kind := failureOf(choice.FinishReason); kind != "" {
		return &llm.Error{Kind: kind, Detail: "finish reason " + choice.FinishReason}
	}
	s.finishReason = cmp.Or(choice.FinishReason, s.finishReason)
	s.finished = s.finished || whole || s.finishReason != ""
	return nil
}

func (s *stream) add(d delta) {
	out := llm.Delta{
		Text: d.Content.text + d.Refusal,
		// Some versions of vLLM send the same text under both names.
		Reasoning: cmp.Or(d.ReasoningContent, d.Reasoning, d.Content.thinking),
	}
	for _, fragment := range d.ReasoningDetails {
		out.OtherBytes += s.details.add(fragment)
	}
	for _, call := range d.ToolCalls {
		out.OtherBytes += s.calls.add(call)
		out.Arguments += string(call.Function.Arguments)
	}
	if out != (llm.Delta{}) {
		s.begun = true
		s.emit(out)
	}
}

// failureOf returns the kind of error that a finish reason stands for, or "" for a normal or unknown reason.
func failureOf(reason string) llm.ErrorKind {
	switch reason {
	case "content_filter", "sensitive":
		return llm.Moderation
	case "model_context_window_exceeded":
		return llm.Overflow
	case "error", "network_error", "insufficient_system_resource", "aborted", "abort":
		return llm.Overloaded
	}
	return ""
}

func (s *stream) outcome() llm.Outcome {
	return llm.Outcome{
		Calls:        s.calls.result(),
		Opaque:       s.details.result(),
		Usage:        s.usage.tokens(),
		CacheWritten: s.usage.cacheWritten(),
		Truncated:    s.finishReason == "length",
	}
}
