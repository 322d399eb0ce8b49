// Package proxy is a company's proxy for tests. It asks for a password and inspects TLS under a CA of its own.
//
// A test publishes its loopback servers under names that only the proxy knows, so a client
// reaches them through the proxy or not at all. The proxy dials nothing else.
package proxy

import (
	"bytes"
	"crypto/tls"
	"encoding/base64"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// The credentials that the proxy asks for. The password needs escaping in a URL.
const (
	User     = "gatewayd"
	Password = "p@ss/word-of-the-proxy"
)

// Domain is the domain of every published name.
const Domain = "corp.test"

// PublicAddress is a documentation address that the proxy's certificate covers. It suits a client that would look a name up.
const PublicAddress = "192.0.2.1"

// Proxy is a running proxy.
type Proxy struct {
	// URL holds the proxy's scheme, credentials and address.
	URL string
	// CAFile is the PEM file of the CA that signs the proxy's certificate and the published names'.
	CAFile string

	tls *tls.Config

	mu        sync.Mutex
	upstreams map[string]string // the loopback address of each published host
	seen      map[string]bool   // "host/path" of each request
}

// Start runs a proxy until the test ends. The scheme is http, https, socks5 or socks5h.
func Start(t testing.TB, scheme string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	address := url.URL{Scheme: scheme, User: url.UserPassword(User, Password), Host: listener.Addr().String()}
	p := &Proxy{URL: address.String(), upstreams: map[string]string{}, seen: map[string]bool{}}
	p.tls, p.CAFile = newCertificate(t)
	switch scheme {
	case "http":
		go http.Serve(listener, p) //nolint:errcheck // it ends when the listener is closed
	case "https":
		go http.Serve(tls.NewListener(listener, p.tls), p) //nolint:errcheck // it ends when the listener is closed
	default:
		go p.serveSOCKS(listener)
	}
	return p
}

// Publish gives a loopback server a name, and returns the https form of its http URL.
func (p *Proxy) Publish(name, loopbackURL string) string {
	return p.PublishAs(name+"."+Domain, loopbackURL)
}

// PublishAs is Publish for a whole host, such as [PublicAddress].
func (p *Proxy) PublishAs(host, loopbackURL string) string {
	address, path, _ := strings.Cut(strings.TrimPrefix(loopbackURL, "http://"), "/")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.upstreams[host] = address
	return strings.TrimSuffix("https://"+host+"/"+path, "/")
}

// Seen lists the host and path of the requests that the proxy has been given, and each host that it has refused.
func (p *Proxy) Seen() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.seen))
}

// upstream records a request, and returns the address behind its host. That is empty for a host that is not published.
func (p *Proxy) upstream(host, path string) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seen[host+path] = true
	return p.upstreams[host]
}

// ServeHTTP answers the requests that a client sends to an HTTP proxy.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	credentials := "Basic " + base64.StdEncoding.EncodeToString([]byte(User+":"+Password))
	switch {
	case r.Header.Get("Proxy-Authorization") != credentials:
		w.WriteHeader(http.StatusProxyAuthRequired)
	case p.upstream(r.URL.Hostname(), "") == "":
		w.WriteHeader(http.StatusForbidden)
	case r.Method != http.MethodConnect:
		p.forward(w, r)
	default:
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // a failure shows in the tunnel
		p.serveTunnel(conn, r.URL.Port())
	}
}

// serveTunnel answers the requests that come through a tunnel. On port 443 it ends their TLS itself.
func (p *Proxy) serveTunnel(conn net.Conn, port string) {
	if port == "443" {
		conn = tls.Server(conn, p.tls)
	}
	_ = http.Serve(&oneSocket{conn: conn}, http.HandlerFunc(p.forward)) // it returns once it has taken the socket
}

func (p *Proxy) forward(w http.ResponseWriter, r *http.Request) {
	host := strings.TrimSuffix(r.Host, ":443")
	upstream := p.upstream(host, r.URL.Path)
	if upstream == "" {
		w.WriteHeader(http.StatusForbidden)
		return
	}
	reverse := httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(&url.URL{Scheme: "http", Host: upstream}) },
		Transport:      &http.Transport{DisableKeepAlives: true},
		FlushInterval:  -1,
		ModifyResponse: p.renameUpstreams,
		ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	reverse.ServeHTTP(w, r)
}

// renameUpstreams replaces the loopback URLs that a server gives out, such as that of its WebSocket, with published ones.
func (p *Proxy) renameUpstreams(response *http.Response) error {
	var pairs []string
	p.mu.Lock()
	for host, address := range p.upstreams {
		pairs = append(pairs, "ws://"+address, "wss://"+host, "http://"+address, "https://"+host)
	}
	p.mu.Unlock()
	rename := strings.NewReplacer(pairs...)
	if challenge := response.Header.Get("WWW-Authenticate"); challenge != "" {
		response.Header.Set("WWW-Authenticate", rename.Replace(challenge))
	}
	if !strings.Contains(response.Header.Get("Content-Type"), "json") {
		return nil
	}
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	renamed := []byte(rename.Replace(string(body)))
	response.Body = io.NopCloser(bytes.NewReader(renamed))
	response.Header.Set("Content-Length", strconv.Itoa(len(renamed)))
	return err
}

// oneSocket is a listener that yields one socket.
type oneSocket struct {
	conn  net.Conn
	taken bool
}

func (l *oneSocket) Accept() (net.Conn, error) {
	if l.taken {
		return nil, net.ErrClosed
	}
	l.taken = true
	return l.conn, nil
}

func (l *oneSocket) Close() error   { return nil }
func (l *oneSocket) Addr() net.Addr { return l.conn.LocalAddr() }
