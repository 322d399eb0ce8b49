package wire

import (
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"gatewayd/internal/llm"
)

// maxModelList bounds a list of models, at several times the size of OpenRouter's.
const maxModelList = 16 << 20

// Bearer returns the header that carries a key, which may be empty.
func Bearer(key string) http.Header {
	if key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + key}}
}

// GetModels returns the sorted names of the models that are listed at path under the base URL. Every error is
// an [*llm.Error].
func (e *Endpoint) GetModels(ctx context.Context, header http.Header, path string, query url.Values) ([]string, error) {
	address, err := url.JoinPath(e.baseURL, path)
	if err != nil {
		return nil, unreachable(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, unreachable(err)
	}
	params := request.URL.Query()
	maps.Copy(params, query)
	request.URL.RawQuery = params.Encode()
	e.setHeaders(request, header)
	response, err := e.client.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, refusalOf(response)
	}

	var list struct{ Data []struct{ ID string } }
	if err := json.NewDecoder(io.LimitReader(response.Body, maxModelList)).Decode(&list); err != nil {
		return nil, &llm.Error{Kind: llm.NoResponse, Detail: "the answer is not a list of models: " + err.Error()}
	}
	var names []string
	for _, model := range list.Data {
		if model.ID != "" {
			names = append(names, strings.TrimPrefix(model.ID, "models/")) // Gemini lists its models with this prefix
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
