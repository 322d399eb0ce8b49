package drive

import (
	"context"
	"errors"
	"html"
	"net/http"
	"regexp"
	"slices"
	"time"

	"gatewayd/internal/platforms/feishu/api"
)

const (
	// MaxQuery is the length of the longest search, in characters.
	MaxQuery = 50

	maxMetadataBatch = 200
)

// Hit is one result of a search.
type Hit struct {
	Title, Summary, Kind, URL, Owner string
	Edited                           time.Time
}

var highlight = regexp.MustCompile(`</?hb?>`)

func withoutHighlights(text string) string {
	return html.UnescapeString(highlight.ReplaceAllString(text, ""))
}

// Search returns the best matches among the documents and wiki pages that the caller may open, and how many there are in all.
func (c Client) Search(ctx context.Context, query string) (hits []Hit, total int, err error) {
	if n := len([]rune(query)); n == 0 || n > MaxQuery {
		return nil, 0, invalid("a query must have 1 to %d characters; give a few keywords", MaxQuery)
	}
	body := struct {
		Query string   `json:"query"`
		Docs  struct{} `json:"doc_filter"`
		Wiki  struct{} `json:"wiki_filter"`
		Size  int      `json:"page_size"`
	}{Query: query, Size: 20}
	var data struct {
		Total int `json:"total"`
		Units []struct {
			Title   string `json:"title_highlighted"`
			Summary string `json:"summary_highlighted"`
			Meta    struct {
				Kind    string `json:"doc_types"`
				URL     string `json:"url"`
				Owner   string `json:"owner_name"`
				Updated int64  `json:"update_time"`
			} `json:"result_meta"`
		} `json:"res_units"`
	}
	if err := c.Caller.Call(ctx, post(ScopeSearch, "/search/v2/doc_wiki/search", nil, body), &data); err != nil {
		return nil, 0, err
	}
	for _, u := range data.Units {
		hits = append(hits, Hit{
			Title: withoutHighlights(u.Title), Summary: withoutHighlights(u.Summary),
			Kind: u.Meta.Kind, URL: u.Meta.URL, Owner: u.Meta.Owner, Edited: time.Unix(u.Meta.Updated, 0),
		})
	}
	return hits, max(data.Total, len(hits)), nil
}

type metadata struct {
	Found []struct {
		Token    string `json:"doc_token"`
		Type     Type   `json:"doc_type"`
		Title    string `json:"title"`
		URL      string `json:"url"`
		Modified string `json:"latest_modify_time"`
	} `json:"metas"`
	Failed []struct {
		Code int `json:"code"`
	} `json:"failed_list"`
}

func (m metadata) items() (items []Item) {
	for _, f := range m.Found {
		items = append(items, Item{Ref: Ref{Type: f.Type, Token: f.Token}, Title: f.Title, URL: f.URL, Edited: unixSeconds(f.Modified)})
	}
	return items
}

func (c Client) queryMetadata(ctx context.Context, refs []Ref) (data metadata, err error) {
	type requested struct {
		Token string `json:"doc_token"`
		Type  Type   `json:"doc_type"`
	}
	body := struct {
		Docs    []requested `json:"request_docs"`
		WithURL bool        `json:"with_url"`
	}{WithURL: true}
	for _, ref := range refs {
		body.Docs = append(body.Docs, requested{Token: ref.Token, Type: ref.Type})
	}
	err = c.Caller.Call(ctx, post(ScopeMetadata, "/drive/v1/metas/batch_query", nil, body), &data)
	return data, err
}

// Visible returns the title, link and edit time of those of refs that the caller may open, and leaves out the others.
func (c Client) Visible(ctx context.Context, refs []Ref) ([]Item, error) {
	var items []Item
	for batch := range slices.Chunk(refs, maxMetadataBatch) {
		data, err := c.queryMetadata(ctx, batch)
		if err != nil {
			return nil, err
		}
		items = append(items, data.items()...)
	}
	return items, nil
}

// Stat returns the title, link and edit time of one thing.
func (c Client) Stat(ctx context.Context, ref Ref) (Item, error) {
	data, err := c.queryMetadata(ctx, []Ref{ref})
	switch {
	case err != nil:
		return Item{}, err
	case len(data.Found) > 0:
		return data.items()[0], nil
	case len(data.Failed) > 0:
		return Item{}, &api.Error{Status: http.StatusOK, Code: data.Failed[0].Code, Msg: "no metadata for this document"}
	default:
		return Item{}, errors.New("the answer holds no metadata")
	}
}
