package api

import (
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-chi/chi/v5"

	"gatewayd/internal/server/rest"
	"gatewayd/internal/store"
)

const (
	maxBody = 2 << 20
	// maxName bounds, in characters, an id, a key or a search.
	maxName = 200

	defaultPage = 50
	maxPage     = 200
)

// A request reads and validates its own parameters. The first invalid one is recorded
// in err, so a handler reads all of them and checks err once before it acts.
type request struct {
	*http.Request
	w   http.ResponseWriter
	db  store.Queries
	err error
}

func (r *request) refuse(status int, format string, args ...any) {
	if r.err == nil {
		r.err = rest.Refuse(status, format, args...)
	}
}

// expect refuses the request unless a condition holds.
func (r *request) expect(holds bool, format string, args ...any) {
	if !holds {
		r.refuse(http.StatusBadRequest, format, args...)
	}
}

func (r *request) readBody(into any) {
	if refusal := rest.Read(r.w, r.Request, maxBody, into); refusal != nil && r.err == nil {
		r.err = refusal
	}
}

// identifier checks a text that is to be looked up or stored as an id.
func (r *request) identifier(field, text string) string {
	r.expect(utf8.RuneCountInString(text) <= maxName, "%s is over the limit of %d characters", field, maxName)
	r.expect(utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl), "%s must be UTF-8 with no control characters", field)
	return text
}

func (r *request) required(field, text string) string {
	r.expect(text != "", "%s is required", field)
	return r.identifier(field, text)
}

func (r *request) query(key string) string { return r.identifier(key, r.URL.Query().Get(key)) }

// choice returns a query parameter that has one of some values. The first is its default.
func (r *request) choice(key string, values ...string) string {
	value := r.query(key)
	if value == "" {
		return values[0]
	}
	r.expect(slices.Contains(values, value), "%s must be one of %s", key, strings.Join(values, ", "))
	return value
}

func (r *request) integer(field, text string, least, most int64) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if most == math.MaxInt64 {
		r.expect(err == nil && least <= n, "%s must be a whole number from %d up", field, least)
	}
	r.expect(err == nil && least <= n && n <= most, "%s must be a whole number from %d to %d", field, least, most)
	return n
}

// count returns a query parameter that is a number from 1 to most.
func (r *request) count(key string, fallback, most int) int {
	if text := r.query(key); text != "" {
		return int(r.integer(key, text, 1, int64(most)))
	}
	return fallback
}

func (r *request) id() int64 { return r.integer("id", chi.URLParam(r.Request, "id"), 1, math.MaxInt64) }

func (r *request) limit() int { return r.count("limit", defaultPage, maxPage) }

const badCursor = "cursor must be the next of an earlier page"

// idCursor returns the cursor of a list that is in descending order of id.
func (r *request) idCursor() int64 {
	text := r.query("cursor")
	if text == "" {
		return math.MaxInt64
	}
	id, err := strconv.ParseInt(text, 10, 64)
	r.expect(err == nil && id > 0, badCursor)
	return id
}

type list[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next,omitempty"`
	// NamesPending means that a search may have missed someone, whose name the platform has not given yet.
	NamesPending bool `json:"names_pending,omitempty"`
}

// listOf converts each row to an item. The list of items is never null in JSON.
func listOf[R, T any](rows []R, show func(R) T) list[T] {
	items := make([]T, len(rows))
	for i, row := range rows {
		items[i] = show(row)
	}
	return list[T]{Items: items}
}

// pageOf is listOf for rows in descending order of id. The caller reads limit+1 rows: the extra one shows that there is a next page.
func pageOf[R, T any](rows []R, limit int, id func(R) int64, show func(R) T) list[T] {
	page := listOf(rows[:min(len(rows), limit)], show)
	if len(rows) > limit {
		page.Next = strconv.FormatInt(id(rows[limit-1]), 10)
	}
	return page
}

// excerpt returns the beginning of a text, on one line.
func excerpt(text string) string {
	const most = 120
	runes := []rune(strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), 16*most)], "")), " "))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}
