package llm_test

import (
	"net/http"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/transcript"
	"gatewayd/test/model"
)

func holds(part string) func(*model.Request) bool {
	return func(r *model.Request) bool { return strings.Contains(string(r.Body), part) }
}

func lacks(part string) func(*model.Request) bool {
	return func(r *model.Request) bool { return !holds(part)(r) }
}

func refusing(when func(*model.Request) bool, status int, message string) model.Script {
	return func(r *model.Request) model.Reply {
		if when(r) {
			return model.Reply{Status: status, Text: message}
		}
		return model.Reply{Text: "ok"}
	}
}

// complexRequest has something for a server to object to: two images, reasoning, a call and a schema.
func complexRequest(t *testing.T) llm.Request {
	req := withImages(t, "a.png")
	req.Tools = []llm.Tool{{Name: "f", Schema: []byte(`{"properties":{"x":{"$ref":"#/$defs/x"}},"$defs":{"x":{}}}`)}}
	req.Messages = append(req.Messages,
		said(transcript.Assistant{Reasoning: transcript.Reasoning{Text: "hmm"}, Calls: []transcript.Call{{ID: "call_1", Name: "f"}}}),
		result("call_1", "ok"), said(transcript.Assistant{Text: "done"}), user("and"), req.Messages[0])
	return req
}

func TestRefusedRequestsAreAdapted(t *testing.T) {
	const glm = "https://api.z.ai"
	for _, tt := range []struct {
		message       string
		when          func(*model.Request) bool
		config        llm.Config
		first, second int // how many requests each of two calls takes
		images        int // how many are shown in the end
	}{
		{"reasoning_content must be passed back", lacks("hmm"), llm.Config{}, 2, 1, 2},
		{"property 'reasoning_content' is unsupported", holds("hmm"), llm.Config{BaseURL: glm}, 2, 1, 2},
		{"Function call is missing a thought_signature", lacks("thought_signature"), llm.Config{}, 2, 1, 2},
		{"Use 'max_completion_tokens' instead", holds(`"max_tokens"`), llm.Config{MaxTokens: 9}, 2, 1, 2},
		{"invalid temperature", holds("temperature"), llm.Config{Temperature: new(0.0)}, 2, 1, 2},
		{"unknown field stream_options", holds("stream_options"), llm.Config{}, 2, 1, 2},
		{"Function tools with reasoning_effort are not supported", lacks(`"reasoning_effort":"none"`), llm.Config{}, 2, 1, 2},
		{"Tool call id was call_1 but must have a length of 9", holds("call_1"), llm.Config{}, 2, 1, 2},
		{"not a valid moonshot flavored json schema", holds("$ref"), llm.Config{}, 2, 1, 2},
		{"Conversation roles must alternate", holds(`"content":"and"`), llm.Config{}, 2, 1, 2},
		{"cache_control is not permitted", holds("cache_control"), llm.Config{API: "anthropic"}, 2, 1, 2},
		{"max_tokens is too large", lacks(`"max_tokens":1024`), llm.Config{MaxTokens: 99999}, 3, 3, 2},
		{"unknown variant image_url", holds("image_url"), llm.Config{}, 2, 1, 0},
		{"unknown variant image_url, whatever the setting", holds("image_url"), llm.Config{Vision: "true"}, 2, 2, 0},
		{"Could not process image", func(r *model.Request) bool { return images(r) > 1 }, llm.Config{}, 2, 2, 1},
		{"no reason, but it is the reasoning", holds("hmm"), llm.Config{BaseURL: glm}, 2, 2, 2},
		{"no reason, but it is the pictures", holds("image_url"), llm.Config{BaseURL: glm}, 4, 1, 0},
		{"Content Exists Risk", holds("image_url"), llm.Config{}, 3, 3, 0},
	} {
		t.Run(tt.message, func(t *testing.T) {
			client, server := strict(t, tt.config, refusing(tt.when, http.StatusBadRequest, tt.message))
			for _, want := range []int{tt.first, tt.first + tt.second} {
				complete(t, client, complexRequest(t))
				if got := last(server); got.Number != want || images(&got) != tt.images {
					t.Errorf("answered at request %d, want %d, with %d images", got.Number, want, images(&got))
				}
			}
		})
	}
}

func TestRefusalsThatRemain(t *testing.T) {
	for _, tt := range []struct {
		status   int
		message  string
		want     llm.ErrorKind
		requests int
	}{
		{400, "no reason", llm.BadRequest, 3},
		{400, "max_completion_tokens, whichever way", llm.BadRequest, 4},
		{400, "Content Exists Risk", llm.Moderation, 3},
		{400, "prompt is too long", llm.Overflow, 1},
		{413, "too many bytes", llm.Overflow, 3},
	} {
		client, server := strict(t, llm.Config{}, refusing(holds(""), tt.status, tt.message))
		_, err := client.Complete(t.Context(), complexRequest(t))
		if llm.KindOf(err) != tt.want || last(server).Number != tt.requests || client.ImageMode(false) != llm.SendImages {
			t.Errorf("%s: got %v after %d requests, and sight %d", tt.message, err, last(server).Number, client.ImageMode(false))
		}
	}
}

func TestEditedThinkingIsStripped(t *testing.T) {
	client, server := strict(t, llm.Config{API: "anthropic"},
		func(*model.Request) model.Reply { return model.Reply{Text: "ok", Reasoning: "hmm"} })
	req := ask("hi")
	answer := complete(t, client, req)
	answer.Reasoning.Opaque = []byte(strings.ReplaceAll(string(answer.Reasoning.Opaque), "hmm", "hm"))
	req.Messages = append(req.Messages, said(answer), user("more"))
	complete(t, client, req)
	if got := last(server); got.Number != 3 || holds("thinking")(&got) {
		t.Errorf("request %d was %s", got.Number, got.Body)
	}
}

func TestCallsOutOfPlace(t *testing.T) {
	for name, tt := range map[string]struct {
		reply    model.Reply
		noCalls  bool
		requests int
		reminder string
	}{
		"leaked":              {model.Reply{Text: "One moment.<minimax:tool_call>f"}, false, 2, "written as text"},
		"forbidden":           {model.Call("f", nil), true, 2, "No tool can be called"},
		"forbidden with text": {model.Reply{Text: "ok", Calls: model.Call("f", nil).Calls}, true, 1, "hi"},
	} {
		client, server := strict(t, llm.Config{}, func(r *model.Request) model.Reply {
			if r.Number == 1 {
				return tt.reply
			}
			return model.Reply{Text: "ok"}
		})
		req := ask("hi")
		req.Tools, req.NoCalls = []llm.Tool{{Name: "f"}}, tt.noCalls
		answer, got := complete(t, client, req), last(server)
		if answer.Text != "ok" || answer.Calls != nil || got.Number != tt.requests || !strings.Contains(got.Unanswered(), tt.reminder) {
			t.Errorf("%s: got %+v for request %d: %s", name, answer, got.Number, got.Body)
		}
	}
}
