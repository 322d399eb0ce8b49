package webfetch

import (
	"context"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/idna"
)

// lookupTimeout is short, because a network that needs a proxy often leaves queries for public names unanswered.
const lookupTimeout = 2 * time.Second

// privateDomains are the top-level domains that intranets use and that the public DNS does not have.
var privateDomains = []string{"arpa", "corp", "home", "internal", "intranet", "lan", "local", "localdomain", "localhost", "private", "svc"}

// embeddedIPv4 finds an address in a name such as 10.0.0.1.example.com, which some DNS services resolve to that address.
var embeddedIPv4 = regexp.MustCompile(`\b\d{1,3}(?:[.-]\d{1,3}){3}\b`)

// A router sends each request either directly or through the network's proxy.
// A direct dial checks its own address. A proxy dials for us, so the router checks the host first.
type router struct {
	policy  policy
	direct  *http.Transport
	proxied *http.Transport
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

func (r router) RoundTrip(request *http.Request) (*http.Response, error) {
	transport, err := r.choose(request)
	if err != nil {
		return nil, err
	}
	return transport.RoundTrip(request)
}

func (r router) choose(request *http.Request) (*http.Transport, error) {
	proxy, err := r.proxied.Proxy(request)
	if err != nil || proxy == nil {
		return r.direct, err
	}
	host, port, err := hostAndPort(request.URL)
	if err != nil {
		return nil, err
	}
	addresses := r.resolve(request.Context(), host)
	if len(addresses) == 0 && !r.policy.permitsUnresolved(host, port) {
		return nil, errNotPublic
	}
	// The proxy may pick any of the addresses.
	for _, address := range addresses {
		if !r.policy.permits(host, netip.AddrPortFrom(address, port)) {
			return nil, errNotPublic
		}
	}
	if slices.ContainsFunc(addresses, netip.Addr.IsPrivate) { // an intranet host that allow_hosts lists
		return r.direct, nil
	}
	return r.proxied, nil
}

// resolve returns a host's addresses, or none if this machine cannot resolve it.
func (r router) resolve(ctx context.Context, host string) []netip.Addr {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	addresses, _ := r.lookup(ctx, "ip", host)
	return addresses
}

// hostAndPort returns a URL's host in the ASCII form that the proxy is given, and its port.
func hostAndPort(u *url.URL) (host string, port uint16, err error) {
	host = u.Hostname()
	if ascii, err := idna.Lookup.ToASCII(host); err == nil {
		host = ascii
	}
	switch {
	case u.Port() != "":
		number, err := strconv.ParseUint(u.Port(), 10, 16)
		return host, uint16(number), err
	case u.Scheme == "https":
		return host, 443, nil
	}
	return host, 80, nil
}

// permitsUnresolved judges a name that only the proxy can resolve, by the name alone.
func (p policy) permitsUnresolved(host string, port uint16) bool {
	listed := slices.ContainsFunc(p.exceptions, func(e exception) bool {
		return e.matchesName(host) && (e.port == 0 || e.port == port)
	})
	return listed || p.looksPublic(canonical(host))
}

func (p policy) looksPublic(name string) bool {
	for _, text := range embeddedIPv4.FindAllString(name, -1) {
		address, err := netip.ParseAddr(strings.ReplaceAll(text, "-", "."))
		if err == nil && (!p.isPublic(address) || contains(p.metadata, address)) {
			return false
		}
	}
	dot := strings.LastIndexByte(name, '.')
	topLevel := name[dot+1:]
	// A last label that starts with a digit makes the name an address in another notation, such as 0x7f.1.
	startsWithLetter := topLevel != "" && 'a' <= topLevel[0] && topLevel[0] <= 'z'
	return dot > 0 && startsWithLetter && !slices.Contains(privateDomains, topLevel)
}
