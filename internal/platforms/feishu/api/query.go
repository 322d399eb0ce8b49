package api

import (
	"context"
	"net/http"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
)

// Get reads a resource and decodes the "data" field of the response into data. The id replaces ":id" in the path.
func (c *Client) Get(ctx context.Context, op Operation, path, id string, query larkcore.QueryParams, data any) error {
	result := struct {
		Data any `json:"data"`
	}{data}
	return c.Call(ctx, op, newGetRequest(path, larkcore.PathParams{"id": id}, query), &result)
}

func newGetRequest(path string, params larkcore.PathParams, query larkcore.QueryParams) *larkcore.ApiReq {
	return &larkcore.ApiReq{HttpMethod: http.MethodGet, ApiPath: path, PathParams: params, QueryParams: query}
}

// EachItem calls visit for the items of a paged list, until visit returns false or maxPages of fifty items have been read.
func EachItem[T any](
	ctx context.Context, c *Client, op Operation, path string, query larkcore.QueryParams, maxPages int, visit func(T) bool,
) error {
	query.Set("page_size", "50")
	for range maxPages {
		var page struct {
			Items []T    `json:"items"`
			More  bool   `json:"has_more"`
			Next  string `json:"page_token"`
		}
		if err := c.Get(ctx, op, path, "", query, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			if !visit(item) {
				return nil
			}
		}
		if !page.More {
			break
		}
		query.Set("page_token", page.Next)
	}
	return nil
}
