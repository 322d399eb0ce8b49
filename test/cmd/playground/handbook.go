package main

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gatewayd/test/model"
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

// awaitHandbook waits until the daemon has indexed the handbook, so that the first question finds it, or until ctx ends.
func awaitHandbook(ctx context.Context, daemon *rig.Rig) error {
	deadline := time.Now().Add(maxSilence)
	for ctx.Err() == nil {
		synced, err := daemon.Metric("gatewayd_knowledge_last_sync_timestamp_seconds")
		if err == nil && synced > 0 {
			break
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the handbook was not indexed in %v", maxSilence)
		}
		time.Sleep(refreshEvery)
	}
	return nil
}

// standIn is the script that replaces a model. It searches the handbook for a question, and echoes anything else.
func standIn(r *model.Request) model.Reply {
	last := r.Messages[len(r.Messages)-1]
	isQuestion := strings.HasSuffix(last.Text, "?") || strings.HasSuffix(last.Text, "？")
	isPlainText := !strings.HasPrefix(last.Text, "[") // the gateway puts what it says of attachments in brackets
	switch {
	case last.Role == "tool":
		return model.Reply{Text: "A model would answer from this:\n\n" + last.Text}
	case isQuestion && isPlainText:
		arguments, _ := json.Marshal(map[string]string{"query": last.Text}) // a string always encodes
		return model.Reply{Calls: []model.ToolCall{{Name: "search_knowledge", Arguments: string(arguments)}}}
	}
	return model.Echo(r)
}
