package mcp

import (
	"context"
	"errors"

	"go.uber.org/zap"
)

// Probe connects to a server once and returns, sorted, its own names for the tools that it
// would offer. It leaves nothing running, and its error holds no secrets.
func Probe(ctx context.Context, config Config) ([]string, error) { return ProbeWith(ctx, config, "") }

// ProbeWith is Probe with a person's token, if that is not empty.
func ProbeWith(ctx context.Context, config Config, token string) ([]string, error) {
	d := dialer{config: config, version: "probe", log: zap.NewNop()}
	if token != "" {
		d.token = fixedToken(token)
	}
	session, listed, err := d.open(ctx, max(config.Timeout, defaultTiming().minTimeout))
	if err != nil {
		return nil, errors.New(config.errorText(err))
	}
	defer session.close()
	names := make([]string, len(listed.tools))
	for i, tool := range listed.tools {
		names[i] = tool.name
	}
	return names, nil
}
