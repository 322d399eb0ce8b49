package mcp

import (
	"context"
	"errors"

	"go.uber.org/zap"

	"gatewayd/internal/tools"
)

// Offer is what a server would give an agent.
type Offer struct {
	Tools []tools.Spec
	// Warnings name the tools that are not offered, and why.
	Warnings []string
}

// Inspect connects to a server once and returns its offer. It leaves nothing running, and its error holds no secrets.
func Inspect(ctx context.Context, name string, config Config) (Offer, error) {
	listed, err := listOnce(ctx, config, "")
	offer := Offer{Warnings: listed.warnings}
	owner := &server{dialer: dialer{config: config}, name: name}
	for _, definition := range listed.tools {
		offer.Tools = append(offer.Tools, newTool(owner, definition, listed.instructions).spec)
	}
	return offer, err
}

// Probe checks that a server lists its tools for a person's token, or without one if that is empty. It leaves
// nothing running, and its error holds no secrets.
func Probe(ctx context.Context, config Config, token string) error {
	_, err := listOnce(ctx, config, token)
	return err
}

func listOnce(ctx context.Context, config Config, token string) (listing, error) {
	d := dialer{config: config, version: "probe", log: zap.NewNop()}
	if token != "" {
		d.token = fixedToken(token)
	}
	session, listed, err := d.open(ctx, max(config.Timeout, defaultTiming().minTimeout))
	if err != nil {
		return listing{}, errors.New(config.errorText(err))
	}
	session.close()
	return listed, nil
}
