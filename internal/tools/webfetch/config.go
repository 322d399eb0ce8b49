package webfetch

import (
	"fmt"
	"time"
)

// Config is the section web_fetch.
type Config struct {
	// AllowHosts may be fetched although their addresses are not public. Each is a name,
	// *.domain or an address, with or without a port, or a range such as 10.1.0.0/16.
	AllowHosts []string      `mapstructure:"allow_hosts"`
	Timeout    time.Duration `mapstructure:"timeout" default:"30s" min:"1s" max:"10m"`
	// MaxBytes is how much of a body is read, counted after decompression.
	MaxBytes int `mapstructure:"max_bytes" default:"5242880" min:"1024" max:"67108864"`
	// MaxDocumentMB is the size of the largest PDF or Office file that is read. A part of one would be of no use.
	MaxDocumentMB int `mapstructure:"max_document_mb" default:"50" min:"1" max:"200"`
}

// Validate reports the faults that field tags cannot express.
func (c Config) Validate(fault func(key, cause, fix string)) {
	for _, entry := range c.AllowHosts {
		if _, ok := parseException(entry); !ok {
			fault("allow_hosts", fmt.Sprintf("%q is not a host or an address range", entry),
				"write it like wiki.corp.example, *.corp.example, 10.1.2.3:8080 or 10.1.0.0/16, with no scheme or path")
		}
	}
}
