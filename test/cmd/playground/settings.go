package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fixedKeys connect the daemon to the playground and keep its data temporary, so the reader's settings may not have them.
var fixedKeys = []string{
	"data_dir", "store", "http.listen", "http.ops_listen", "http.token",
	"bots.main.platform", "bots.main.app_id", "bots.main.app_secret", "bots.main.domain", "bots.main.mode",
}

// withSettings returns a config with the settings of a file on top. The file need not exist.
func withSettings(config []byte, file string) ([]byte, error) {
	text, err := os.ReadFile(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var base, settings yaml.Node
	if err := yaml.Unmarshal(text, &settings); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(settings.Content) == 0 {
		return config, nil
	}
	for _, key := range fixedKeys {
		if lookUp(settings.Content[0], strings.Split(key, ".")...) != nil {
			return nil, fmt.Errorf("%s: remove %s, which the playground sets itself", file, key)
		}
	}
	if err := yaml.Unmarshal(config, &base); err != nil {
		return nil, err
	}
	merge(base.Content[0], settings.Content[0])
	return yaml.Marshal(&base)
}

// merge puts top over base. Two sections are merged key by key, an empty value changes nothing, and any other replaces the old one.
func merge(base, top *yaml.Node) {
	if top.Tag == "!!null" {
		return
	}
	if base.Kind != yaml.MappingNode || top.Kind != yaml.MappingNode {
		*base = *top
		return
	}
	for i := 0; i < len(top.Content); i += 2 {
		key, value := top.Content[i], top.Content[i+1]
		if old := lookUp(base, key.Value); old != nil {
			merge(old, value)
		} else {
			base.Content = append(base.Content, key, value)
		}
	}
}

// lookUp returns the value at a path of keys, or nil.
func lookUp(node *yaml.Node, path ...string) *yaml.Node {
	if len(path) == 0 {
		return node
	}
	if node.Kind != yaml.MappingNode {
		return nil
	}
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value == path[0] {
			return lookUp(node.Content[i+1], path[1:]...)
		}
	}
	return nil
}
