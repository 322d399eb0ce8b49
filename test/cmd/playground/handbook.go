package main

import (
	"embed"
	"os"
	"path/filepath"

	"gatewayd/test/rig"
)

//go:embed handbook
var handbook embed.FS

// addHandbook writes the sample documents below dir, and gives them to the agent as a knowledge base. It returns their folder.
func addHandbook(config rig.Config, dir string) (string, error) {
	folder := filepath.Join(dir, "handbook")
	config["knowledge.handbook.paths"] = []string{folder}
	config["knowledge.handbook.description"] = "Staff rules: leave, travel expenses and office IT"
	config["agents.default.knowledge"] = []string{"handbook"}
	return folder, os.CopyFS(dir, handbook)
}
