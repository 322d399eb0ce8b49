package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gatewayd/internal/store/backup"
)

func newRestoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Put a backup back into data_dir and the database; - reads standard input",
		Long: "Put a backup back into data_dir and the database; - reads standard input. Stop the daemon first.\n" +
			"A PostgreSQL database must be empty. An archive that is damaged changes nothing.",
		Args: cobra.ExactArgs(1),
	}
	load := configFlag(cmd)
	replace := cmd.Flags().Bool("replace", false, "if data_dir is not empty, move what it holds into a folder inside it")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		options := backup.RestoreOptions{Archive: cmd.InOrStdin(), DataDir: cfg.DataDir, Config: cfg.Store, Replace: *replace}
		if args[0] != standardStream {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			options.Archive = file
		}
		if isTerminal(options.Archive) {
			return usageError{errors.New("standard input is a terminal: redirect the archive into it, and with Docker Compose add -T")}
		}
		if _, err := becomeOwnerOf(cfg.DataDir); err != nil {
			return err
		}

		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGTERM, os.Interrupt) // to remove what is half unpacked
		defer stop()
		context.AfterFunc(ctx, stop) // a second signal then ends a restore whose input has stalled
		restored, err := backup.Restore(ctx, options)
		if errors.Is(err, backup.ErrNotEmpty) {
			return fmt.Errorf("%w; add --replace to move that aside", err)
		}
		if err != nil {
			return err
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), describeRestore(cfg.DataDir, restored))
		return err
	}
	return cmd
}

func describeRestore(dataDir string, restored backup.Restored) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Restored the database and the files of %s.\n", dataDir)
	for _, folder := range restored.Workspaces {
		fmt.Fprintf(&text, "  Before you start the daemon, move each folder in %s to the workspace of the agent that it is named after.\n", folder)
	}
	if restored.Replaced != "" {
		fmt.Fprintf(&text, "  The earlier data is in %s. Delete it when you no longer need it: retention and erasure do not reach it.\n", restored.Replaced)
	}
	return text.String()
}
