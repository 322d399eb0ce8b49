package config

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/spf13/viper"
)

const (
	localFile  = "gatewayd.yaml"
	systemFile = "/etc/gatewayd/gatewayd.yaml"
)

// Source says where to look for settings.
type Source struct {
	// File is the file to load. Empty tries gatewayd.yaml in Dir, then in /etc/gatewayd, then does without.
	File string
	// Dir is where gatewayd.yaml, .env and a relative File are found. Empty is the working directory.
	Dir string
	// Environ is the environment, in the form of [os.Environ].
	Environ []string
}

// Load reads and checks the settings. Its error is an [*Error] that lists every fault.
func Load(src Source) (*Config, error) { return load(src, systemFile) }

// load is [Load] with the path of the system-wide file as a parameter.
func load(src Source, fallback string) (*Config, error) {
	l := newLoader(src.find(fallback), reflect.TypeFor[Config]())
	dotenv := filepath.Join(src.Dir, ".env")
	l.readEnvironment(src.Environ, dotenv)
	if l.file == "" {
		l.readShorthand()
	} else if !l.readFile() {
		return nil, l.err()
	}
	if len(l.entries["agents"]) == 0 {
		l.addEntry("agents", "default")
	}
	l.readOverrides()
	if l.file == "" {
		l.readAllowAllUsers()
	}
	if l.file == "" && len(l.entries["models"])+len(l.entries["bots"]) == 0 {
		l.report(Place{}, "", faultText{
			"no model or bot is configured: there is no ./" + localFile + " or " + fallback + ", and no variable defines one",
			"run gatewayd setup, name a file with --config, or set OPENAI_BASE_URL, " +
				"OPENAI_MODEL, OPENAI_API_KEY, FEISHU_APP_ID and FEISHU_APP_SECRET in the environment or in ./.env",
		})
		return nil, l.err()
	}

	cfg := &Config{file: l.file}
	l.decode(cfg)
	cfg.sources = []string{dotenv}
	if l.file != "" {
		cfg.sources = append(cfg.sources, l.file)
	}
	cfg.sources = append(cfg.sources, slices.Sorted(maps.Keys(l.included))...)
	l.validate(reflect.ValueOf(cfg).Elem(), "")
	l.reportUnknownVariables()
	if err := l.err(); err != nil {
		return nil, err
	}
	for _, server := range cfg.MCPServers {
		l.secrets = append(l.secrets, server.Secrets()...)
	}
	cfg.network = l.network(cfg.Network)
	cfg.tracing = l.tracing(cfg.Tracing)
	cfg.secrets = longestFirst(append(l.secrets, cfg.network.Secrets()...))
	return cfg, nil
}

// find returns the path of the file to load, or "". A file that is there but cannot be read is
// still chosen, because passing over it would start the daemon on other settings.
func (s Source) find(fallback string) string {
	if s.File != "" {
		return joinUnlessAbsolute(s.Dir, s.File)
	}
	for _, path := range []string{filepath.Join(s.Dir, localFile), fallback} {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}

func joinUnlessAbsolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// A loader holds the state of one [Load]. Its keys are dotted, such as bots.main.chats.0.id.
type loader struct {
	file      string // empty if there is none
	root      reflect.Type
	layers    *viper.Viper         // a *value for each key
	variables map[string]*variable // by name
	entries   map[string][]string  // the names in each map, and the indexes in each list of sections
	fields    map[string]field     // the settings that apply, by key
	knownKeys []string             // the keys of all settings, those of unselected variants too
	places    map[string]Place     // where each key was written
	explained map[string]bool      // keys with a reported fault, whose consequences are not reported
	included  map[string]bool      // the paths that ${file:PATH} has named
	faults    []Fault
	secrets   []string
}

func newLoader(file string, root reflect.Type) *loader {
	return &loader{
		file:      file,
		root:      root,
		layers:    viper.New(),
		variables: map[string]*variable{},
		entries:   map[string][]string{},
		fields:    map[string]field{},
		places:    map[string]Place{"": {File: file}},
		explained: map[string]bool{},
		included:  map[string]bool{},
	}
}

func (l *loader) addEntry(key, name string) {
	if !slices.Contains(l.entries[key], name) {
		l.entries[key] = append(l.entries[key], name)
	}
}
