package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the configuration offline and report every fault",
		Args:  cobra.NoArgs,
	}
	load := configFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the effective settings, with secrets masked")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		for _, fault := range loadSkills(cfg).Warnings {
			cmd.PrintErrln("skills.paths: skipped", printable(fault))
		}
		if *asJSON {
			out := json.NewEncoder(cmd.OutOrStdout())
			out.SetIndent("", "  ")
			return out.Encode(cfg)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "The configuration from %s is valid.\n  models: %s\n  agents: %s\n  bots:   %s\n",
			cfg.Origin(), entryNames(cfg.Models), entryNames(cfg.Agents), entryNames(cfg.Bots))
		return err
	}
	return cmd
}

func entryNames[T any](entries map[string]T) string {
	if len(entries) == 0 {
		return "(none)"
	}
	return strings.Join(slices.Sorted(maps.Keys(entries)), ", ")
}
