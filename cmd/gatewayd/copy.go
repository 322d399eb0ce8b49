package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"gatewayd/internal/store"
)

func newCopyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "copy --to URL",
		Short: "Copy the SQLite database in data_dir to an empty PostgreSQL database",
		Long: "Copy the SQLite database in data_dir to an empty PostgreSQL database. Stop the daemon first.\n" +
			"To keep the password off the command line, leave it out of the URL and set PGPASSWORD.",
		Args: cobra.NoArgs,
	}
	load := configFlag(cmd)
	to := cmd.Flags().String("to", "", "the postgres:// `URL` of the empty database")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkTarget(*to); err != nil {
			return usageError{err}
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		counts, err := store.Copy(cmd.Context(), cfg.DataDir, *to)
		if err != nil {
			return err
		}
		var text strings.Builder
		for _, count := range counts {
			fmt.Fprintf(&text, "%10d  %s\n", count.Rows, count.Table)
		}
		text.WriteString("Both databases have these rows. Set store.url to the new one, and keep data_dir for its keys and workspaces.\n")
		_, err = fmt.Fprint(cmd.OutOrStdout(), text.String())
		return err
	}
	return cmd
}

// checkTarget checks the --to flag by the rules for store.url.
func checkTarget(url string) (err error) {
	if url == "" {
		return errors.New("--to is required")
	}
	store.Config{URL: url}.Validate(func(_, cause, _ string) { err = errors.New("--to " + cause) })
	return err
}
