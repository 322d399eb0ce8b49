package config

import (
	"path/filepath"
	"reflect"

	"gatewayd/internal/outbound"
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
	var unreadable []string
	network := outbound.NewNetwork(settings, func(name string) string {
		v := l.variables[name]
		if v == nil {
			return ""
		}
		if v.broken != nil {
			unreadable = append(unreadable, v.at.where()+" is ignored: "+v.broken.cause)
			return ""
		}
		return v.text
	})
	network.Warnings = append(network.Warnings, unreadable...)
	return network
}
