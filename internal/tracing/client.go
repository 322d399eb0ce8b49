package tracing

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"go.uber.org/zap"
	"golang.org/x/time/rate"
	"google.golang.org/protobuf/proto"

	"gatewayd/internal/outbound"
)

const (
	maxAttempts = 3
	// maxResponse is how many bytes of the collector's response are read.
	maxResponse = 4 << 10
)

var backoff = outbound.Backoff{First: time.Second, Max: 4 * time.Second}

// A client posts spans to a collector, and implements otlptrace.Client. OpenTelemetry's own HTTP
// client is not used because it links all of gRPC, which costs size and start-up time even when tracing is off.
type client struct {
	settings Settings
	http     *http.Client
	log      *zap.Logger
	warning  rate.Sometimes
	exported prometheus.Counter
	failed   prometheus.Counter
}

func newClient(o Options) *client {
	spans := promauto.With(o.Registerer).NewCounterVec(prometheus.CounterOpts{
		Name: "gatewayd_trace_spans_total", Help: "Spans that were posted to the collector, by whether it took them.",
	}, []string{"outcome"})
	c := &client{
		settings: o.Settings,
		http:     outbound.NewHTTPClient(1),
		log:      o.Log,
		warning:  rate.Sometimes{Interval: time.Minute},
		exported: spans.WithLabelValues("exported"),
		failed:   spans.WithLabelValues("failed"),
	}
	c.http.Timeout = o.Timeout
	return c
}

// Check posts no spans to the collector, to learn whether it would take some.
func Check(ctx context.Context, settings Settings) error {
	c := newClient(Options{Settings: settings})
	defer c.http.CloseIdleConnections()
	body, err := c.encode(nil)
	if err != nil {
		return err
	}
	_, err = c.post(ctx, body)
	return err
}

func (c *client) Start(context.Context) error { return nil }

func (c *client) Stop(context.Context) error {
	c.http.CloseIdleConnections()
	return nil
}

// UploadTraces logs and counts a failure instead of returning it, since the SDK would print it outside the daemon's log.
func (c *client) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	if err := c.upload(ctx, spans); err != nil {
		c.failed.Add(float64(countSpans(spans)))
		c.warning.Do(func() { c.log.Warn("spans were lost, because the collector did not take them", zap.Error(err)) })
		return nil
	}
	c.exported.Add(float64(countSpans(spans)))
	return nil
}

func (c *client) upload(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := c.encode(spans)
	if err != nil {
		return err
	}
	for attempt := 1; ; attempt++ {
		retryable, err := c.post(ctx, body)
		if !retryable || attempt == maxAttempts {
			return err
		}
		if !outbound.Sleep(ctx, backoff.After(attempt)) {
			return err
		}
	}
}

// encode returns the body of an export request. TracesData has the same wire format, and its package needs no gRPC.
func (c *client) encode(spans []*tracepb.ResourceSpans) ([]byte, error) {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans})
	if err != nil || !c.settings.Gzip {
		return body, err
	}
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	if _, err := writer.Write(body); err != nil {
		return nil, err
	}
	err = writer.Close()
	return compressed.Bytes(), err
}

// post makes one attempt, and reports whether the protocol allows another after its failure.
func (c *client) post(ctx context.Context, body []byte) (retryable bool, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.settings.URL, bytes.NewReader(body))
	if err != nil {
		return false, err
	}
	maps.Copy(request.Header, c.settings.Header)
	request.Header.Set("Content-Type", "application/x-protobuf")
	if c.settings.Gzip {
		request.Header.Set("Content-Encoding", "gzip")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return true, err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxResponse) // reading it lets the socket be used again

	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		retryable = true
	}
	if response.StatusCode/100 != 2 {
		return retryable, fmt.Errorf("the collector answered %s", response.Status)
	}
	return false, nil
}

func countSpans(spans []*tracepb.ResourceSpans) (count int) {
	for _, ofResource := range spans {
		for _, ofScope := range ofResource.GetScopeSpans() {
			count += len(ofScope.GetSpans())
		}
	}
	return count
}
