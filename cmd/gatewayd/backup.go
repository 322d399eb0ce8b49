package main

import (
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gatewayd/internal/store/backup"
)

func newBackupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Write the database, keys and workspaces to a .tar.gz, even while serving",
		Long: "Write the database, everything else in data_dir and the agents' workspaces to a new .tar.gz, even while serving.\n" +
			"To restore, unpack it into an empty data_dir. A PostgreSQL database is saved as SQLite; `gatewayd copy` puts it back.",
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
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt) // to remove the unfinished file
		defer stop()
		report, err := backup.Create(ctx, options)
		if err != nil {
			return err
		}
		for _, warning := range report.Warnings {
			cmd.PrintErrln("gatewayd: warning:", warning)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), describeBackup(options, report))
		return err
	}
	return cmd
}

func describeBackup(options backup.Options, report backup.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Wrote %s: the database and %d other file(s). To restore, unpack it into an empty data_dir.\n", options.File, report.Files)
	for _, agent := range slices.Sorted(maps.Keys(report.Moved)) {
		fmt.Fprintf(&text, "  then move %s to %s\n", report.Moved[agent], options.Workspaces[agent])
	}
	if options.Config.URL != "" {
		text.WriteString("  then run `gatewayd copy --to URL` with an empty PostgreSQL database\n")
	}
	return text.String()
}
