package console

import (
	"os"
	"path/filepath"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

// addKnowledge configures a base that works, and one whose wiki the app may not open.
func addKnowledge(t *testing.T, r *rig.Rig) {
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "员工手册.md"), []byte("# 休假\n## 年假\n入职满一年，年假十五天。<b>Bold</b>\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "logo.png"), []byte("picture"), 0o600))
	closed := r.Feishu.AddDriveFile("space", "alice", "Board", nil).Share(r.App.ID, feishu.NoAccess)
	must(t, r.Configure(rig.Config{
		"knowledge.handbook.paths":       []string{folder},
		"knowledge.handbook.description": "Leave, expenses and other staff rules",
		"knowledge.handbook.link_url":    "https://files.example.com",
		"knowledge.wiki.feishu":          []string{closed.Link()},
	}))
}
