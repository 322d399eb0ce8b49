package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/store"
)

const dataDirFix = "run as the daemon's user, and check data_dir, its permissions and its free space"

// diagnoseStore tries the database without creating, migrating or locking it, since an older daemon may be serving from it.
func diagnoseStore(ctx context.Context, cfg *config.Config) chat.Finding {
	if cfg.Store.URL != "" {
		return tryStore(ctx, cfg, "PostgreSQL", "check store.url, that the server is running, and that the role may create tables")
	}
	const subject = "SQLite"
	if err := tryWriting(nearestExisting(cfg.DataDir)); err != nil {
		return chat.Finding{Subject: subject, Detail: cfg.DataDir + " cannot be written: " + err.Error(), Fix: dataDirFix}
	}
	if _, err := os.Stat(filepath.Join(cfg.DataDir, "gatewayd.db")); errors.Is(err, fs.ErrNotExist) {
		return chat.Finding{Subject: subject, Detail: "no database yet; the daemon can create one in " + cfg.DataDir}
	}
	return tryStore(ctx, cfg, subject, dataDirFix+"; restore a backup if the file is damaged")
}

func tryStore(ctx context.Context, cfg *config.Config, engine, fix string) chat.Finding {
	db, err := store.Inspect(ctx, cfg.DataDir, cfg.Store)
	if err != nil {
		return chat.Finding{Subject: engine, Detail: err.Error(), Fix: fix}
	}
	defer db.Close()
	if finding, found := diagnoseDamage(ctx, db); found {
		finding.Subject = engine
		return finding
	}
	detail := "the database opens and answers, and shows no damage"
	if db.Schema < db.Latest {
		detail += fmt.Sprintf("; the next start brings its schema from version %d to %d", db.Schema, db.Latest)
	}
	return chat.Finding{Subject: engine, Detail: detail}
}

// diagnoseDamage reads the whole database. found is false if it is intact.
func diagnoseDamage(ctx context.Context, db *store.Inspection) (finding chat.Finding, found bool) {
	var counts map[store.RowKind]int
	err := db.CheckFile()
	if err == nil && db.Schema == db.Latest {
		counts, err = db.CountUnreadable()
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return chat.Finding{Detail: "the database opens, but there was no time to check all of it", Fix: "give a longer --timeout", Minor: true}, true
	case err != nil:
		return chat.Finding{Detail: "the database is damaged: " + err.Error(), Fix: "stop the daemon, check the disk, and restore a backup"}, true
	}
	var damaged []string
	for _, kind := range store.RowKinds() {
		if counts[kind] > 0 {
			damaged = append(damaged, fmt.Sprintf("%s %d", kind, counts[kind]))
		}
	}
	return chat.Finding{
		Detail: "the database has damaged rows: " + strings.Join(damaged, ", "),
		Fix:    "the daemon sets them aside and goes on; check the disk, and restore a backup if you need what they held",
		Minor:  true,
	}, len(damaged) > 0
}

// nearestExisting returns path, or the closest folder above it that exists.
func nearestExisting(path string) string {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) && filepath.Dir(path) != path {
		return nearestExisting(filepath.Dir(path))
	}
	return path
}
