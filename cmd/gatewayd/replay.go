package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"gatewayd/internal/config"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/guardrails/replay"
)

func newReplayCommand() *cobra.Command {
	var asJSON, explain bool
	var file, agent, traitsFile string
	cmd := &cobra.Command{
		Use:   "replay [--json] [--explain] [--traits FILE] [--config FILE [--agent NAME]] FILE...",
		Short: "Run the loop guardrail over recorded transcripts",
		Long: `Run the loop guardrail over recorded transcripts and say where it would have stopped each.

A FILE holds JSON Lines of {"id", "messages"} in chat-completions or Anthropic form; - is standard input.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) error {
			cmd.SilenceUsage = true
			r := replayer{cmd: cmd, cfg: guardrails.Defaults(), asJSON: asJSON, explain: explain}
			if traitsFile != "" {
				if err := r.loadTraits(traitsFile); err != nil {
					return err
				}
			}
			if file != "" {
				cfg, err := config.Load(config.Source{File: file, Environ: os.Environ()})
				if err != nil {
					return err
				}
				settings, ok := cfg.Agents[agent]
				if !ok {
					return usageError{fmt.Errorf("%s has no agent %q: name one with --agent", file, agent)}
				}
				r.cfg = settings.Guardrails
			}
			return r.replay(files)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each run")
	cmd.Flags().BoolVar(&explain, "explain", false, "show the calls that led to each stop")
	cmd.Flags().StringVar(&traitsFile, "traits", "", "take the traits of tools from the JSON in `FILE` instead of inferring them")
	cmd.Flags().StringVar(&file, "config", "", "take the thresholds from `FILE` instead of the defaults")
	cmd.Flags().StringVar(&agent, "agent", "default", "the agent in that file whose thresholds to take")
	return cmd
}

// A replayer prints the outcome of each recorded transcript. It reports an unreadable file or line and goes on.
type replayer struct {
	cmd     *cobra.Command
	cfg     guardrails.Config
	traits  replay.Traits
	asJSON  bool
	explain bool

	replayed, stopped, unreadable int
}

func (r *replayer) loadTraits(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	r.traits, err = replay.ParseTraits(data)
	if err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}

func (r *replayer) replay(files []string) error {
	for _, name := range files {
		if err := r.replayFile(name); err != nil {
			return err
		}
	}
	if !r.asJSON {
		if _, err := fmt.Fprintf(r.cmd.OutOrStdout(), "%d of %d runs stopped\n", r.stopped, r.replayed); err != nil {
			return err
		}
	}
	if r.unreadable > 0 {
		return fmt.Errorf("%d of the files or lines could not be read", r.unreadable)
	}
	return nil
}

func (r *replayer) replayFile(name string) error {
	if name == "-" {
		return r.replayStream("stdin", r.cmd.InOrStdin())
	}
	file, err := os.Open(name)
	if err != nil {
		r.reportUnreadable(err)
		return nil
	}
	defer file.Close()
	return r.replayStream(name, file)
}

func (r *replayer) replayStream(name string, in io.Reader) error {
	for run, err := range replay.Read(name, in) {
		if err != nil {
			r.reportUnreadable(err)
			continue
		}
		outcome := run.Judge(r.cfg, r.traits)
		r.replayed++
		if outcome.StoppedAt > 0 {
			r.stopped++
		}
		if err := r.print(run, outcome); err != nil {
			return err
		}
	}
	return nil
}

func (r *replayer) reportUnreadable(err error) {
	r.unreadable++
	r.cmd.PrintErrln(err)
}

func (r *replayer) print(run replay.Run, outcome replay.Outcome) error {
	row := struct {
		ID          json.RawMessage      `json:"id"`
		StoppedAt   *int                 `json:"stopped_at"`
		Detector    *guardrails.Detector `json:"detector"`
		Explanation *replay.Explanation  `json:"explanation,omitempty"`
	}{ID: run.ID}
	verdict := "not stopped"
	if outcome.StoppedAt > 0 {
		row.StoppedAt, row.Detector = &outcome.StoppedAt, &outcome.Detector
		verdict = fmt.Sprintf("stopped at call %d by %s", outcome.StoppedAt, outcome.Detector)
		if r.explain {
			row.Explanation = new(outcome.Explain())
		}
	}
	if r.asJSON {
		return json.NewEncoder(r.cmd.OutOrStdout()).Encode(row)
	}
	_, err := fmt.Fprintf(r.cmd.OutOrStdout(), "%q: %s (calls: %d, warnings: %d)\n", run.Name(), verdict, outcome.Calls, outcome.Warnings)
	if err != nil || row.Explanation == nil {
		return err
	}
	return row.Explanation.Print(r.cmd.OutOrStdout())
}
