package oauth

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"gatewayd/internal/outbound"
)

const (
	requestTimeout = 15 * time.Second
	maxRedirects   = 5
)

var errUntrusted = errors.New("the address is not https, or is on this machine while the MCP server is not")

// httpClient returns a client that goes only where [Flow.trusts] allows, and follows no redirect to another host.
func (f Flow) httpClient() *http.Client {
	return &http.Client{Timeout: requestTimeout, Transport: checkedTransport{f}, CheckRedirect: sameHostOnly}
}

func sameHostOnly(next *http.Request, via []*http.Request) error {
	if next.URL.Host != via[0].URL.Host || len(via) > maxRedirects {
		return http.ErrUseLastResponse
	}
	return nil
}

// trusts reports whether the flow may use an address. Most addresses come from the MCP server, which must not be able to
// point the daemon at just any internal service. Intranet hosts have to be allowed, so the protection is that they need
// https and a valid certificate. An address on this machine is allowed only if the MCP server is on this machine too.
func (f Flow) trusts(address *url.URL) bool {
	if !isLoopback(address) {
		return address.Scheme == "https"
	}
	server, err := url.Parse(f.Server.URL)
	return err == nil && isLoopback(server) && (address.Scheme == "http" || address.Scheme == "https")
}

func isLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || strings.EqualFold(address.Hostname(), "localhost")
}

// A checkedTransport refuses requests to addresses that its flow does not trust.
type checkedTransport struct{ flow Flow }

func (t checkedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !t.flow.trusts(request.URL) {
		return nil, errUntrusted
	}
	// A flow makes a few requests and has no owner to close its sockets, so none is kept open.
	transport := outbound.NewTransport(0)
	transport.DisableKeepAlives = true
	return transport.RoundTrip(request)
}
