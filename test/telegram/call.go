package telegram

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
)

const maxRequestBytes = maxUploadBytes + 1<<20

// call is one request. Its parameters may have come as a query, a form or JSON.
type call struct {
	*http.Request
	method  string
	params  map[string]string // objects and arrays as JSON
	uploads map[string]*File
	fault   FaultKind
}

func readCall(w http.ResponseWriter, r *http.Request) (*call, *apiError) {
	c := &call{Request: r, method: methodOf(r), params: map[string]string{}, uploads: map[string]*File{}}
	r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
	err := c.readForm()
	if err == nil && strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		err = c.readJSON()
	}
	if err == nil {
		_, err = io.Copy(io.Discard, r.Body) // net/http notices a disconnect only once the body is read
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return c, errTooLarge()
	}
	if err != nil {
		return c, badRequest(err.Error())
	}
	return c, nil
}

func (c *call) readForm() error {
	if err := c.ParseMultipartForm(maxRequestBytes); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return err
	}
	for name := range c.Form {
		c.params[name] = c.Form.Get(name)
	}
	if c.MultipartForm == nil {
		return nil
	}
	for name, headers := range c.MultipartForm.File {
		content, err := headers[0].Open() // in memory
		if err != nil {
			return err
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		c.uploads[name] = &File{Name: headers[0].Filename, Data: data}
	}
	return nil
}

func (c *call) readJSON() error {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(c.Body).Decode(&fields); err != nil {
		return err
	}
	for name, raw := range fields {
		var text string
		if json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		c.params[name] = text
	}
	return nil
}

// number returns an integer parameter, or 0 if it is missing or not a number.
func (c *call) number(name string) int {
	n, _ := strconv.Atoi(c.params[name])
	return n
}

// decode reads a parameter that holds JSON, if it was given.
func (c *call) decode(name string, into any) *apiError {
	if text := c.params[name]; text != "" && json.Unmarshal([]byte(text), into) != nil {
		return badRequest("can't parse " + name + " JSON object")
	}
	return nil
}
