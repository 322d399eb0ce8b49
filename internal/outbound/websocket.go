package outbound

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"github.com/gorilla/websocket"
	socks "golang.org/x/net/proxy"
)

// maxConnectResponse bounds what is read of a proxy's answer to CONNECT.
const maxConnectResponse = 64 << 10

// proxyPorts has the default port of each scheme that a proxy may have.
var proxyPorts = map[string]string{"http": "80", "https": "443", "socks5": "1080", "socks5h": "1080"}

// NewWebSocketDialer returns a dialer that reaches servers as the base transport does. It makes one dial at a time.
//
// The WebSocket library knows neither https nor socks5h proxies. So the dialer notes the
// proxy when the library asks for it, reports none, and opens the tunnel in its own dial.
func NewWebSocketDialer() *websocket.Dialer {
	n := currentNetwork()
	var proxy *url.URL
	return &websocket.Dialer{
		HandshakeTimeout: DialTimeout,
		TLSClientConfig:  n.tlsConfig(),
		Proxy: func(r *http.Request) (_ *url.URL, err error) {
			proxy, err = n.proxy(r)
			return nil, err
		},
		NetDialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if proxy == nil {
				return NewDialer().DialContext(ctx, network, address)
			}
			conn, err := n.openTunnel(ctx, proxy, address)
			if err != nil {
				return nil, &net.OpError{Op: "proxyconnect", Net: network, Err: err} // as net/http reports it
			}
			return conn, nil
		},
	}
}

// ProxyAddress returns the host and port at which a proxy listens.
func ProxyAddress(proxy *url.URL) string {
	return net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), proxyPorts[proxy.Scheme]))
}

// openTunnel returns a socket to address through a proxy, which resolves the name.
func (n *Network) openTunnel(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	if proxy.Scheme == "socks5" || proxy.Scheme == "socks5h" {
		dialer, err := socks.FromURL(proxy, NewDialer())
		if err != nil {
			return nil, err
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", address)
	}

	var dialer socks.ContextDialer = NewDialer()
	if proxy.Scheme == "https" {
		dialer = &tls.Dialer{NetDialer: NewDialer(), Config: n.tlsConfig()}
	}
	conn, err := dialer.DialContext(ctx, "tcp", ProxyAddress(proxy))
	if err != nil {
		return nil, err
	}
	stopClosing := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopClosing()
	if err := requestTunnel(conn, proxy, address); err != nil {
		conn.Close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	return conn, nil
}

// requestTunnel sends CONNECT to an HTTP proxy and reads its answer.
func requestTunnel(conn net.Conn, proxy *url.URL, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if proxy.User != nil {
		password, _ := proxy.User.Password()
		credentials := base64.StdEncoding.EncodeToString([]byte(proxy.User.Username() + ":" + password))
		request.Header.Set("Proxy-Authorization", "Basic "+credentials)
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	// The buffer takes nothing of the tunnel, since the client speaks first in TLS and in HTTP.
	reader := bufio.NewReader(io.LimitReader(conn, maxConnectResponse))
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return err
	}
	return checkTunnel(request, response)
}

// checkTunnel returns an error that names the cause if a proxy has refused a CONNECT.
func checkTunnel(connect *http.Request, response *http.Response) error {
	if response.StatusCode == http.StatusOK {
		return nil
	}
	return &ProxyRefusal{Address: connect.Host, Status: response.StatusCode}
}

// ProxyRefusal is the error for a proxy that would not open a tunnel.
type ProxyRefusal struct {
	Address string // the host and port that were asked for
	Status  int
}

func (e *ProxyRefusal) Error() string {
	return fmt.Sprintf("the proxy refused a tunnel to %s: %d %s", e.Address, e.Status, http.StatusText(e.Status))
}
