// Package operator calls gatewayd's API as the token's holder. It fails the
// test on any answer or event that the daemon's own OpenAPI file does not describe.
package operator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Client calls one daemon.
type Client struct {
	t          testing.TB
	url, token string
	described  *Description
}

// New returns a client of the daemon at url.
func New(t testing.TB, url, token string) *Client {
	t.Helper()
	c := &Client{t: t, url: url + "/api/v1", token: token}
	response := c.send(http.MethodGet, "/openapi.yaml", nil)
	defer response.Body.Close()
	source, err := io.ReadAll(response.Body)
	c.must(err)
	c.described, err = Parse(source)
	c.must(err)
	return c
}

func (c *Client) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// Body is a request's JSON.
type Body map[string]any

func (c *Client) send(method, path string, body Body, headers ...string) *http.Response {
	c.t.Helper()
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body)
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, bytes.NewReader(content))
	c.must(err)
	request.Close = true // a kept connection would not survive a restart
	for _, header := range append(headers, "Authorization: Bearer "+c.token, "Content-Type: application/json") {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
	}
	response, err := http.DefaultClient.Do(request)
	c.must(err)
	return response
}

// Do makes a call that must end with this status. Each header is written "Name: value".
func (c *Client) Do(status int, method, path string, body Body, headers ...string) Value {
	c.t.Helper()
	response := c.send(method, path, body, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	c.must(err)
	if response.StatusCode != status {
		c.t.Fatalf("%s %s: got %d %s, want %d", method, path, response.StatusCode, text, status)
	}
	var answer Value
	if len(text) > 0 {
		c.must(json.Unmarshal(text, &answer.json))
	}
	if err := c.described.checkAnswer(method, path, status, answer.json); err != nil {
		c.t.Errorf("%s %s answered %s\n%v", method, path, text, err)
	}
	return answer
}

// Get reads what must be there.
func (c *Client) Get(format string, args ...any) Value {
	c.t.Helper()
	return c.Do(http.StatusOK, http.MethodGet, fmt.Sprintf(format, args...), nil)
}

// Post is Do for the method POST.
func (c *Client) Post(status int, path string, body Body, headers ...string) Value {
	c.t.Helper()
	return c.Do(status, http.MethodPost, path, body, headers...)
}

// Await reads path until the value at key is want, and returns that answer.
func (c *Client) Await(path, key, want string) Value {
	c.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		answer := c.Get("%s", path)
		if answer.Text(key) == want {
			return answer
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("%s of %s is still not %q in %v", key, path, want, answer)
		}
	}
}

// Value is decoded JSON.
type Value struct{ json any }

func (v Value) String() string {
	if text, ok := v.json.(string); ok || v.json == nil {
		return text
	}
	encoded, _ := json.Marshal(v.json)
	return string(encoded)
}

// Text returns what a key such as "items.0.id" leads to, or "". In a list, * leads to
// every element, and their texts are joined by commas.
func (v Value) Text(key string) string {
	if key == "" {
		return v.String()
	}
	first, rest, _ := strings.Cut(key, ".")
	switch node := v.json.(type) {
	case map[string]any:
		return Value{node[first]}.Text(rest)
	case []any:
		var texts []string
		for i, element := range node {
			if first == "*" || first == strconv.Itoa(i) {
				texts = append(texts, Value{element}.Text(rest))
			}
		}
		return strings.Join(texts, ",")
	}
	return ""
}

// Expect checks pairs of a key and its text. A text that ends in … need only be contained.
func (v Value) Expect(t testing.TB, pairs ...string) Value {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		got, want := v.Text(pairs[i]), pairs[i+1]
		if part, partial := strings.CutSuffix(want, "…"); got != want && (!partial || !strings.Contains(got, part)) {
			t.Errorf("%s is %q, want %q, in %.2000v", pairs[i], got, want, v)
		}
	}
	return v
}
