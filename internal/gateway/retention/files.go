package retention

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"gatewayd/internal/gateway/turns/enrich"
	"gatewayd/internal/tools"
)

// folders are where the gateway puts attachments, oversized messages, long outputs and MCP servers' files.
var folders = []string{enrich.Folder, "long", ".outputs", ".mcp"}

// ours matches the names that it gives there, also for the images of a visit that a crash cut short.
// A shared workspace may have folders of the same names for its own ends.
var ours = regexp.MustCompile(`^(` + enrich.Folder + `/([0-9a-f]{12}|visit-[A-Z2-7]{26})|(long|\.outputs|\.mcp)/[0-9a-f]{16}\.\w+)$`)

// expireFiles goes through all workspaces, and returns the first failure.
func expireFiles(ctx context.Context, private string, shared []string, before time.Time) (total int, failure error) {
	workspaces := slices.Clone(shared)
	names, _ := fs.Glob(os.DirFS(private), "*/*") // it fails only for a bad pattern
	for _, name := range names {
		workspaces = append(workspaces, filepath.Join(private, name))
	}
	for _, dir := range workspaces {
		if ctx.Err() != nil {
			return total, ctx.Err()
		}
		count, err := expireIn(dir, before)
		if total += count; err != nil && failure == nil {
			failure = fmt.Errorf("%s: %w", dir, err)
		}
	}
	return total, failure
}

func expireIn(dir string, before time.Time) (count int, failure error) {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer root.Close()
	workspace := tools.Workspace{Root: root}
	for _, folder := range folders {
		entries, _ := workspace.ReadDir(folder) // what is not a folder of the workspace holds nothing of ours
		for _, entry := range entries {
			name := path.Join(folder, entry.Name())
			if !ours.MatchString(name) || changedSince(workspace, name, before) {
				continue
			}
			err := workspace.RemoveAll(name)
			if failure = cmp.Or(failure, err); err == nil {
				count++
			}
		}
	}
	return count, failure
}

// changedSince also looks at the files in an attachment's folder, which an agent may still be working on.
func changedSince(workspace tools.Workspace, name string, then time.Time) bool {
	info, err := workspace.Lstat(name)
	if err != nil || !info.ModTime().Before(then) {
		return true
	}
	if !info.IsDir() {
		return false
	}
	entries, _ := workspace.ReadDir(name) // if it cannot be read, the removal says so
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return changedSince(workspace, path.Join(name, entry.Name()), then) })
}
