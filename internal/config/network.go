package config

import (
	"path/filepath"
	"reflect"

	"gatewayd/internal/outbound"
	"gatewayd/internal/redact"
	"gatewayd/internal/tracing"
)

// ResolvedNetwork returns the network that the section network describes, together with the usual variables.
func (c *Config) ResolvedNetwork() *outbound.Network { return c.network }

// LoadNetwork returns the network that the environment and .env describe, for a command that has no configuration.
func LoadNetwork(src Source) *outbound.Network {
	l := newLoader("", reflect.TypeFor[Config]())
	l.readEnvironment(src.Environ, filepath.Join(src.Dir, ".env"))
	return l.network(outbound.Config{})
}

func (l *loader) network(settings outbound.Config) *outbound.Network {
	variables := sharedVariables{loader: l}
	network := outbound.NewNetwork(settings, variables.get)
	network.Warnings = append(network.Warnings, variables.warnings...)
	return network
}

// ResolvedTracing returns what the section tracing describes, together with the OTEL_* variables.
func (c *Config) ResolvedTracing() tracing.Settings { return c.tracing }

func (l *loader) tracing(config tracing.Config) tracing.Settings {
	variables := sharedVariables{loader: l}
	settings := tracing.Resolve(config, variables.get)
	settings.Warnings = append(settings.Warnings, variables.warnings...)
	for name := range settings.Header {
		l.secrets = append(l.secrets, redact.SecretsIn(name, settings.Header.Get(name))...)
	}
	return settings
}

// sharedVariables reads variables that other programs use too. One that cannot be read gives a warning, and no fault.
type sharedVariables struct {
	loader   *loader
	warnings []string
}

func (s *sharedVariables) get(name string) string {
	v := s.loader.variables[name]
	if v == nil {
		return ""
	}
	if v.broken != nil {
		s.warnings = append(s.warnings, v.at.where()+" is ignored: "+v.broken.cause)
		return ""
	}
	return v.text
}
