package moderator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"gatewayd/internal/outbound"
)

const (
	maxResponseBytes = 1 << 20
	maxIdleSockets   = 32
)

// A service calls the company's moderation service, in OpenAI's moderations protocol.
type service struct {
	config Config
	agent  string
	client *http.Client
}

func newService(agent string, config Config) *service {
	client := outbound.NewHTTPClient(maxIdleSockets)
	client.Timeout = config.Timeout
	return &service{config: config, agent: agent, client: client}
}

type serviceRequest struct {
	Input string `json:"input"`
}

type serviceResponse struct {
	Results []struct {
		Flagged    *bool           `json:"flagged"`
		Categories map[string]bool `json:"categories"`
	} `json:"results"`
}

// ask returns whether the service flags a text, and for which categories.
func (s *service) ask(ctx context.Context, direction Direction, text string) (flagged bool, categories string, err error) {
	body, err := json.Marshal(serviceRequest{Input: text})
	if err != nil {
		return false, "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.config.URL, bytes.NewReader(body))
	if err != nil {
		return false, "", err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-Gatewayd-Agent", s.agent)
	request.Header.Set("X-Gatewayd-Direction", string(direction))
	request.Header["Idempotency-Key"] = nil // net/http then repeats a request whose idle socket had closed, and sends no such header
	if s.config.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+s.config.APIKey)
	}
	response, err := s.client.Do(request)
	if err != nil {
		return false, "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return false, "", fmt.Errorf("it answered HTTP %d", response.StatusCode)
	}
	var answer serviceResponse
	if err := json.NewDecoder(io.LimitReader(response.Body, maxResponseBytes)).Decode(&answer); err != nil {
		return false, "", fmt.Errorf("its answer cannot be read: %w", err)
	}
	return answer.verdict()
}

var errNoVerdict = errors.New(`its answer is not of the form {"results": [{"flagged": false}]}`)

// verdict requires every result to say whether it is flagged, so that an error page with status 200 passes nothing.
func (r serviceResponse) verdict() (flagged bool, categories string, err error) {
	if len(r.Results) == 0 {
		return false, "", errNoVerdict
	}
	var names []string
	for _, result := range r.Results {
		if result.Flagged == nil {
			return false, "", errNoVerdict
		}
		flagged = flagged || *result.Flagged
		for name, applies := range result.Categories {
			if applies {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return flagged, strings.Join(slices.Compact(names), ", "), nil
}
