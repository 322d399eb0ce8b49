package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gatewayd/internal/store/backup"
)

// standardStream stands for standard input or output in place of a file's name.
const standardStream = "-"

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the database, keys and workspaces to a .tar.gz, even while serving",
		Long: "Write the database, everything else in data_dir and the agents' workspaces to a new .tar.gz, even while serving.\n" +
			"- writes to standard output. A PostgreSQL database is saved as SQLite. `gatewayd restore` puts it all back.",
		Args: cobra.ExactArgs(1),
	}
	load := configFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		options := backup.Options{File: args[0], DataDir: cfg.DataDir, Config: cfg.Store, Workspaces: map[string]string{}}
		for name, agent := range cfg.Agents {
			if agent.Workspace != "" {
				options.Workspaces[name] = agent.Workspace
			}
		}
		signal.Ignore(syscall.SIGPIPE)                                                  // a closed pipe is then an error like any other
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt) // to remove what is unfinished
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal then ends a backup whose output has stalled
		report, err := writeBackup(ctx, options, cmd.OutOrStdout())
		if err != nil {
			return err
		}
		for _, warning := range report.Warnings {
			cmd.PrintErrln("gatewayd: warning:", warning)
		}
		summary := cmd.OutOrStdout()
		if options.File == standardStream {
			options.File = "to standard output"
			summary = cmd.ErrOrStderr()
		}
		_, err = fmt.Fprint(summary, describeBackup(options, report))
		return err
	}
	return cmd
}

func writeBackup(ctx context.Context, options backup.Options, stdout io.Writer) (backup.Report, error) {
	if options.File != standardStream {
		return backup.Create(ctx, options)
	}
	if isTerminal(stdout) {
		return backup.Report{}, usageError{errors.New("standard output is a terminal: redirect it to a file, and with Docker Compose add -T")}
	}
	return backup.Stream(ctx, options, stdout)
}

func describeBackup(options backup.Options, report backup.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Wrote %s: the database and %d other file(s). `gatewayd restore` puts it back.\n", options.File, report.Files)
	for _, agent := range slices.Sorted(maps.Keys(report.Moved)) {
		fmt.Fprintf(&text, "  then move %s to %s\n", report.Moved[agent], options.Workspaces[agent])
	}
	return text.String()
}
