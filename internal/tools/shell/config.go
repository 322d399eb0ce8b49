package shell

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

// Config is the section shell.
type Config struct {
	// Sandbox set to optional lets commands run unconfined where the system has no sandbox.
	Sandbox string `mapstructure:"sandbox" default:"required" oneof:"required optional"`
	// Network lets commands use IPv4 and IPv6, to any address.
	Network bool `mapstructure:"network"`
	// SharedMemory lets commands use /dev/shm, which they then share with each other and the user's other programs.
	SharedMemory bool `mapstructure:"shared_memory"`
	// ReadPaths are files and folders that commands may read and run, besides the system's.
	ReadPaths []string `mapstructure:"read_paths"`
	// Env holds NAME=value pairs that are added to the cleared environment.
	Env            []string      `mapstructure:"env" secret:"true" pairs:"="`
	Timeout        time.Duration `mapstructure:"timeout" default:"5m" min:"1s" max:"24h"`
	MaxOutputBytes int           `mapstructure:"max_output_bytes" default:"4194304" min:"1024" max:"67108864"`
	// MaxProcesses bounds the processes and threads of one command.
	MaxProcesses int `mapstructure:"max_processes" default:"512" min:"16" max:"65536"`
}

// Validate reports the faults that field tags cannot express.
func (c Config) Validate(fault func(key, cause, fix string)) {
	for _, path := range c.ReadPaths {
		if !filepath.IsAbs(path) {
			fault("read_paths", fmt.Sprintf("%q is not an absolute path", path), "write it in full, such as /opt/tools")
		}
	}
	for i, pair := range c.Env {
		if strings.Index(pair, "=") < 1 {
			fault("env", fmt.Sprintf("item %d is not NAME=value", i+1), `write it like "TZ=Asia/Shanghai"`)
		}
	}
}
