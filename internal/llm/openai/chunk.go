package openai

import (
	"bytes"
	"encoding/json"

	"github.com/go-json-experiment/json/jsontext"
	fastjson "github.com/go-json-experiment/json/v1"

	"gatewayd/internal/llm/wire"
	"gatewayd/internal/transcript"
)

// chunk is an event of a stream, or a whole completion.
type chunk struct {
	Choices []struct {
		Delta        delta  `json:"delta"`
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
		Usage        usage  `json:"usage"` // Kimi
	} `json:"choices"`
	Usage usage `json:"usage"`

	Error    json.RawMessage `json:"error"`
	Object   string          `json:"object"` // "error" in older vLLM
	BaseResp struct {
		StatusCode int `json:"status_code"`
	} `json:"base_resp"` // MiniMax
}

func (c *chunk) failed() bool {
	switch string(c.Error) {
	case "", "null", "{}", `""`, "false":
		return c.Object == "error" || c.BaseResp.StatusCode != 0
	}
	return true
}

type delta struct {
	Content          content     `json:"content"`
	Refusal          string      `json:"refusal"`
	ReasoningContent string      `json:"reasoning_content"`
	Reasoning        string      `json:"reasoning"`
	ReasoningDetails []detail    `json:"reasoning_details"`
	ToolCalls        []callDelta `json:"tool_calls"`
}

// content is a string, or a list of parts of which some may be thinking (Mistral).
type content struct{ text, thinking string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		text, _ := jsontext.AppendUnquote(nil, data) // the only error left says that it has replaced invalid UTF-8
		c.text = string(text)
		return nil
	}
	var parts []struct {
		Text     string
		Thinking []struct{ Text string }
	}
	err := fastjson.Unmarshal(data, &parts)
	var text, thinking bytes.Buffer
	for _, part := range parts {
		text.WriteString(part.Text)
		for _, thought := range part.Thinking {
			thinking.WriteString(thought.Text)
		}
	}
	c.text = text.String()
	c.thinking = thinking.String()
	return err
}

type callDelta struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content"` // Gemini's thought signature
}

// arguments should be a string that holds JSON; some servers send the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return fastjson.Unmarshal(data, (*string)(a))
	}
	*a = arguments(data)
	return nil
}

type usage struct {
	Prompt     wire.Tokens `json:"prompt_tokens"`
	Completion wire.Tokens `json:"completion_tokens"`
	Total      wire.Tokens `json:"total_tokens"`
	Details    struct {
		Cached     wire.Tokens `json:"cached_tokens"`
		CacheWrite wire.Tokens `json:"cache_write_tokens"` // OpenRouter
	} `json:"prompt_tokens_details"`
	CacheHit wire.Tokens `json:"prompt_cache_hit_tokens"` // DeepSeek
	Cached   wire.Tokens `json:"cached_tokens"`           // Kimi
}

func (u usage) tokens() transcript.Usage {
	cached := min(max(u.Details.Cached, u.CacheHit, u.Cached), u.Prompt)
	output := u.Completion
	if u.Prompt > 0 {
		output = max(output, u.Total-u.Prompt) // Gemini and xAI count thinking only in the total
	}
	return transcript.Usage{Input: int(u.Prompt), Cached: int(cached), Output: int(output)}
}

// cacheWritten returns the part of the input that was written to a cache.
func (u usage) cacheWritten() int {
	return min(int(u.Details.CacheWrite), int(u.Prompt)-u.tokens().Cached)
}
