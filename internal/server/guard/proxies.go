package guard

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// proxies are the address ranges whose X-Forwarded-For header is believed.
type proxies []netip.Prefix

// parseRange reads a range such as 10.0.0.0/8, or a single address.
func parseRange(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Prefix(address.BitLen())
	}
	return netip.ParsePrefix(text)
}

// clientOf returns the address from which a request came. Each proxy appends its own peer to X-Forwarded-For,
// so that is the last address which is no trusted proxy's. Whatever stands before it, the client wrote itself.
func (p proxies) clientOf(r *http.Request) netip.Addr {
	client := parseAddress(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		previous := parseAddress(strings.TrimSpace(hop))
		if !p.contain(client) || !previous.IsValid() {
			break
		}
		client = previous
	}
	return client
}

func (p proxies) contain(address netip.Addr) bool {
	return slices.ContainsFunc(p, func(trusted netip.Prefix) bool { return trusted.Contains(address) })
}

// parseAddress reads an IP address with or without a port. It returns the zero address for anything else.
func parseAddress(text string) netip.Addr {
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return withPort.Addr().Unmap()
	}
	address, _ := netip.ParseAddr(text)
	return address.Unmap()
}
