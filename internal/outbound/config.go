package outbound

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
)

// Config is the section network. A setting that is empty is taken from the usual variables.
type Config struct {
	// Proxy serves both http and https addresses.
	Proxy string `mapstructure:"proxy"`
	// NoProxy holds the names, domains and address ranges that are reached directly.
	NoProxy []string `mapstructure:"no_proxy"`
	// CAFile holds PEM certificates that are trusted beside the system's.
	CAFile string `mapstructure:"ca_file"`
}

// Validate reports a proxy or a CA file that cannot be used.
func (c Config) Validate(fault func(key, cause, fix string)) {
	_, err := parseProxy(c.Proxy)
	if c.Proxy != "" && !strings.Contains(c.Proxy, "://") { // only in a full URL is a password recognised and masked
		err = errors.New("it has no scheme")
	}
	if err != nil {
		fault("proxy", err.Error(), "write it like http://proxy.corp.example:3128, with any of @ : / # in a password percent-encoded")
	}
	if c.CAFile == "" {
		return
	}
	if err := addCertificates(x509.NewCertPool(), c.CAFile); err != nil {
		fault("ca_file", err.Error(), "name a PEM file; `openssl x509 -inform der -in ca.cer -out ca.pem` converts a binary one")
	}
}

// NewNetwork returns the network that a valid config describes. Getenv supplies the variables.
func NewNetwork(c Config, getenv func(name string) string) *Network {
	variable := func(name string) string {
		return strings.TrimSpace(cmp.Or(getenv(name), getenv(strings.ToLower(name))))
	}
	n := &Network{}
	proxies := httpproxy.Config{NoProxy: cmp.Or(strings.Join(c.NoProxy, ","), variable("NO_PROXY"))}
	proxies.HTTPSProxy = n.addProxy("HTTPS_PROXY", cmp.Or(c.Proxy, variable("HTTPS_PROXY")))
	proxies.HTTPProxy = n.addProxy("HTTP_PROXY", cmp.Or(c.Proxy, variable("HTTP_PROXY")))
	n.proxyFor = proxies.ProxyFunc()

	if c.CAFile != "" {
		n.trust("network.ca_file", c.CAFile)
		return n
	}
	// The standard library reads these two itself, but only from the real environment.
	if file := getenv("SSL_CERT_FILE"); file != "" && file != os.Getenv("SSL_CERT_FILE") {
		n.trust("SSL_CERT_FILE", file)
	}
	if dirs := getenv("SSL_CERT_DIR"); dirs != os.Getenv("SSL_CERT_DIR") {
		for _, dir := range filepath.SplitList(dirs) {
			n.trustFolder(dir)
		}
	}
	return n
}

// addProxy records a proxy and returns its full URL. It returns "" for one that is not set or cannot be used.
func (n *Network) addProxy(source, text string) string {
	proxy, err := parseProxy(text)
	if err != nil {
		n.Warnings = append(n.Warnings, fmt.Sprintf("%s is ignored: %v", source, err))
	}
	if proxy == nil {
		return ""
	}
	if !slices.ContainsFunc(n.Proxies, func(known *url.URL) bool { return known.String() == proxy.String() }) {
		n.Proxies = append(n.Proxies, proxy)
	}
	return proxy.String()
}

// parseProxy returns nil for an empty text. Its errors quote nothing, since the text may hold a password.
func parseProxy(text string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	if !strings.Contains(text, "://") {
		text = "http://" + text
	}
	proxy, err := url.Parse(text)
	if err != nil || proxy.Hostname() == "" || strings.Contains(proxy.Path+proxy.RawQuery+proxy.Fragment, "@") {
		return nil, errors.New("it is not a URL")
	}
	if proxyPorts[proxy.Scheme] == "" {
		return nil, errors.New("its scheme is none of http, https, socks5 and socks5h")
	}
	return proxy, nil
}

// trust adds the certificates in a file to those of the system.
func (n *Network) trust(source, file string) {
	if err := addCertificates(n.ownRoots(), file); err != nil {
		n.Warnings = append(n.Warnings, fmt.Sprintf("%s is ignored: %v", source, err))
	}
}

func (n *Network) trustFolder(dir string) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		n.Warnings = append(n.Warnings, fmt.Sprintf("SSL_CERT_DIR is ignored: %v", err))
	}
	for _, entry := range entries {
		_ = addCertificates(n.ownRoots(), filepath.Join(dir, entry.Name())) // such a folder holds other files too
	}
}

// ownRoots returns the network's pool of CAs, which starts as a copy of the system's.
func (n *Network) ownRoots() *x509.CertPool {
	if n.roots != nil {
		return n.roots
	}
	roots, err := x509.SystemCertPool()
	if err != nil { // a minimal image has none
		roots = x509.NewCertPool()
	}
	n.roots = roots
	return roots
}

func addCertificates(pool *x509.CertPool, file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	// Notepad starts a file with a byte order mark, which hides the first certificate.
	if !pool.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(content), "\uFEFF"))) {
		return fmt.Errorf("%s holds no PEM certificate", file)
	}
	return nil
}
