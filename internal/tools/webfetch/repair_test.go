package webfetch

import (
	"fmt"
	"testing"

	"gatewayd/internal/tools"
)

func TestOnlyADomainNameIsGivenAScheme(t *testing.T) {
	for address, added := range map[string]string{
		"example.com/a?b&c": "https://", "www.example.com": "https://", "http://example.com": "", "example.com:8080": "", "notes/a.txt": "",
	} {
		got := fetchTool{}.Repair(tools.Scope{}, fmt.Appendf(nil, `{"url":%q}`, address))
		if string(got) != fmt.Sprintf(`{"url":%q}`, added+address) {
			t.Errorf("%s gave %s", address, got)
		}
	}
}
