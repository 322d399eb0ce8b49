package completions

import (
	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/transcript"
)

// A completion is a whole answer, or a chunk of one.
type completion struct {
	ID      string   `json:"id"`
	Object  string   `json:"object"`
	Created int64    `json:"created"`
	Model   string   `json:"model"`
	Choices []choice `json:"choices"`
	Usage   *usage   `json:"usage,omitempty"`
}

type choice struct {
	Index        int      `json:"index"`
	Message      *content `json:"message,omitempty"`
	Delta        *content `json:"delta,omitempty"`
	FinishReason *string  `json:"finish_reason"`
}

type content struct {
	Role    string `json:"role,omitempty"`
	Content string `json:"content"`
}

type usage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
	Details    struct {
		Cached int `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
}

func usageOf(result turns.StatelessResult) *usage {
	u := &usage{Prompt: result.Usage.Input, Completion: result.Usage.Output, Total: result.Usage.Total()}
	u.Details.Cached = result.Usage.Cached
	return u
}

// finishReason is "length" for all that a limit cut short: the output cap, a budget, the guardrail.
func finishReason(result turns.StatelessResult) *string {
	if result.Outcome == transcript.Blocked {
		return new("content_filter")
	}
	if result.Incomplete || result.Outcome != transcript.Answered {
		return new("length")
	}
	return new("stop")
}
