package main

import (
	"context"
	"io"
	"net"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"gatewayd/internal/config"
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
		return serve(cmd.Context(), load, cmd.ErrOrStderr())
	}
	return cmd
}

// serve runs the daemon until a signal stops it or ctx ends.
func serve(ctx context.Context, load func() (*config.Config, error), stderr io.Writer) error {
	stops := make(chan os.Signal, 2)
	signal.Notify(stops, syscall.SIGTERM, os.Interrupt)
	defer signal.Stop(stops)
	reloads := make(chan os.Signal, 1)
	signal.Notify(reloads, syscall.SIGHUP)
	defer signal.Stop(reloads)

	cfg, err := load()
	if err != nil {
		return err
	}
	useTimeZone(cfg)
	if !cfg.HTTP.Pprof {
		runtime.MemProfileRate = 0
	}
	d := newDaemon(cfg, stderr)
	restoreHeapLimit := d.memory.LimitHeap()
	defer restoreHeapLimit()
	if err := abortOnCrash(); err != nil {
		d.log.Warn("a crash may leave a core dump", zap.Error(err))
	}
	if err := d.start(ctx); err != nil {
		return err
	}
	d.log.Info("started", zap.String("version", buildVersion()), zap.String("config", cfg.Origin()),
		zap.String("http", d.http.address()), zap.Int("bots", len(cfg.Bots)), zap.Int64("memory_limit", d.memory.Limit()))
	d.printLoginLink(stderr)

	stopTuning := startGCTuner(ctx, d.memory.Limit(), d.releaseMemory)
	defer stopTuning()
	socket, err := listenForReloads(ctx, runtimeDirectory())
	if err != nil {
		d.log.Warn("`gatewayd reload` cannot reach this daemon; SIGHUP still works", zap.Error(err))
	}
	systemd := notifier{d.log}
	systemd.ready("Serving")
	stopFeeding := systemd.feedWatchdog(ctx, d.gateway.Stalled)
	defer stopFeeding()

	reloadUntilStopped(ctx, stops, reloads, socket.requests, func(ctx context.Context) reloadOutcome {
		systemd.reloading()
		status := "Serving"
		outcome := d.reload(ctx, load)
		if outcome.Refusal != "" {
			status = "Serving; the last reload was refused, and the log says why"
		}
		systemd.ready(status)
		return outcome
	})
	socket.stop()
	systemd.stopping(cfg.Gateway.DrainTimeout)
	return d.stopGracefully(ctx, stops)
}

// reloadUntilStopped calls reload for each signal on reloads and each request, and returns at the first signal on stops.
// That signal also cancels a reload in progress.
func reloadUntilStopped(ctx context.Context, stops, reloads <-chan os.Signal, requests <-chan net.Conn, reload func(context.Context) reloadOutcome) {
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
			case conn := <-requests:
				answerReload(conn, reload(ctx))
			}
		}
	})
	select {
	case <-stops:
	case <-ctx.Done():
	}
}

// stopGracefully stops the daemon and lets running turns finish, unless another signal arrives on stops.
func (d *daemon) stopGracefully(ctx context.Context, stops <-chan os.Signal) error {
	d.log.Info("shutting down; signal again to stop waiting", zap.Duration("drain_timeout", d.config.Gateway.DrainTimeout))
	drainCtx, cancelDrain := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelDrain()
	stopped := make(chan error)
	go func() { stopped <- d.stop(drainCtx) }()
	for {
		select {
		case <-stops:
			cancelDrain()
		case err := <-stopped:
			d.log.Info("stopped")
			return err
		}
	}
}
