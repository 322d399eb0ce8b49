package main

import (
	"context"
	"reflect"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
)

type reloadMetrics struct{ succeeded, loadedAt prometheus.Gauge }

func newReloadMetrics(r prometheus.Registerer) reloadMetrics {
	m := reloadMetrics{
		succeeded: promauto.With(r).NewGauge(prometheus.GaugeOpts{
			Name: "gatewayd_config_last_reload_successful", Help: "0 while the configuration on disk is one that was refused.",
		}),
		loadedAt: promauto.With(r).NewGauge(prometheus.GaugeOpts{
			Name: "gatewayd_config_last_reload_success_timestamp_seconds", Help: "When the configuration in force was loaded.",
		}),
	}
	m.recordSuccess()
	return m
}

func (m reloadMetrics) recordSuccess() {
	m.succeeded.Set(1)
	m.loadedAt.SetToCurrentTime()
}

// reload loads the settings again and applies them. If they are faulty, the old ones stay. It logs and counts the outcome.
func (d *daemon) reload(ctx context.Context, load func() (*config.Config, error)) reloadOutcome {
	var outcome reloadOutcome
	cfg, err := load()
	if err == nil {
		d.secrets.Keep(cfg.Secrets()...)
		outcome.NeedRestart = d.keepFixedSettings(cfg)
		err = d.apply(ctx, cfg)
	}
	if err != nil {
		d.metrics.reloads.succeeded.Set(0)
		d.log.Error("the configuration was not reloaded", zap.Error(err))
		return reloadOutcome{Refusal: d.secrets.String(err.Error())}
	}
	d.metrics.reloads.recordSuccess()
	d.log.Info("reloaded the configuration", zap.Int("bots", len(cfg.Bots)))
	return outcome
}

// apply makes cfg the configuration of the running daemon.
func (d *daemon) apply(ctx context.Context, cfg *config.Config) error {
	models := d.newModels(cfg)
	setup, err := d.newSetup(cfg, models)
	if err != nil {
		return err
	}
	d.level.SetLevel(levelOf(cfg.Log))
	d.applyAccess(ctx, cfg)
	d.sweeper.Apply(retentionPolicy(cfg))
	d.mcp.Reload(cfg.MCPServers)
	d.knowledge.Apply(ctx, d.newBases(cfg))
	err = d.gateway.Apply(ctx, setup)
	d.http.hooks.Apply(cfg.Hooks)
	for name := range d.config.Bots {
		if _, stays := cfg.Bots[name]; !stays {
			d.metrics.platforms.Forget(chat.BotID(name))
		}
	}
	d.models.Close()
	d.config, d.models = cfg, models
	return err
}

// keepFixedSettings undoes, with a warning, changes to the settings that take effect only at a start. It returns their keys.
func (d *daemon) keepFixedSettings(cfg *config.Config) (changed []string) {
	keepSetting(&changed, "data_dir", &cfg.DataDir, d.config.DataDir)
	keepSetting(&changed, "time_zone", &cfg.TimeZone, d.config.TimeZone)
	keepSetting(&changed, "store", &cfg.Store, d.config.Store)
	fixedHTTP := d.config.HTTP
	fixedHTTP.Access, fixedHTTP.Login = cfg.HTTP.Access, cfg.HTTP.Login // these take effect at once
	keepSetting(&changed, "http", &cfg.HTTP, fixedHTTP)
	keepSetting(&changed, "network", &cfg.Network, d.config.Network)
	keepSetting(&changed, "tracing", &cfg.Tracing, d.config.Tracing)
	keepSetting(&changed, "gateway", &cfg.Gateway, d.config.Gateway)
	keepSetting(&changed, "log.format", &cfg.Log.Format, d.config.Log.Format)
	for _, key := range changed {
		d.log.Warn("a changed setting takes effect only at the next start", zap.String("key", key))
	}
	return changed
}

// keepSetting puts a setting back to its current value, and adds its key to changed if the two differed.
func keepSetting[T any](changed *[]string, key string, setting *T, current T) {
	if !reflect.DeepEqual(*setting, current) {
		*changed = append(*changed, key)
		*setting = current
	}
}
