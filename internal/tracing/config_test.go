package tracing

import (
	"strings"
	"testing"
)

func TestResolve(t *testing.T) {
	const endpoint = "OTEL_EXPORTER_OTLP_ENDPOINT"
	for name, c := range map[string]struct {
		configured   string
		variables    map[string]string
		url, warning string
	}{
		"nothing is set":           {},
		"a collector's address":    {configured: "http://otel:4318", url: "http://otel:4318/v1/traces"},
		"the whole address":        {configured: "http://otel/api/v1/traces", url: "http://otel/api/v1/traces"},
		"the configuration wins":   {configured: "http://a", variables: map[string]string{endpoint: "http://b"}, url: "http://a/v1/traces"},
		"the variable":             {variables: map[string]string{endpoint: "http://b/"}, url: "http://b/v1/traces"},
		"the variable for traces":  {variables: map[string]string{endpoint: "http://b", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": "http://c/in"}, url: "http://c/in"},
		"the SDK is disabled":      {configured: "http://a", variables: map[string]string{"OTEL_SDK_DISABLED": "TRUE"}},
		"another exporter":         {variables: map[string]string{endpoint: "http://b", "OTEL_TRACES_EXPORTER": "none"}},
		"gRPC":                     {variables: map[string]string{endpoint: "http://b:4317", "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, warning: "4318"},
		"no scheme":                {variables: map[string]string{endpoint: "b:4318"}, warning: "not an http"},
		"a header without a value": {configured: "http://a", variables: map[string]string{"OTEL_EXPORTER_OTLP_HEADERS": "a=b,c"}, url: "http://a/v1/traces", warning: "item 2"},
		"a timeout with a unit":    {configured: "http://a", variables: map[string]string{"OTEL_EXPORTER_OTLP_TIMEOUT": "5s"}, url: "http://a/v1/traces", warning: "milliseconds"},
	} {
		got := Resolve(Config{Endpoint: c.configured}, func(name string) string { return c.variables[name] })
		warnings := strings.Join(got.Warnings, "\n")
		if got.URL != c.url || !strings.Contains(warnings, c.warning) || (c.warning == "" && warnings != "") {
			t.Errorf("%s: got %q with the warnings %q, want %q with %q", name, got.URL, warnings, c.url, c.warning)
		}
	}
}
