package mcp

import (
	"regexp"
	"strings"
	"testing"
)

func TestNamesAreSafeAndDistinct(t *testing.T) {
	wide := strings.Repeat("w", 70)
	parts := []string{"a", "b", "a_b", "a-b", "a.b", "a__b", "a_", "_b", "_", "read", "file", "天气", "地图", wide[:24], wide[:25], wide[:38],
		wide + "1", wide + "2"}
	valid, owners := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`), map[string][2]string{}
	for _, server := range parts {
		for _, tool := range parts {
			name := toolName(server, tool)
			if owner, taken := owners[name]; taken || !valid.MatchString(name) || !strings.Contains(name, separator) {
				t.Errorf("%q of %q is %q, like %q", tool, server, name, owner)
			}
			owners[name] = [2]string{server, tool}
			if safeName(tool) == tool && len(tool) <= 38 && !strings.HasSuffix(name, tool) {
				t.Errorf("%q does not end in %q", name, tool)
			}
			for _, other := range parts {
				if strings.HasPrefix(name, toolPrefix(other)) != (other == server) {
					t.Errorf("%q of %q is ambiguous beside %q", name, server, other)
				}
			}
		}
	}
}

// Transcripts and approval rules hold these names, so they must never change.
func TestNamesAreStable(t *testing.T) {
	for tool, want := range map[string]string{"get-sum": "my_erp__get-sum", "stock.count": "my_erp__203a4648_stock_count"} {
		if got := toolName("my_erp", tool); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
