package outbound

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
)

// Network says how this process reaches other servers: through which proxy, and trusting which CAs.
type Network struct {
	// Proxies lists the proxies in use. Their URLs may hold passwords.
	Proxies []*url.URL
	// Warnings describes the variables that are set but cannot be used. Other programs read
	// the same variables, so a bad one is not a fault of the configuration.
	Warnings []string

	proxyFor func(*url.URL) (*url.URL, error)
	roots    *x509.CertPool // nil for the system's alone
}

// The network belongs to the process, as the proxy variables and the system's CAs do.
// So no client can go around the proxy because its constructor was not told of it.
var (
	configured      atomic.Pointer[Network]
	fromEnvironment = sync.OnceValue(func() *Network { return NewNetwork(Config{}, os.Getenv) })
)

// Use makes n the network of every transport and dialer that is made from now on.
// Before the first call, the process's environment describes the network.
func Use(n *Network) { configured.Store(n) }

func currentNetwork() *Network {
	if n := configured.Load(); n != nil {
		return n
	}
	return fromEnvironment()
}

// Secrets lists the proxies' passwords, as they are written and as they are sent.
func (n *Network) Secrets() []string {
	var secrets []string
	for _, proxy := range n.Proxies {
		if password, _ := proxy.User.Password(); password != "" {
			secrets = append(secrets, password, proxy.User.String())
		}
	}
	return secrets
}

// proxy returns the proxy for a request, or nil. Loopback addresses never have one.
func (n *Network) proxy(r *http.Request) (*url.URL, error) { return n.proxyFor(r.URL) }

func (n *Network) tlsConfig() *tls.Config { return &tls.Config{RootCAs: n.roots} }
