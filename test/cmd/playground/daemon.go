package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.yaml.in/yaml/v3"

	"gatewayd/test/rig"
)

// patience bounds each wait for the daemon: for a command, a reload or an index.
const patience = time.Minute

// daemon is gatewayd with the reader's settings on top of the playground's config.
type daemon struct {
	*rig.Rig
	baseConfig   []byte
	settingsFile string
}

func newDaemon(r *rig.Rig, settingsFile string) (daemon, error) {
	config, err := os.ReadFile(r.ConfigFile)
	return daemon{Rig: r, baseConfig: config, settingsFile: settingsFile}, err
}

// start runs the daemon, and waits until it can answer from its documents.
func (d daemon) start(ctx context.Context) error {
	if err := d.writeConfig(); err != nil {
		return err
	}
	began := time.Now()
	if err := d.Start(); err != nil {
		return err
	}
	return d.awaitKnowledge(ctx, began)
}

// reload puts the settings file in force, and waits until the daemon has read its documents again.
func (d daemon) reload(ctx context.Context) error {
	if err := d.writeConfig(); err != nil {
		return err
	}
	// The metrics count whole seconds, so only a reload in a new second can be told from the one before.
	began := time.Now().Truncate(time.Second).Add(time.Second)
	time.Sleep(time.Until(began))
	if err := d.Signal(syscall.SIGHUP); err != nil {
		return err
	}
	if !d.awaitTimestamp(ctx, began, "gatewayd_config_last_reload_success_timestamp_seconds") {
		return fmt.Errorf("the daemon did not reload; its log ends:\n%s", d.LogTail())
	}
	return d.awaitKnowledge(ctx, began)
}

// writeConfig writes the daemon's config file. If the settings are faulty, the file stays as it was.
func (d daemon) writeConfig() error {
	config, err := withSettings(d.baseConfig, d.settingsFile)
	if err != nil {
		return err
	}
	candidate := d.ConfigFile + ".new"
	if err := os.WriteFile(candidate, config, 0o600); err != nil {
		return err
	}
	result, err := d.Run(patience, "check", "--config", candidate)
	if err != nil {
		return err
	}
	if result.Status != 0 {
		// The line numbers are those of the merged file, and would mislead.
		place := regexp.MustCompile(regexp.QuoteMeta(candidate) + `(:\d+)?`)
		return errors.New(strings.TrimSpace(place.ReplaceAllLiteralString(result.Stderr, d.settingsFile)))
	}
	return os.Rename(candidate, d.ConfigFile)
}

// awaitKnowledge waits until each knowledge base has been synced since a time.
// It gives up on a large one without an error, since the daemon answers meanwhile.
func (d daemon) awaitKnowledge(ctx context.Context, since time.Time) error {
	text, err := os.ReadFile(d.ConfigFile)
	if err != nil {
		return err
	}
	var config struct{ Knowledge map[string]yaml.Node }
	if err := yaml.Unmarshal(text, &config); err != nil {
		return err
	}
	for base := range config.Knowledge {
		d.awaitTimestamp(ctx, since, "gatewayd_knowledge_last_sync_timestamp_seconds", "base="+base)
	}
	return nil
}

// awaitTimestamp waits until a metric holds a time that is no earlier than since, and reports whether that came about.
func (d daemon) awaitTimestamp(ctx context.Context, since time.Time, metric string, labels ...string) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for ctx.Err() == nil && d.Running() {
		seconds, err := d.Metric(metric, labels...)
		if err == nil && seconds >= float64(since.Unix()) {
			return true
		}
		time.Sleep(refreshEvery)
	}
	return false
}

// busy reports whether the daemon is at work on a message. A chat alone cannot tell: an answer may have several parts.
func (d daemon) busy() (bool, error) {
	samples, err := d.Metrics()
	work := []string{"gatewayd_inbox_oldest_age_seconds", "gatewayd_turns_active", "gatewayd_outbox_oldest_age_seconds"}
	return slices.ContainsFunc(samples, func(s rig.Sample) bool { return s.Value > 0 && slices.Contains(work, s.Name) }), err
}
