package main

import (
	"context"
	"fmt"
	"net/url"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/tools/websearch"
)

// networkDiagnostic reports the network variables that cannot be used, and dials each proxy.
func networkDiagnostic(network *outbound.Network) diagnostic {
	return diagnostic{"network", func(ctx context.Context) (findings []chat.Finding) {
		for _, warning := range network.Warnings {
			findings = append(findings, chat.Finding{Subject: "variables", Detail: warning, Fix: "correct it, or remove it", Minor: true})
		}
		for _, proxy := range network.Proxies {
			findings = append(findings, tryProxy(ctx, proxy))
		}
		return findings
	}}
}

// tryProxy gives a minor finding at worst. If a configured server needs the proxy, its own check fails too.
func tryProxy(ctx context.Context, proxy *url.URL) chat.Finding {
	address := outbound.ProxyAddress(proxy)
	conn, err := outbound.NewDialer().DialContext(ctx, "tcp", address)
	if err != nil {
		return chat.Finding{Subject: "proxy", Detail: err.Error(), Fix: "check network.proxy, HTTPS_PROXY and HTTP_PROXY", Minor: true}
	}
	conn.Close()
	return chat.Finding{Subject: "proxy", Detail: proxy.Scheme + "://" + address + " is listening"}
}

// runWithNetworkAdvice runs a diagnostic. If a certificate or the proxy made it fail, its findings say how to fix that.
func (diag diagnostic) runWithNetworkAdvice(ctx context.Context) []chat.Finding {
	ctx, advisor := outbound.WithAdvisor(ctx)
	findings := diag.run(ctx)
	for i, f := range findings {
		if f.Fix != "" && !f.Minor && advisor.Fix() != "" {
			findings[i].Fix = advisor.Fix()
		}
	}
	return findings
}

// webSearchDiagnostic makes one search, if a service is configured.
func webSearchDiagnostic(settings websearch.Config) diagnostic {
	return diagnostic{"search", func(ctx context.Context) []chat.Finding {
		if settings.Provider == "" {
			return nil
		}
		count, err := websearch.NewSearcher(settings).Probe(ctx)
		if err != nil {
			return []chat.Finding{{Subject: settings.Provider, Detail: err.Error(), Fix: "check the settings under web_search"}}
		}
		return []chat.Finding{{Subject: settings.Provider, Detail: fmt.Sprintf("results of a trial search: %d", count)}}
	}}
}
