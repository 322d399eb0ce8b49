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
	"gatewayd/internal/redact"
)

const defaultExamTimeout = time.Minute

func newDoctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each bot, model, MCP server and the store for real, and say how to mend what fails",
		Long: "Try each bot, model, MCP server and the store for real, and say how to mend what fails.\n" +
			"It is safe beside a running daemon. Each model is sent a few small requests.",
		Args: cobra.NoArgs,
	}
	load := configFlag(cmd)
	timeout := cmd.Flags().Duration("timeout", defaultExamTimeout, "how long the checks may take")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *timeout <= 0 {
			return usageError{errors.New("--timeout must be above zero")}
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), *timeout)
		defer cancel()
		d := newDaemon(cfg, io.Discard)
		return diagnose(ctx, cmd.OutOrStdout(), d.exams(cfg), d.secrets)
	}
	return cmd
}

// An exam tries one part of the configuration. It ends when its context does.
type exam struct {
	part string // such as "bot main"
	run  func(context.Context) []chat.Finding
}

// exams lists every exam, in the order of the report.
func (d *daemon) exams(cfg *config.Config) []exam {
	var exams []exam
	for _, name := range slices.Sorted(maps.Keys(cfg.Bots)) {
		bot := cfg.Bots[name]
		adapter := d.newAdapter(chat.BotID(name), bot)
		exams = append(exams, exam{"bot " + name, func(ctx context.Context) []chat.Finding {
			return append(examineAdapter(ctx, adapter), examineAccess(bot.Config))
		}})
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Models)) {
		exams = append(exams, d.modelExam(cfg, name))
	}
	exams = append(exams, toolExams(cfg)...)
	return append(exams, exam{"store", func(ctx context.Context) []chat.Finding {
		return []chat.Finding{examineStore(ctx, cfg)}
	}})
}

// diagnose runs the exams at once and prints their findings in order, each as soon as it can.
// It fails if any finding is a fault that is not minor.
func diagnose(ctx context.Context, out io.Writer, exams []exam, secrets *redact.Redactor) error {
	var running sync.WaitGroup
	defer running.Wait()
	results, width := make([]chan []chat.Finding, len(exams)), 0
	for i, e := range exams {
		results[i], width = make(chan []chat.Finding, 1), max(width, len(e.part))
		running.Go(func() { results[i] <- e.run(ctx) })
	}
	checks, failures := 0, 0
	for i, e := range exams {
		for _, f := range <-results[i] {
			verdict, text := "ok", f.Subject+": "+f.Detail
			if f.Fix != "" {
				verdict, text = "warn", text+" → "+f.Fix
				if !f.Minor {
					verdict = "FAIL"
					failures++
				}
			}
			checks++
			if _, err := fmt.Fprintf(out, "%-4s  %-*s  %s\n", verdict, width, e.part, printable(secrets.String(text))); err != nil {
				return err
			}
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d of %d checks failed", failures, checks)
	}
	return nil
}

// printable makes a server's words one line that cannot command the terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
