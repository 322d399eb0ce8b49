package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Reply is what the model does with a request. The zero value is an empty answer.
type Reply struct {
	Text  string
	Calls []ToolCall

	Reasoning string // streamed ahead of the text
	// HiddenThinking is a number of tokens that only total_tokens counts, as at Gemini.
	HiddenThinking int
	Truncated      bool // finish as if at the output cap

	Delay time.Duration // before the first byte
	Pace  time.Duration // between the chunks of a stream
	Cut   bool          // break the connection halfway through the body
	// DeltaRunes is the length of a chunk of text in a Chat Completions stream. Zero means 24.
	DeltaRunes int

	Status     int           // if set, an HTTP error instead of an answer
	RetryAfter time.Duration // its Retry-After header, in whole seconds
}

// Call is a reply that calls one tool.
func Call(tool string, arguments map[string]any) Reply {
	encoded, _ := json.Marshal(arguments)
	return Reply{Calls: []ToolCall{{Name: tool, Arguments: string(encoded)}}}
}

// pause waits and reports whether the client is still there.
func (r *Request) pause(d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-r.ctx.Done():
		}
	}
	r.HungUp = r.ctx.Err() != nil
	return !r.HungUp
}

func (reply Reply) send(w http.ResponseWriter, r *Request) {
	if !r.pause(reply.Delay) {
		return
	}
	r.Status = cmp.Or(reply.Status, http.StatusOK)
	switch {
	case r.Status != http.StatusOK:
		reply.sendError(w)
	case r.Anthropic:
		reply.sendBlocks(w, r)
	case r.Responses:
		reply.sendItems(w, r)
	case r.Stream:
		reply.sendStream(w, r)
	default:
		reply.sendWhole(w, r)
	}
}

func (reply Reply) sendError(w http.ResponseWriter) {
	if reply.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(reply.RetryAfter.Seconds())))
	}
	code := map[int]string{
		http.StatusBadRequest: "invalid_request_error", http.StatusUnauthorized: "invalid_api_key",
		http.StatusTooManyRequests: "rate_limit_exceeded",
	}[reply.Status]
	writeError(w, reply.Status, cmp.Or(code, "server_error"), cmp.Or(reply.Text, http.StatusText(reply.Status)))
}

func (reply Reply) sendWhole(w http.ResponseWriter, r *Request) {
	message := object{"role": "assistant", "content": reply.Text}
	if len(reply.Calls) > 0 {
		var calls []object
		for i, call := range reply.Calls {
			calls = append(calls, call.wire(r, i, call.Arguments))
		}
		message["tool_calls"] = calls
	}
	completion := envelope(r, "chat.completion", object{"index": 0, "message": message, "finish_reason": reply.finishReason()})
	completion["usage"] = reply.usage(r)
	body, _ := json.Marshal(completion)
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	if reply.Cut {
		_, _ = w.Write(body[:len(body)/2])
		breakConnection(w)
	}
	_, _ = w.Write(body) // the client may have gone
}

func (reply Reply) sendStream(w http.ResponseWriter, r *Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	emit := func(chunk object) {
		data, _ := json.Marshal(chunk)
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
	const kind = "chat.completion.chunk"
	deltas := reply.deltas(r)
	began := time.Now()
	for i, delta := range deltas {
		if reply.Cut && i == (len(deltas)+1)/2 {
			break
		}
		emit(envelope(r, kind, object{"index": 0, "delta": delta, "finish_reason": nil}))
		if reply.Pace > 0 {
			http.NewResponseController(w).Flush()
		}
		// Each chunk is due at a fixed time, so that on a busy machine thousands of late wake-ups do not add up.
		due := began.Add(time.Duration(i+1) * reply.Pace)
		if !r.pause(time.Until(due)) {
			return
		}
	}
	if reply.Cut {
		breakConnection(w)
	}
	emit(envelope(r, kind, object{"index": 0, "delta": object{}, "finish_reason": reply.finishReason()}))
	if r.includeUsage {
		last := envelope(r, kind)
		last["usage"] = reply.usage(r)
		emit(last)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}

// deltas cuts the reply into fragments, tool arguments included, as providers do.
func (reply Reply) deltas(r *Request) []object {
	const runesPerDelta = 24
	deltas := []object{{"role": "assistant", "content": ""}}
	if reply.Reasoning != "" {
		deltas = append(deltas, object{"reasoning_content": reply.Reasoning})
	}
	for part := range slices.Chunk([]rune(reply.Text), cmp.Or(reply.DeltaRunes, runesPerDelta)) {
		deltas = append(deltas, object{"content": string(part)})
	}
	for i, call := range reply.Calls {
		opening := call.wire(r, i, "")
		opening["index"] = i
		deltas = append(deltas, object{"tool_calls": []object{opening}})
		for part := range slices.Chunk([]rune(call.Arguments), runesPerDelta/2) {
			deltas = append(deltas, object{"tool_calls": []object{{"index": i, "function": object{"arguments": string(part)}}}})
		}
	}
	return deltas
}

func (call ToolCall) wire(r *Request, index int, arguments string) object {
	return object{
		"id": cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", r.Number, index)), "type": "function",
		"function": object{"name": call.Name, "arguments": arguments},
	}
}

func (reply Reply) finishReason() string {
	if reply.Truncated {
		return "length"
	}
	if len(reply.Calls) > 0 {
		return "tool_calls"
	}
	return "stop"
}

func (reply Reply) usage(r *Request) object {
	written := CountTokens(reply.Text)
	for _, call := range reply.Calls {
		written += CountTokens(call.Name + call.Arguments)
	}
	return object{"prompt_tokens": r.Tokens, "completion_tokens": written, "total_tokens": r.Tokens + written + reply.HiddenThinking}
}

func envelope(r *Request, kind string, choices ...object) object {
	return object{
		"id": fmt.Sprint("chatcmpl-", r.Number), "object": kind, "created": r.Started.Unix(),
		"model": r.Model, "choices": append([]object{}, choices...),
	}
}

func breakConnection(w http.ResponseWriter) {
	http.NewResponseController(w).Flush()
	panic(http.ErrAbortHandler)
}
