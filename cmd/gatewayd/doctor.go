package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"gatewayd/internal/chat"
	"gatewayd/internal/config"
	"gatewayd/internal/outbound"
	"gatewayd/internal/redact"
)

const defaultDoctorTimeout = time.Minute

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each bot, model, MCP server and the store for real, and say how to fix what fails",
		Long: "Try each bot, model, MCP server and the store for real, and say how to fix what fails.\n" +
			"It is safe beside a running daemon. Each model is sent a few small requests, and the tools of the agents that use it.\n" +
			"Started as root, it reads the configuration and its secrets, and then continues as the owner of data_dir.",
		Args: cobra.NoArgs,
	}
	load := configFlag(cmd)
	timeout := cmd.Flags().Duration("timeout", defaultDoctorTimeout, "how long the checks may take")
	connect := cmd.Flags().Bool("connect", false, "also try a WeCom bot's credentials, which disconnects a daemon that uses the bot with another store")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *timeout <= 0 {
			return usageError{errors.New("--timeout must be above zero")}
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		owner, err := becomeOwnerOf(cfg.DataDir)
		if err != nil {
			return err
		}
		if owner != "" {
			cmd.PrintErrf("Checking as the user %s, who owns %s.\n", owner, cfg.DataDir)
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		outbound.Use(cfg.ResolvedNetwork())
		d := newDaemon(cfg, io.Discard)
		d.doctorConnects = *connect
		return runDiagnostics(ctx, cmd.OutOrStdout(), d.diagnostics(cfg), d.secrets)
	}
	return cmd
}

// A diagnostic tries one part of the configuration for real. Its run function returns when its context ends.
type diagnostic struct {
	part string // such as "bot main"
	run  func(context.Context) []chat.Finding
}

// diagnostics lists what doctor tries, in the order of the report.
func (d *daemon) diagnostics(cfg *config.Config) []diagnostic {
	diagnostics := []diagnostic{networkDiagnostic(cfg.ResolvedNetwork())}
	for _, name := range slices.Sorted(maps.Keys(cfg.Bots)) {
		bot := cfg.Bots[name]
		adapter := d.newAdapter(chat.BotID(name), bot)
		diagnostics = append(diagnostics, diagnostic{"bot " + name, func(ctx context.Context) []chat.Finding {
			return append(diagnoseAdapter(ctx, adapter), diagnoseAccess(bot.Config))
		}})
	}
	offers := newServerOffers(cfg)
	for _, name := range slices.Sorted(maps.Keys(cfg.Models)) {
		if transcribes(cfg, name) {
			diagnostics = append(diagnostics, d.transcriptionDiagnostic(cfg, name))
			continue
		}
		if isEmbeddingModel(cfg, name) {
			continue
		}
		diagnostics = append(diagnostics, d.modelDiagnostic(cfg, name, offers))
	}
	diagnostics = append(diagnostics, toolDiagnostics(cfg, offers)...)
	for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
		if settings := cfg.Agents[name].Moderation; settings.URL != "" {
			diagnostics = append(diagnostics, moderationDiagnostic(name, settings))
		}
	}
	diagnostics = append(diagnostics, d.knowledgeDiagnostics(cfg)...)
	diagnostics = append(diagnostics, webSearchDiagnostic(cfg.WebSearch), loginDiagnostic(cfg), tracingDiagnostic(cfg.ResolvedTracing()))
	return append(diagnostics, diagnostic{"store", func(ctx context.Context) []chat.Finding {
		return []chat.Finding{diagnoseStore(ctx, cfg)}
	}})
}

// runDiagnostics runs the diagnostics concurrently and prints their findings in order, each as soon as it can.
// It returns an error if a finding needs a fix and is not minor.
func runDiagnostics(ctx context.Context, out io.Writer, diagnostics []diagnostic, secrets *redact.Redactor) error {
	var running sync.WaitGroup
	defer running.Wait()
	results := make([]chan []chat.Finding, len(diagnostics))
	width := 0
	for i, diag := range diagnostics {
		results[i] = make(chan []chat.Finding, 1)
		width = max(width, len(diag.part))
		running.Go(func() { results[i] <- diag.runWithNetworkAdvice(ctx) })
	}
	checks, failures := 0, 0
	for i, diag := range diagnostics {
		for _, f := range <-results[i] {
			verdict := "ok"
			text := f.Subject + ": " + f.Detail
			if f.Fix != "" {
				verdict = "warn"
				text += " → " + f.Fix
				if !f.Minor {
					verdict = "FAIL"
					failures++
				}
			}
			checks++
			if _, err := fmt.Fprintf(out, "%-4s  %-*s  %s\n", verdict, width, diag.part, printable(secrets.String(text))); err != nil {
				return err
			}
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d of %d checks failed", failures, checks)
	}
	return nil
}

// printable turns text from a server into one line without control characters, which a terminal might obey.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
