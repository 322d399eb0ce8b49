package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"gatewayd/internal/config"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
)

func newKnowledgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "knowledge",
		Short: "Search the knowledge bases or a folder, and show what is indexed",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError{errors.New("a command is required")}
		},
	}
	cmd.AddCommand(newKnowledgeSearchCommand(), newKnowledgeStatusCommand())
	return cmd
}

// openLibrary opens the configured bases for reading, beside any daemon.
func openLibrary(ctx context.Context, load func() (*config.Config, error)) (library knowledge.Library, closeLibrary func(), err error) {
	cfg, err := load()
	if err != nil {
		return library, nil, err
	}
	if len(cfg.Knowledge) == 0 {
		return library, nil, fmt.Errorf("%s has no knowledge base: add one under knowledge", cfg.Origin())
	}
	useTimeZone(cfg)
	outbound.Use(cfg.ResolvedNetwork())
	db, err := store.Inspect(ctx, cfg.DataDir, cfg.Store)
	if err != nil {
		return library, nil, fmt.Errorf("%w; it is gatewayd serve that indexes the bases", err)
	}
	if db.Schema < db.Latest {
		db.Close()
		return library, nil, errors.New("this version has not served from the database yet; it is gatewayd serve that indexes the bases")
	}
	library = knowledge.Library{
		Bases:   newDaemon(cfg, io.Discard).newBases(cfg),
		Queries: func(context.Context) store.Queries { return db.Queries },
	}
	return library, func() { db.Close() }, nil
}

func newKnowledgeStatusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show each base's documents, those that were skipped and why, and its last sync",
		Args:  cobra.NoArgs,
	}
	load := configFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print a line of JSON for each base")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		library, closeLibrary, err := openLibrary(cmd.Context(), load)
		if err != nil {
			return err
		}
		defer closeLibrary()
		for _, base := range library.Bases {
			status, err := library.Status(cmd.Context(), base)
			if err != nil {
				return err
			}
			if *asJSON {
				err = json.NewEncoder(cmd.OutOrStdout()).Encode(status)
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), formatStatus(status))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}

func formatStatus(status knowledge.Status) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n  documents: %d read, %d skipped\n  passages:  %d", status.Name, status.Documents, status.Skipped, status.Chunks)
	if status.Embedded != nil {
		fmt.Fprintf(&out, ", of which %d are embedded", *status.Embedded)
	}
	synced := "never"
	if !status.Synced.IsZero() {
		synced = status.Synced.Local().Format(time.DateTime + " MST")
	}
	if status.Syncing {
		synced += "; one is under way, or was interrupted"
	}
	fmt.Fprintf(&out, "\n  last sync: %s\n", synced)
	for _, problem := range status.Problems {
		fmt.Fprintf(&out, "  problem:   %s\n", printable(problem))
	}
	for _, document := range status.SkippedDocuments {
		fmt.Fprintf(&out, "  skipped:   %s\n", printable(document.Source+": "+document.Reason))
	}
	if more := status.Skipped - len(status.SkippedDocuments); more > 0 {
		fmt.Fprintf(&out, "  skipped:   %d more\n", more)
	}
	return out.String()
}
