package completions

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/gateway/turns"
	"gatewayd/internal/transcript"
)

const (
	maxBody     = 32 << 20 // a history carries its pictures
	maxMessages = 10_000
	maxImages   = 100
)

// request holds the fields that gatewayd reads. Others, such as temperature, are ignored: the model's configuration sets them.
type request struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`

	// These are read only to refuse what an agent cannot promise.
	N              int `json:"n"`
	ToolChoice     any `json:"tool_choice"`
	ResponseFormat struct {
		Type string `json:"type"`
	} `json:"response_format"`
}

type message struct {
	Role       string `json:"role"`
	Content    parts  `json:"content"`
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string `json:"id"`
		Function struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
		} `json:"function"`
	} `json:"tool_calls"`
}

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Refusal  string `json:"refusal"`
	ImageURL struct {
		URL string `json:"url"`
	} `json:"image_url"`
}

// parts is a message's content, which may be written as a bare string.
type parts []part

func (p *parts) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]part)(p))
	}
	*p = parts{{Type: "text"}}
	return json.Unmarshal(data, &(*p)[0].Text)
}

func (r request) check() error {
	switch {
	case r.Model == "":
		return errors.New("model is required: /v1/models lists them")
	case len(r.Messages) > maxMessages:
		return fmt.Errorf("there are more than %d messages", maxMessages)
	case r.N > 1:
		return errors.New("n must be 1")
	case r.ToolChoice != nil && r.ToolChoice != "auto" && r.ToolChoice != "none":
		return errors.New("tool_choice must be auto or none: an agent uses its own tools, and never calls the client's")
	case r.ResponseFormat.Type != "" && r.ResponseFormat.Type != "text":
		return errors.New("response_format must be text")
	}
	return nil
}

// statelessTurn returns a turn with the request's history and system prompt.
func (r request) statelessTurn() (turn turns.StatelessTurn, err error) {
	if err := r.check(); err != nil {
		return turn, err
	}
	var prompts []string
	images := 0
	for i, m := range r.Messages {
		converted, err := m.historyMessage()
		images += len(converted.Images)
		switch {
		case err != nil:
			return turn, fmt.Errorf("messages[%d]: %w", i, err)
		case images > maxImages:
			return turn, fmt.Errorf("there are more than %d images", maxImages)
		case m.Role == "system" || m.Role == "developer":
			prompts = append(prompts, converted.Text)
		case strings.TrimSpace(converted.Text) != "" || converted.Images != nil || converted.Calls != nil || converted.Role == transcript.RoleTool:
			turn.History = append(turn.History, converted)
		}
	}
	if len(turn.History) == 0 || turn.History[len(turn.History)-1].Role != transcript.RoleUser {
		return turn, errors.New("the messages must end with a user's that is not empty")
	}
	turn.Prompt = strings.Join(prompts, "\n\n")
	return turn, nil
}

func (m message) historyMessage() (turns.HistoryMessage, error) {
	converted := turns.HistoryMessage{Role: transcript.Role(m.Role), CallID: m.ToolCallID}
	switch m.Role {
	case "system", "developer", "user", "tool":
	case "assistant":
		for _, call := range m.ToolCalls {
			converted.Calls = append(converted.Calls, transcript.Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
	default:
		return converted, fmt.Errorf("the role %.40q is none of system, developer, user, assistant and tool", m.Role)
	}
	var texts []string
	for _, p := range m.Content {
		switch {
		case p.Type == "text" || p.Type == "refusal":
			texts = append(texts, p.Text+p.Refusal)
		case p.Type == "image_url" && m.Role == "user":
			image, err := decodeImage(p.ImageURL.URL)
			if err != nil {
				return converted, err
			}
			converted.Images = append(converted.Images, image)
		default:
			return converted, fmt.Errorf("a part of type %.40q is not supported here", p.Type)
		}
	}
	converted.Text = strings.Join(texts, "\n")
	return converted, nil
}

// decodeImage accepts only data: URLs, so that a request cannot make the daemon fetch anything.
func decodeImage(url string) ([]byte, error) {
	kind, encoded, _ := strings.Cut(url, ";base64,")
	image, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(image) == 0 || !strings.HasPrefix(kind, "data:") {
		return nil, errors.New("an image must be a data: URL in base64")
	}
	return image, nil
}
