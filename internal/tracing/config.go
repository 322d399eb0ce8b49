package tracing

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	tracesPath     = "/v1/traces"
	defaultTimeout = 10 * time.Second
)

// Config holds the settings of tracing.
type Config struct {
	// Endpoint is the collector's OTLP/HTTP address. If it is empty, the OTEL_* variables may name one.
	Endpoint string `mapstructure:"endpoint" format:"url"`
	// Content adds prompts, answers, and the arguments and results of tools to spans.
	Content bool `mapstructure:"content"`
}

// Settings are a [Config] together with the OTEL_* variables that describe the export.
// The SDK itself reads those that describe sampling, batching and the resource.
type Settings struct {
	// URL is where spans are posted. If it is empty, tracing is off.
	URL         string
	Header      http.Header
	Timeout     time.Duration
	Gzip        bool
	ServiceName string
	Content     bool
	// Warnings describes the variables that are set but cannot be used. Other programs read
	// the same variables, so a bad one is not a fault of the configuration.
	Warnings []string
}

// Resolve returns the settings that c and the variables describe. The configuration wins over a variable.
func Resolve(c Config, getenv func(string) string) Settings {
	if strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") {
		return Settings{}
	}
	v := exportVariables(getenv)
	s := Settings{Content: c.Content, Timeout: defaultTimeout, ServiceName: getenv("OTEL_SERVICE_NAME")}
	s.URL = withTracesPath(c.Endpoint)
	if s.URL == "" {
		s.readEndpoint(v)
	}
	if s.URL == "" {
		return s
	}
	s.Gzip = v.get("COMPRESSION") == "gzip"
	s.readHeaders(v.get("HEADERS"))
	s.readTimeout(v.get("TIMEOUT"))
	return s
}

// exportVariables reads the variables of the OTLP exporter.
type exportVariables func(string) string

// get returns the variable for traces, or else the one for all signals.
func (v exportVariables) get(suffix string) string {
	return cmp.Or(v("OTEL_EXPORTER_OTLP_TRACES_"+suffix), v("OTEL_EXPORTER_OTLP_"+suffix))
}

func withTracesPath(endpoint string) string {
	endpoint = strings.TrimRight(endpoint, "/")
	if endpoint == "" || strings.HasSuffix(endpoint, tracesPath) {
		return endpoint
	}
	return endpoint + tracesPath
}

func (s *Settings) readEndpoint(v exportVariables) {
	endpoint := cmp.Or(v("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), withTracesPath(v("OTEL_EXPORTER_OTLP_ENDPOINT")))
	if endpoint == "" || !strings.Contains(cmp.Or(v("OTEL_TRACES_EXPORTER"), "otlp"), "otlp") {
		return
	}
	parsed, err := url.Parse(endpoint)
	switch {
	case v.get("PROTOCOL") == "grpc":
		s.warn("tracing is off: OTEL_EXPORTER_OTLP_PROTOCOL is grpc; set tracing.endpoint to the collector's HTTP port, usually 4318")
	case err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https"):
		s.warn("tracing is off: OTEL_EXPORTER_OTLP_ENDPOINT is not an http or https address")
	default:
		s.URL = endpoint
	}
}

// readHeaders reads name=value pairs that are separated by commas, and whose values are percent-encoded.
func (s *Settings) readHeaders(list string) {
	if list == "" {
		return
	}
	s.Header = http.Header{}
	for i, pair := range strings.Split(list, ",") {
		name, encoded, found := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		value, err := url.PathUnescape(strings.TrimSpace(encoded))
		if !found || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			s.warn("item %d of OTEL_EXPORTER_OTLP_HEADERS is left out: it is not of the form name=value", i+1)
			continue
		}
		s.Header.Add(name, value)
	}
}

func (s *Settings) readTimeout(text string) {
	if text == "" {
		return
	}
	milliseconds, err := strconv.Atoi(text)
	if err != nil || milliseconds <= 0 {
		s.warn("OTEL_EXPORTER_OTLP_TIMEOUT is ignored: it is not a number of milliseconds")
		return
	}
	s.Timeout = time.Duration(milliseconds) * time.Millisecond
}

func (s *Settings) warn(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}
