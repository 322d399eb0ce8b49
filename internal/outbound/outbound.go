// Package outbound holds what every call to another server shares: the proxy and the trusted CAs,
// the base HTTP transport, the WebSocket dialer, and the backoff between attempts.
package outbound

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	// DialTimeout bounds a TCP dial, and separately a TLS or WebSocket handshake.
	DialTimeout = 10 * time.Second
	// idleTimeout is under the minute after which many load balancers drop an idle socket.
	idleTimeout = 50 * time.Second
	// pingAfter is how long an HTTP/2 socket may be silent before a ping tests it.
	pingAfter = 30 * time.Second
)

// NewDialer returns a dialer whose sockets notice a vanished peer within half a minute of silence.
func NewDialer() *net.Dialer {
	return &net.Dialer{
		Timeout: DialTimeout,
		KeepAliveConfig: net.KeepAliveConfig{
			Enable:   true,
			Idle:     15 * time.Second,
			Interval: 5 * time.Second,
			Count:    3,
		},
	}
}

// NewTransport returns the base transport, which keeps up to maxIdle sockets to each host for reuse.
// The caller owns the transport, and may adjust it before its first request.
func NewTransport(maxIdle int) *http.Transport {
	n := currentNetwork()
	return &http.Transport{
		Proxy:                  n.proxy,
		OnProxyConnectResponse: onTunnelResponse,
		TLSClientConfig:        n.tlsConfig(),
		DialContext:            NewDialer().DialContext,
		TLSHandshakeTimeout:    DialTimeout,
		MaxIdleConnsPerHost:    maxIdle,
		IdleConnTimeout:        idleTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: pingAfter},
	}
}

func onTunnelResponse(ctx context.Context, _ *url.URL, connect *http.Request, response *http.Response) error {
	err := checkTunnel(connect, response)
	noteFailure(ctx, err)
	return err
}

// NewHTTPClient returns a client on the base transport that follows no redirect.
func NewHTTPClient(maxIdle int) *http.Client {
	return &http.Client{Transport: NewTransport(maxIdle), CheckRedirect: NoRedirects}
}

// NoRedirects is an [http.Client.CheckRedirect] that hands a redirect to the caller as the response.
// Following it would carry the request's credentials to a host that nobody configured.
func NoRedirects(*http.Request, []*http.Request) error {
	return http.ErrUseLastResponse
}
