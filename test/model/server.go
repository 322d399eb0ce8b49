// Package model provides a scripted server of the chat-completions, Messages and Responses protocols,
// as strict about its input as the strictest providers, and a minimal MCP server.
package model

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// object is a JSON object.
type object = map[string]any

// Script decides the reply to a valid request. Calls run concurrently and may block.
type Script func(*Request) Reply

// Echo repeats what the user last said.
func Echo(r *Request) Reply { return Reply{Text: "echo: " + r.Unanswered()} }

// Options configure a [Server].
type Options struct {
	Script        Script   // default: [Echo]
	ContextWindow int      // in tokens; 0 is unlimited
	Models        []string // what /v1/models lists; default: test-model
	Forget        bool     // record no requests, for long runs
}

// Server is a scripted model.
type Server struct {
	// URL is the base URL; it ends in /v1.
	URL string

	options Options
	http    *http.Server

	transcriptions atomic.Int64

	mu       sync.Mutex
	count    int
	requests []Request
}

// Listen starts a model on addr, such as "127.0.0.1:0".
func Listen(addr string, options Options) (*Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, err
	}
	if options.Script == nil {
		options.Script = Echo
	}
	if options.Models == nil {
		options.Models = []string{"test-model"}
	}
	s := &Server{URL: "http://" + listener.Addr().String() + "/v1", options: options}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	mux.HandleFunc("POST /v1/messages", s.complete)
	mux.HandleFunc("POST /v1/responses", s.complete)
	mux.HandleFunc("POST /v1/audio/transcriptions", s.transcribe)
	mux.HandleFunc("GET /v1/models", s.listModels)
	s.http = &http.Server{Handler: mux}
	go func() { _ = s.http.Serve(listener) }() // ends with Close
	return s, nil
}

// Close stops the server and ends the context of every open request.
func (s *Server) Close() { s.http.Close() }

// Requests lists the requests so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]Request(nil), s.requests...)
}

// record numbers a new request or updates a known one.
func (s *Server) record(r *Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Number == 0 {
		s.count++
		r.Number = s.count
	}
	switch {
	case s.options.Forget:
	case r.Number > len(s.requests):
		s.requests = append(s.requests, *r)
	default:
		s.requests[r.Number-1] = *r
	}
}

func (s *Server) listModels(w http.ResponseWriter, _ *http.Request) {
	var models []object
	for _, name := range s.options.Models {
		models = append(models, object{"id": name, "object": "model"})
	}
	writeJSON(w, http.StatusOK, object{"object": "list", "data": models})
}

func (s *Server) complete(w http.ResponseWriter, hr *http.Request) {
	r := &Request{
		Started: time.Now(), ctx: hr.Context(),
		APIKey: strings.TrimPrefix(hr.Header.Get("Authorization"), "Bearer "),
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, hr.Body, 64<<20))
	if err != nil {
		return
	}
	r.Body = body
	r.Anthropic = hr.URL.Path == "/v1/messages"
	parse := r.parse
	if r.Anthropic {
		r.APIKey = hr.Header.Get("X-Api-Key")
		parse = r.parseMessages
	}
	r.Responses = hr.URL.Path == "/v1/responses"
	if r.Responses {
		parse = r.parseResponses
	}
	code := "invalid_request_error"
	err = parse(body)
	if err == nil {
		err = checkTools(r.Definitions)
	}
	if window := s.options.ContextWindow; err == nil && window > 0 && r.Tokens > window {
		code = "context_length_exceeded"
		//nolint:staticcheck // clients match on the provider's wording
		err = fmt.Errorf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens. "+
			"Please reduce the length of the messages.", window, r.Tokens)
	}
	s.record(r)
	defer func() {
		r.Ended = time.Now()
		s.record(r)
	}()
	if err != nil {
		r.Status = http.StatusBadRequest
		r.Rejected = err.Error()
		writeError(w, r.Status, code, r.Rejected)
		return
	}
	s.options.Script(r).send(w, r)
}

func writeError(w http.ResponseWriter, status int, code, message string) {
	kind := "invalid_request_error"
	if status != http.StatusBadRequest {
		kind = code
	}
	writeJSON(w, status, object{"error": object{"message": message, "type": kind, "code": code, "param": nil}})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}
