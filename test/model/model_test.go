package model

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func listen(t *testing.T, options Options) *Server {
	s, err := Listen("127.0.0.1:0", options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func ask(s *Server, timeout time.Duration, fields string) (status int, body string, err error) {
	resp, err := (&http.Client{Timeout: timeout}).Post(s.URL+"/chat/completions", "application/json",
		strings.NewReader(`{"model":"m",`+fields+`}`))
	if err != nil {
		return 0, "", err
	}
	defer resp.Body.Close()
	data, err := io.ReadAll(resp.Body)
	return resp.StatusCode, string(data), err
}

const user = `{"role":"user","content":"hi"}`

func TestStrictness(t *testing.T) {
	const (
		call   = `{"role":"assistant","content":null,"tool_calls":[{"id":"c1","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"c1","content":"done"}`
	)
	s := listen(t, Options{ContextWindow: 100})
	for name, c := range map[string]struct {
		messages []string
		status   int
	}{
		"answered call":    {[]string{user, call, result}, 200},
		"empty tool_calls": {[]string{user, `{"role":"assistant","content":"x","tool_calls":[]}`, user}, 400},
		"empty assistant":  {[]string{user, `{"role":"assistant","content":""}`, user}, 400},
		"orphan result":    {[]string{user, result}, 400},
		"repeated result":  {[]string{user, call, result, result}, 400},
		"unanswered call":  {[]string{user, call}, 400},
		"late result":      {[]string{user, call, user, result}, 400},
		"ASCII that fits":  {[]string{`{"role":"user","content":"` + strings.Repeat("a", 300) + `"}`}, 200},
		"CJK overflow":     {[]string{`{"role":"user","content":"` + strings.Repeat("字", 300) + `"}`}, 400},
	} {
		if status, body, err := ask(s, time.Minute, `"messages":[`+strings.Join(c.messages, ",")+`]`); status != c.status {
			t.Errorf("%s: HTTP %d %s (%v), want %d", name, status, body, err, c.status)
		}
	}
}

func TestCutReply(t *testing.T) {
	s := listen(t, Options{Script: func(*Request) Reply { return Reply{Text: strings.Repeat("word ", 50), Cut: true} }})
	for _, stream := range []string{"true", "false"} {
		if _, body, err := ask(s, time.Minute, `"stream":`+stream+`,"messages":[`+user+`]`); err == nil || !strings.Contains(body, "word") {
			t.Errorf("stream=%s: got %q and error %v, want part of the text and an error", stream, body, err)
		}
	}
}

func TestHangUpIsRecorded(t *testing.T) {
	s := listen(t, Options{Script: func(*Request) Reply { return Reply{Delay: time.Minute} }})
	if _, _, err := ask(s, 500*time.Millisecond, `"messages":[`+user+`]`); err == nil {
		t.Fatal("the request was answered before its delay had passed")
	}
	for range 100 {
		if requests := s.Requests(); len(requests) == 1 && requests[0].HungUp {
			return
		}
		time.Sleep(50 * time.Millisecond)
	}
	t.Errorf("recorded %+v", s.Requests())
}
