// Package collector receives spans as an OpenTelemetry collector does, by OTLP over HTTP.
package collector

import (
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Span is a span as the collector received it. Its ids are in hexadecimal.
type Span struct {
	Trace, ID, Parent string
	Name              string
	Failed            bool
	// Attributes holds the span's attributes and its resource's, each as text.
	Attributes map[string]string
	// LinkedTraces lists the traces that the span links to.
	LinkedTraces []string
	// Header is that of the request that brought the span.
	Header http.Header
}

// Server is a collector on loopback.
type Server struct {
	URL string

	mu    sync.Mutex
	spans []Span
}

// Start runs a collector until the test ends.
func Start(t testing.TB) *Server {
	s := &Server{}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/traces", s.receive)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Spans returns the spans whose names begin with prefix, in the order in which they arrived.
func (s *Server) Spans(prefix string) []Span {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.spans), func(span Span) bool { return !strings.HasPrefix(span.Name, prefix) })
}

// Path returns the names of a span's ancestors, from the root down to the span itself. An ancestor that has not arrived is "?".
func (s *Server) Path(span Span) string {
	if span.Parent == "" {
		return span.Name
	}
	for _, other := range s.Spans("") {
		if other.ID == span.Parent && other.Trace == span.Trace {
			return s.Path(other) + " > " + span.Name
		}
	}
	return "? > " + span.Name
}

func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Content-Type") != "application/x-protobuf" {
		http.Error(w, "unsupported media type", http.StatusUnsupportedMediaType)
		return
	}
	data, err := decode(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, ofResource := range data.GetResourceSpans() {
		for _, ofScope := range ofResource.GetScopeSpans() {
			for _, span := range ofScope.GetSpans() {
				s.spans = append(s.spans, newSpan(span, ofResource.GetResource().GetAttributes(), r.Header))
			}
		}
	}
}

func decode(r *http.Request) (data *tracepb.TracesData, err error) {
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		body, err = gzip.NewReader(body)
		if err != nil {
			return nil, err
		}
	}
	encoded, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	data = &tracepb.TracesData{}
	return data, proto.Unmarshal(encoded, data)
}

func newSpan(span *tracepb.Span, ofResource []*commonpb.KeyValue, header http.Header) Span {
	s := Span{
		Trace:      hex.EncodeToString(span.GetTraceId()),
		ID:         hex.EncodeToString(span.GetSpanId()),
		Parent:     hex.EncodeToString(span.GetParentSpanId()),
		Name:       span.GetName(),
		Failed:     span.GetStatus().GetCode() == tracepb.Status_STATUS_CODE_ERROR,
		Attributes: map[string]string{},
		Header:     header,
	}
	for _, attribute := range slices.Concat(ofResource, span.GetAttributes()) {
		s.Attributes[attribute.GetKey()] = text(attribute.GetValue())
	}
	for _, link := range span.GetLinks() {
		s.LinkedTraces = append(s.LinkedTraces, hex.EncodeToString(link.GetTraceId()))
	}
	return s
}

func text(value *commonpb.AnyValue) string {
	switch v := value.GetValue().(type) {
	case *commonpb.AnyValue_BoolValue:
		return fmt.Sprint(v.BoolValue)
	case *commonpb.AnyValue_IntValue:
		return fmt.Sprint(v.IntValue)
	case *commonpb.AnyValue_DoubleValue:
		return fmt.Sprint(v.DoubleValue)
	case *commonpb.AnyValue_ArrayValue:
		var items []string
		for _, item := range v.ArrayValue.GetValues() {
			items = append(items, text(item))
		}
		return strings.Join(items, ",")
	}
	return value.GetStringValue()
}
