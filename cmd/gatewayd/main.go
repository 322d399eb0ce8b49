// Command gatewayd puts a tool-using agent behind a company's chat bots.
package main

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"gatewayd/internal/config"
	"gatewayd/internal/documents"
	"gatewayd/internal/documents/readers"
	"gatewayd/internal/tools/shell"
)

const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2 // bad usage or bad configuration
)

func main() {
	shell.RunChildIfAsked()
	documents.RunChildIfAsked(readers.Loaders())
	os.Exit(run(context.Background(), os.Args[1:], os.Stdout, os.Stderr))
}

// newRootCommand keeps cobra's own help, usage and version text. Setting a template for any of
// them links text/template's executor, which stops the linker from dropping unused methods.
func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "gatewayd",
		Short:         "gatewayd puts a tool-using agent behind your chat bots",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		RunE: func(*cobra.Command, []string) error {
			return usageError{errors.New("a command is required")}
		},
	}
	root.AddCommand(
		newServeCommand(),
		newReloadCommand(),
		newCheckCommand(),
		newDoctorCommand(),
		newHealthcheckCommand(),
		newSetupCommand(),
		newExtractCommand(),
		newKnowledgeCommand(),
		newReplayCommand(),
		newBackupCommand(),
		newRestoreCommand(),
		newExportCommand(),
		newCopyCommand(),
		newVersionCommand(),
	)
	return root
}

// A usageError means that a command was called wrongly. It is printed with the usage text, and exits with status 2.
type usageError struct{ error }

// run carries out a command line and returns the exit status.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Cobra's errors about a command line have no type, but all of them come before the command starts.
	started := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := cmd.ValidateRequiredFlags(); err != nil {
			return err
		}
		if err := cmd.ValidateFlagGroups(); err != nil {
			return err
		}
		started = true
		return nil
	}

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	root.SetErr(asErrorStream(stderr))
	root.PrintErrln("gatewayd:", err)
	switch {
	case !started || errors.As(err, new(usageError)):
		root.PrintErr("\n", cmd.UsageString())
		return exitUsage
	case errors.As(err, new(*config.Error)):
		return exitUsage
	}
	return exitFailed
}

// configFlag gives cmd the --config flag. The function that it returns loads the configuration
// afresh on each call.
func configFlag(cmd *cobra.Command) (load func() (*config.Config, error)) {
	file := cmd.Flags().String("config", "",
		"read the settings from `FILE` (default ./gatewayd.yaml, then /etc/gatewayd/gatewayd.yaml, then the environment)")
	return func() (*config.Config, error) {
		return config.Load(config.Source{File: *file, Environ: os.Environ()})
	}
}
