package webfetch

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"testing"
	"time"
)

// The router only chooses here, so nothing is dialled or looked up.
func TestProxyIsGivenOnlyPermittedHosts(t *testing.T) {
	zone := map[string][]string{
		"news.example":  {"93.184.216.34"},
		"wiki.example":  {"10.0.0.5"},
		"hr.example":    {"10.0.0.6"},
		"mixed.example": {"93.184.216.34", "127.0.0.1"},
	}
	r := newRouter(newPolicy([]string{"wiki.example", "tickets.internal:8443"}), time.Second)
	r.proxied.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.test:3128"})
	r.lookup = func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
		for _, text := range zone[host] {
			addresses = append(addresses, netip.MustParseAddr(text))
		}
		return addresses, nil
	}
	for want, addresses := range map[*http.Transport][]string{
		r.proxied: {
			"https://news.example", "http://93.184.216.34", "https://unresolved.example", "https://例子.中国",
			"https://tickets.internal:8443", "https://host-93-184-216-34.example",
		},
		r.direct: {"https://wiki.example"},
		nil: {
			"https://hr.example", "https://mixed.example", "http://10.0.0.1", "http://[fd00::1]", "http://[::ffff:10.0.0.1]",
			"http://169.254.169.254", "http://2130706433", "http://0x7f.1", "http://0177.0.0.1", "http://１０.０.０.１",
			"http://wiki", "http://wiki.", "http://db.corp", "http://A.LOCALHOST.", "https://tickets.internal",
			"http://10.0.0.1.dns.example", "http://app-169-254-169-254.dns.example",
		},
	} {
		for _, address := range addresses {
			request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
			if err != nil {
				t.Fatal(err)
			}
			got, err := r.choose(request)
			if got != want || (want == nil) != errors.Is(err, errNotPublic) {
				t.Errorf("%s: proxied=%v, direct=%v, error %v", address, got == r.proxied, got == r.direct, err)
			}
		}
	}
}
