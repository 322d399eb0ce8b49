package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"gatewayd/internal/store"
)

// An exportFilter selects what to export. Its zero fields select everything.
type exportFilter struct {
	bot, chat string
	since     time.Time
}

func (f exportFilter) selects(c store.Conversation) bool {
	botMatches := f.bot == "" || f.bot == string(c.Key.Bot)
	chatMatches := f.chat == "" || f.chat == string(c.Key.Chat)
	return botMatches && chatMatches
}

func newExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Print transcripts as JSON Lines that replay reads, even while serving",
		Long: "Print transcripts as JSON Lines of {\"id\", \"messages\"} in chat-completions form, even while serving.\n" +
			"A line is one stretch of a conversation; /new, /undo, /retry, /fork and /resume each begin another.",
		Args: cobra.NoArgs,
	}
	load := configFlag(cmd)
	var filter exportFilter
	cmd.Flags().StringVar(&filter.bot, "bot", "", "only the bot with this `NAME`")
	cmd.Flags().StringVar(&filter.chat, "chat", "", "only the chat with this `ID`")
	since := cmd.Flags().String("since", "", "only turns that began on this `DATE` (2026-01-31, or RFC 3339) or later")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if _, err := parseSince(*since); err != nil {
			return usageError{err}
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		useTimeZone(cfg)
		filter.since, _ = parseSince(*since) // again, because a date begins at midnight in that zone
		db, err := store.Inspect(cmd.Context(), cfg.DataDir, cfg.Store)
		if err != nil {
			return err
		}
		defer db.Close()
		if db.Schema == 0 {
			return errors.New("no gatewayd has served from this database")
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		lines := json.NewEncoder(out)
		lines.SetEscapeHTML(false)
		count, err := export(db.Queries, filter, lines)
		if count == 0 && err == nil {
			cmd.PrintErrln("gatewayd: found no transcript to export")
		}
		return cmp.Or(err, out.Flush())
	}
	return cmd
}

func parseSince(text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if since, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return since, nil
		}
	}
	return time.Time{}, fmt.Errorf("--since %q is neither a date such as 2026-01-31 nor a time such as 2026-01-31T08:00:00+08:00", text)
}

// export writes the segments that filter selects, one per line, and returns their number.
func export(q store.Queries, filter exportFilter, lines *json.Encoder) (count int, err error) {
	for c, err := range q.EveryConversation() {
		if err != nil {
			return count, err
		}
		if !filter.selects(c) {
			continue
		}
		for segment, err := range segmentsOf(c, q.EveryEntry(c.ID, 0), filter.since) {
			if err == nil {
				err = lines.Encode(segment)
			}
			if err != nil {
				return count, fmt.Errorf("conversation %d: %w", c.ID, err)
			}
			count++
		}
	}
	return count, nil
}
