package outbound

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
)

// An Advisor watches the requests of one context for failures that the network's settings cause.
// Clients report such a failure in their own words, and often take it for an outage of their server.
type Advisor struct{ fix atomic.Pointer[string] }

type advisorKey struct{}

// WithAdvisor returns a context whose requests the returned Advisor watches.
func WithAdvisor(ctx context.Context) (context.Context, *Advisor) {
	a := &Advisor{}
	trace := &httptrace.ClientTrace{TLSHandshakeDone: func(_ tls.ConnectionState, err error) { a.note(err) }}
	return httptrace.WithClientTrace(context.WithValue(ctx, advisorKey{}, a), trace), a
}

// Fix says what to do about the latest such failure. It is empty if there was none.
func (a *Advisor) Fix() string {
	if fix := a.fix.Load(); fix != nil {
		return *fix
	}
	return ""
}

func (a *Advisor) note(err error) {
	if fix := fixFor(err); fix != "" {
		a.fix.Store(&fix)
	}
}

// noteFailure passes err to the context's Advisor, if it has one.
func noteFailure(ctx context.Context, err error) {
	if a, ok := ctx.Value(advisorKey{}).(*Advisor); ok {
		a.note(err)
	}
}

func fixFor(err error) string {
	if refusal, ok := errors.AsType[*ProxyRefusal](err); ok {
		if refusal.Status == http.StatusProxyAuthRequired {
			return "put the proxy's user and password in its URL, in network.proxy or HTTPS_PROXY"
		}
		return "have the proxy allow " + refusal.Address + ", or list the host in network.no_proxy"
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return "check this machine's clock; if it is right, the certificate of the server or the proxy must be renewed"
	}
	switch {
	case errors.As(err, new(x509.UnknownAuthorityError)), errors.As(err, new(x509.SystemRootsError)):
		return "the certificate is from a CA that is not trusted here, as when a company's proxy inspects TLS: " +
			"get that CA's certificate as a PEM file, and name it in network.ca_file"
	case errors.As(err, new(x509.HostnameError)):
		return "use a host name that the certificate of the server or the proxy is for"
	}
	return ""
}
