package webfetch

import (
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// policy decides which addresses may be dialled.
type policy struct {
	exceptions []exception
	special    []netip.Prefix // ranges that are not public, although netip does not call them private
	metadata   []netip.Prefix // where clouds hand out credentials
	global6    netip.Prefix
	nat64      netip.Prefix
}

func newPolicy(allowHosts []string) policy {
	p := policy{
		special: prefixes(
			"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.88.99.0/24", "198.18.0.0/15", "240.0.0.0/4",
			"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
			"2001::/23", "2002::/16", // Teredo and 6to4, which carry IPv4 addresses
		),
		metadata: prefixes("169.254.0.0/16", "100.100.100.200/32", "100.96.0.96/32",
			"168.63.129.16/32", "fd00:ec2::/32", "fd20:ce::254/128"),
		global6: netip.MustParsePrefix("2000::/3"),
		nat64:   netip.MustParsePrefix("64:ff9b::/96"),
	}
	for _, entry := range allowHosts {
		if e, ok := parseException(entry); ok {
			p.exceptions = append(p.exceptions, e)
		}
	}
	return p
}

// permits reports whether a URL's host may be dialled at an address that it resolved to.
// Listing a name never opens a metadata address: whoever runs its DNS could point it there.
func (p policy) permits(host string, to netip.AddrPort) bool {
	address := to.Addr().Unmap().WithZone("")
	if p.nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	metadata := contains(p.metadata, address)
	if !metadata && p.isPublic(address) {
		return true
	}
	return slices.ContainsFunc(p.exceptions, func(e exception) bool {
		if e.port != 0 && e.port != to.Port() {
			return false
		}
		return e.addresses.Contains(address) || (!metadata && e.matchesName(host))
	})
}

func (p policy) isPublic(address netip.Addr) bool {
	return address.IsGlobalUnicast() && !address.IsPrivate() && !contains(p.special, address) &&
		(address.Is4() || p.global6.Contains(address))
}

// exception is one entry of allow_hosts: a name or a range of addresses.
type exception struct {
	name      string // starts with a dot if it stands for all names below
	addresses netip.Prefix
	port      uint16 // 0: any
}

func parseException(entry string) (e exception, ok bool) {
	if addresses, err := netip.ParsePrefix(entry); err == nil {
		return exception{addresses: addresses}, true
	}
	if host, port, err := net.SplitHostPort(entry); err == nil {
		number, err := strconv.ParseUint(port, 10, 16)
		if err != nil || number == 0 {
			return e, false
		}
		entry = host
		e.port = uint16(number)
	}
	if address, err := netip.ParseAddr(strings.Trim(entry, "[]")); err == nil {
		e.addresses = netip.PrefixFrom(address.Unmap(), address.Unmap().BitLen())
		return e, true
	}
	name, below := strings.CutPrefix(canonical(entry), "*.")
	e.name = name
	if below {
		e.name = "." + name
	}
	return e, name != "" && name[0] != '.' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") == ""
}

func (e exception) matchesName(host string) bool {
	if strings.HasPrefix(e.name, ".") {
		return strings.HasSuffix(canonical(host), e.name)
	}
	return e.name != "" && e.name == canonical(host)
}

func canonical(host string) string { return strings.ToLower(strings.TrimSuffix(host, ".")) }

func contains(ranges []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(r netip.Prefix) bool { return r.Contains(address) })
}

func prefixes(texts ...string) []netip.Prefix {
	parsed := make([]netip.Prefix, len(texts))
	for i, text := range texts {
		parsed[i] = netip.MustParsePrefix(text)
	}
	return parsed
}
