package main

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the daemon",
		Long: "Run the daemon. SIGTERM or Ctrl-C lets running turns finish; a second one cuts that short.\n" +
			"SIGHUP reloads the configuration.",
		Args: cobra.NoArgs,
	}
	load := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		stops, reloads := make(chan os.Signal, 2), make(chan os.Signal, 1)
		signal.Notify(stops, syscall.SIGTERM, os.Interrupt)
		signal.Notify(reloads, syscall.SIGHUP)
		defer signal.Stop(stops)
		defer signal.Stop(reloads)

		cfg, err := load()
		if err != nil {
			return err
		}
		if !cfg.HTTP.Pprof {
			runtime.MemProfileRate = 0
		}
		d := newDaemon(cfg, cmd.ErrOrStderr())
		if err := abortOnCrash(); err != nil {
			d.log.Warn("a crash may leave a core dump", zap.Error(err))
		}
		if err := d.start(cmd.Context()); err != nil {
			return err
		}
		d.log.Info("started", zap.String("version", buildVersion()), zap.String("config", cfg.Origin()),
			zap.String("http", d.front.address()), zap.Int("bots", len(cfg.Bots)))
		d.invite(cmd.ErrOrStderr())
		defer tendHeap(cmd.Context())()
		systemd := notifier{d.log}
		systemd.ready("Serving")
		stopFeeding := systemd.feedWatchdog(cmd.Context(), d.gateway.Stalled)
		defer stopFeeding()

		serveUntil(cmd.Context(), stops, reloads, func(ctx context.Context) {
			systemd.reloading()
			if d.reload(ctx, load) {
				systemd.ready("Serving")
			} else {
				systemd.ready("Serving; the last reload was refused, and the log says why")
			}
		})
		systemd.stopping(cfg.Gateway.DrainTimeout)
		return d.stopUnlessHurried(cmd.Context(), stops)
	}
	return cmd
}

// serveUntil reloads on request until a stop, which also cuts a slow reload short.
func serveUntil(ctx context.Context, stops, reloads <-chan os.Signal, reload func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	var reloader sync.WaitGroup
	defer reloader.Wait()
	defer cancel()
	reloader.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-reloads:
				reload(ctx)
			}
		}
	})
	select {
	case <-stops:
	case <-ctx.Done():
	}
}

func (d *daemon) stopUnlessHurried(ctx context.Context, stops <-chan os.Signal) error {
	d.log.Info("shutting down; signal again to stop waiting", zap.Duration("drain_timeout", d.config.Gateway.DrainTimeout))
	patience, hurry := context.WithCancel(context.WithoutCancel(ctx))
	defer hurry()
	stopped := make(chan error)
	go func() { stopped <- d.stop(patience) }()
	for {
		select {
		case <-stops:
			hurry()
		case err := <-stopped:
			d.log.Info("stopped")
			return err
		}
	}
}
