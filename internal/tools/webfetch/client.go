package webfetch

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"syscall"
	"time"

	"gatewayd/internal/outbound"
)

const (
	maxRedirects = 10
	maxURL       = 8 << 10
)

var errNotPublic = errors.New("its address is not public; only the operator can allow it, in web_fetch.allow_hosts")

// newClient returns a client that reaches only what the policy permits. It keeps no cookies or sockets.
func newClient(p policy, timeout time.Duration) *http.Client {
	return &http.Client{Transport: newRouter(p, timeout), CheckRedirect: checkRedirect}
}

func newRouter(p policy, timeout time.Duration) router {
	direct := newTransport(timeout)
	direct.Proxy = nil
	direct.DialContext = func(ctx context.Context, network, hostPort string) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		return p.dial(ctx, network, hostPort)
	}
	return router{policy: p, direct: direct, proxied: newTransport(timeout), lookup: net.DefaultResolver.LookupNetIP}
}

func newTransport(timeout time.Duration) *http.Transport {
	transport := outbound.NewTransport(0)
	transport.DisableKeepAlives = true
	transport.MaxResponseHeaderBytes = 256 << 10
	// A dial or handshake goes on after its request has ended, so each has its own limit.
	transport.TLSHandshakeTimeout = timeout
	return transport
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("it redirects more than %d times", maxRedirects)
	}
	next.Header.Del("Referer") // may name an intranet page
	return checkURL(next.URL)
}

// dial checks each address at the moment of connecting, so neither the spelling of a host nor
// a DNS answer that changes can get around the policy.
func (p policy) dial(ctx context.Context, network, hostPort string) (net.Conn, error) {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !p.permits(host, to) {
			return errNotPublic
		}
		return nil
	}}
	return dialer.DialContext(ctx, network, hostPort)
}

func checkURL(u *url.URL) error {
	switch {
	case (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "":
		return errors.New("only a full http:// or https:// URL can be fetched")
	case len(u.String()) > maxURL:
		return fmt.Errorf("a URL may have at most %d bytes", maxURL)
	}
	return nil
}
