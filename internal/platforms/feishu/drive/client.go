// Package drive reads and writes what Feishu keeps in its cloud: documents, wikis, folders, sheets, Bitables,
// uploaded files, meeting transcripts and comments.
//
// A [Client] works with anyone's token, and sees what that person or app may see. [Client.Read] gives any link
// as Markdown, and [Client.Children] lists a wiki or a folder with edit times.
package drive

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"golang.org/x/text/encoding"

	"gatewayd/internal/documents"
)

// Request is one call to the open platform.
type Request struct {
	Method string
	Path   string // without "/open-apis"
	Query  url.Values
	Body   any    // sent as JSON, unless it is nil
	Scope  string // the narrowest scope that allows the call
	// Writes means that the call changes something. Repeatable then means that making it twice does no more than making it once.
	Writes, Repeatable bool
}

// Caller makes calls with one person's or one app's token, and waits out rate limits. Its errors wrap Feishu's refusals as [*api.Error].
type Caller interface {
	// Call decodes the "data" of the answer into data, unless that is nil.
	Call(ctx context.Context, r Request, data any) error
	// Download copies the answer to w, or fails with [chat.ErrTooLarge] once it passes limit bytes.
	Download(ctx context.Context, r Request, w io.Writer, limit int64) error
}

// FileReader turns an uploaded file into Markdown. [*documents.Reader] is one.
type FileReader interface {
	Read(ctx context.Context, file *os.File) (documents.Document, error)
}

// Client reads and writes through one caller. Only Caller is required. It keeps no state.
type Client struct {
	Caller Caller
	// Files reads uploaded PDF and Office files. Without it they are [Unreadable].
	Files FileReader
	// DetectEncoding says how an uploaded text file is encoded, or fails if these first bytes are no text. Without it such files are [Unreadable].
	DetectEncoding func(start []byte) (encoding.Encoding, error)
	// Site is the scheme and host of the links in a listing, such as "https://acme.feishu.cn", where Feishu gives none.
	Site string
	// Zone is the time zone of the dates in a document. The default is UTC. A Bitable has its own.
	Zone *time.Location
	// MaxRows is how many rows [Client.Read] takes from each sheet or table. The default is 20,000.
	MaxRows int
	// FollowReferences includes what a document shows of other documents: synced blocks and linked Bitables. Leave it
	// off if anyone but the token's owner will see the text, because those documents have permissions of their own.
	FollowReferences bool
}

func (c Client) zone() *time.Location {
	if c.Zone == nil {
		return time.UTC
	}
	return c.Zone
}

func get(scope, path string, query url.Values) Request {
	return Request{Method: http.MethodGet, Path: path, Query: query, Scope: scope}
}

func post(scope, path string, query url.Values, body any) Request {
	return Request{Method: http.MethodPost, Path: path, Query: query, Body: body, Scope: scope}
}

// write returns a POST that changes something. It is repeatable if it has a key.
func write(scope, path, key string, body any) Request {
	r := post(scope, path, url.Values{}, body)
	r.Writes = true
	if key != "" {
		r.Query.Set("client_token", key)
		r.Repeatable = true
	}
	return r
}

// page is one page of a list.
type page[T any] struct {
	Items []T    `json:"items"`
	More  bool   `json:"has_more"`
	Next  string `json:"page_token"`
	Total int    `json:"total"`
}

// maxPages ends a list whose pages never end. A page may be empty and still have a successor.
const maxPages = 2000

// list returns the items of a paged list, and stops asking for more once it has limit of them.
func list[T any](ctx context.Context, c Client, r Request, pageSize, limit int) (all page[T], err error) {
	query := url.Values{"page_size": {strconv.Itoa(min(pageSize, limit))}}
	maps.Copy(query, r.Query)
	r.Query = query
	for range maxPages {
		var p page[T]
		if err := c.Caller.Call(ctx, r, &p); err != nil {
			return page[T]{}, err
		}
		all.Items = append(all.Items, p.Items...)
		all.Total = p.Total
		all.More = p.More || len(all.Items) > limit
		if !p.More || len(all.Items) >= limit {
			all.Items = all.Items[:min(len(all.Items), limit)]
			return all, nil
		}
		query.Set("page_token", p.Next)
	}
	return page[T]{}, fmt.Errorf("%s has more than %d pages", r.Path, maxPages)
}

// listAll returns every item of a paged list.
func listAll[T any](ctx context.Context, c Client, r Request, pageSize int) ([]T, error) {
	all, err := list[T](ctx, c, r, pageSize, pageSize*maxPages)
	return all.Items, err
}

// Keys gives the idempotency key of each named write of one operation. A key has the form of a
// random UUID, which is all that Feishu accepts, and is the same when the operation is repeated.
type Keys func(write string) string

// unixSeconds reads a time that Feishu gives as a string. It returns the zero time if there is none.
func unixSeconds(text string) time.Time {
	seconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil || seconds <= 0 {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}
