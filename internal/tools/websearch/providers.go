package websearch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// A provider is the wire format of one search service.
type provider interface {
	describe() service
	newRequest(ctx context.Context, s search) (*http.Request, error)
	// parse reads the body of a successful response.
	parse(body []byte) ([]hit, error)
}

var providers = map[string]provider{"searxng": searxng{}, "bocha": bocha{}, "zhipu": zhipu{}, "tavily": tavily{}, "brave": brave{}}

// service holds a provider's address and limits.
type service struct {
	baseURL  string // empty for a service that the operator hosts
	path     string
	maxQuery int // characters
	// advice says what an HTTP status means at this service, where that is not the usual.
	advice map[int]string
}

// search is one query, with the settings that a request needs.
type search struct {
	endpoint string
	apiKey   string
	query    string
	count    int
}

type hit struct {
	title   string
	url     string
	snippet string
}

// commonHit is the form that SearXNG and Tavily share.
type commonHit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Content string `json:"content"`
}

func fromCommon(results []commonHit) (hits []hit) {
	for _, r := range results {
		hits = append(hits, hit{r.Title, r.URL, r.Content})
	}
	return hits
}

func (s search) get(ctx context.Context, parameters url.Values) (*http.Request, error) {
	return http.NewRequestWithContext(ctx, http.MethodGet, s.endpoint+"?"+parameters.Encode(), nil)
}

func (s search) post(ctx context.Context, body any) (*http.Request, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.endpoint, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+s.apiKey)
	return request, nil
}

type searxng struct{}

func (searxng) describe() service {
	return service{path: "/search", maxQuery: 400, advice: map[int]string{
		http.StatusForbidden: "the instance must list json under search.formats",
	}}
}

func (searxng) newRequest(ctx context.Context, s search) (*http.Request, error) {
	// At the start of a word, these characters choose an engine, a language or a timeout, or redirect to another site.
	words := strings.Fields(s.query)
	for i, word := range words {
		words[i] = strings.TrimLeft(word, "!?:<")
	}
	request, err := s.get(ctx, url.Values{"q": {strings.Join(words, " ")}, "format": {"json"}, "categories": {"general"}})
	if err == nil && s.apiKey != "" { // for a proxy in front of the instance
		request.Header.Set("Authorization", "Bearer "+s.apiKey)
	}
	return request, err
}

func (searxng) parse(body []byte) ([]hit, error) {
	var response struct {
		Error   string      `json:"error"`
		Results []commonHit `json:"results"`
		// Each item is an engine's name and its failure.
		Unresponsive [][]string `json:"unresponsive_engines"`
	}
	if err := json.Unmarshal(body, &response); err != nil {
		return nil, err
	}
	if response.Error != "" {
		return nil, errors.New(response.Error)
	}
	if len(response.Results) == 0 && len(response.Unresponsive) > 0 {
		return nil, fmt.Errorf("nothing was found, and these engines did not answer: %v", response.Unresponsive)
	}
	return fromCommon(response.Results), nil
}

type bocha struct{}

func (bocha) describe() service {
	return service{baseURL: "https://api.bochaai.com", path: "/v1/web-search", maxQuery: 400, advice: map[int]string{
		http.StatusForbidden: quotaSpent,
	}}
}

func (bocha) newRequest(ctx context.Context, s search) (*http.Request, error) {
	return s.post(ctx, struct {
		Query   string `json:"query"`
		Count   int    `json:"count"`
		Summary bool   `json:"summary"`
	}{s.query, s.count, true})
}

func (bocha) parse(body []byte) (hits []hit, err error) {
	var response struct {
		Code json.Number `json:"code"` // it comes as a number or as a string
		Data struct {
			WebPages struct {
				Value []struct{ Name, URL, Snippet, Summary string }
			}
		}
	}
	if err := json.Unmarshal(body, &response); err != nil {
		return nil, err
	}
	if code, _ := strconv.Atoi(response.Code.String()); code != http.StatusOK {
		return nil, &statusError{status: code, body: body}
	}
	for _, page := range response.Data.WebPages.Value {
		hits = append(hits, hit{page.Name, page.URL, cmp.Or(page.Summary, page.Snippet)})
	}
	return hits, nil
}

type zhipu struct{}

func (zhipu) describe() service {
	return service{baseURL: "https://open.bigmodel.cn", path: "/api/paas/v4/web_search", maxQuery: 70}
}

func (zhipu) newRequest(ctx context.Context, s search) (*http.Request, error) {
	return s.post(ctx, struct {
		Query  string `json:"search_query"`
		Engine string `json:"search_engine"`
		Intent bool   `json:"search_intent"`
		Count  int    `json:"count"`
	}{s.query, "search_std", false, s.count})
}

func (zhipu) parse(body []byte) (hits []hit, err error) {
	var response struct {
		Results []struct{ Title, Link, Content string } `json:"search_result"`
	}
	err = json.Unmarshal(body, &response)
	for _, r := range response.Results {
		hits = append(hits, hit{r.Title, r.Link, r.Content})
	}
	return hits, err
}

type tavily struct{}

func (tavily) describe() service {
	const planLimit = 432
	return service{baseURL: "https://api.tavily.com", path: "/search", maxQuery: 400, advice: map[int]string{planLimit: quotaSpent}}
}

func (tavily) newRequest(ctx context.Context, s search) (*http.Request, error) {
	return s.post(ctx, struct {
		Query      string `json:"query"`
		MaxResults int    `json:"max_results"`
	}{s.query, s.count})
}

func (tavily) parse(body []byte) ([]hit, error) {
	var response struct{ Results []commonHit }
	err := json.Unmarshal(body, &response)
	return fromCommon(response.Results), err
}

type brave struct{}

func (brave) describe() service {
	return service{baseURL: "https://api.search.brave.com", path: "/res/v1/web/search", maxQuery: 400}
}

func (brave) newRequest(ctx context.Context, s search) (*http.Request, error) {
	request, err := s.get(ctx, url.Values{"q": {s.query}, "count": {strconv.Itoa(s.count)}, "text_decorations": {"false"}})
	if err == nil {
		request.Header.Set("X-Subscription-Token", s.apiKey)
	}
	return request, err
}

func (brave) parse(body []byte) (hits []hit, err error) {
	var response struct {
		Web struct {
			Results []struct{ Title, URL, Description string }
		}
	}
	err = json.Unmarshal(body, &response)
	for _, r := range response.Web.Results {
		hits = append(hits, hit{html.UnescapeString(r.Title), r.URL, html.UnescapeString(highlights.Replace(r.Description))})
	}
	return hits, err
}

// highlights removes the tags with which Brave marks a query's words.
var highlights = strings.NewReplacer("<strong>", "", "</strong>", "")
