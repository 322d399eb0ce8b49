package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"gatewayd/internal/config"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/store"
)

const (
	// maxQueryLine bounds a line of standard input, in bytes.
	maxQueryLine = 1 << 20
	// shownRunes is how much of a passage is printed without --json.
	shownRunes = 240
)

// A searchCommand holds the flags of knowledge search.
type searchCommand struct {
	*cobra.Command
	load       func() (*config.Config, error)
	base, path string
	top        int
	asJSON     bool
}

func newKnowledgeSearchCommand() *cobra.Command {
	cmd := &searchCommand{Command: &cobra.Command{
		Use:   "search QUERY",
		Short: "Search the bases as an agent does, or any folder",
		Long: "Search the bases as an agent does, but whoever they are limited to. With --path, index a folder\n" +
			"for this run alone, with no configuration. A QUERY of - reads a query from each line of standard input.",
		Args: cobra.MinimumNArgs(1),
	}}
	cmd.load = configFlag(cmd.Command)
	cmd.Flags().StringVar(&cmd.base, "base", "", "search only the base with this `NAME`")
	cmd.Flags().StringVar(&cmd.path, "path", "", "search this `FOLDER` instead of the bases")
	cmd.Flags().IntVar(&cmd.top, "top", 5, "print up to `N` passages")
	cmd.Flags().BoolVar(&cmd.asJSON, "json", false, "print a line of JSON for each query")
	cmd.MarkFlagsMutuallyExclusive("base", "path")
	cmd.RunE = func(_ *cobra.Command, args []string) error { return cmd.run(strings.Join(args, " ")) }
	return cmd.Command
}

func (cmd *searchCommand) run(query string) error {
	if cmd.top < 1 || cmd.top > knowledge.MaxResults {
		return usageError{fmt.Errorf("--top must be from 1 to %d", knowledge.MaxResults)}
	}
	// An interrupt is caught so that the temporary index, which holds the documents' text, is removed.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	library, closeLibrary, err := cmd.open(ctx)
	if err != nil {
		return err
	}
	defer closeLibrary()
	if query != "-" {
		return cmd.search(ctx, library, query)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.searchLines(ctx, library) }() // a read of standard input cannot be cancelled
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (cmd *searchCommand) open(ctx context.Context) (library knowledge.Library, closeLibrary func(), err error) {
	if cmd.path != "" {
		return cmd.openFolder(ctx)
	}
	library, closeLibrary, err = openLibrary(ctx, cmd.load)
	if err != nil || cmd.base == "" {
		return library, closeLibrary, err
	}
	if library.Base(cmd.base) == nil {
		closeLibrary()
		return library, nil, usageError{fmt.Errorf("no knowledge base is named %q", cmd.base)}
	}
	return library.Only(cmd.base), closeLibrary, nil
}

// openFolder indexes the folder in a temporary database.
func (cmd *searchCommand) openFolder(ctx context.Context) (library knowledge.Library, closeLibrary func(), err error) {
	reader, closeReader, err := newStandaloneReader()
	if err != nil {
		return library, nil, err
	}
	defer closeReader()
	dir, err := os.MkdirTemp("", "gatewayd-index-")
	if err != nil {
		return library, nil, err
	}
	db, err := store.Open(ctx, dir, store.Config{})
	if err != nil {
		return library, nil, errors.Join(err, os.RemoveAll(dir))
	}
	closeLibrary = func() {
		db.Close()
		os.RemoveAll(dir)
	}
	base := &knowledge.Base{Name: "folder", Sources: []knowledge.Source{knowledge.Folder{Path: cmd.path, Reader: reader}}}
	library = knowledge.Library{Bases: []*knowledge.Base{base}, Queries: db.Read}
	if err := cmd.indexFolder(ctx, db, library); err != nil {
		closeLibrary()
		return library, nil, err
	}
	return library, closeLibrary, nil
}

// indexFolder syncs the library's one base, and says on standard error what it has left out.
func (cmd *searchCommand) indexFolder(ctx context.Context, db *store.Store, library knowledge.Library) error {
	if err := knowledge.Sync(ctx, db.Indexer(), library.Bases[0]); err != nil {
		return err
	}
	status, err := library.Status(ctx, library.Bases[0])
	if err != nil {
		return err
	}
	for _, document := range status.SkippedDocuments {
		cmd.warn("skipped " + document.Source + ": " + document.Reason)
	}
	for _, problem := range status.Problems {
		cmd.warn(problem)
	}
	if status.Documents == 0 {
		return fmt.Errorf("no document was read in %s", cmd.path)
	}
	return nil
}

func (cmd *searchCommand) warn(text string) { cmd.PrintErrln("gatewayd:", printable(text)) }

func (cmd *searchCommand) searchLines(ctx context.Context, library knowledge.Library) error {
	lines := bufio.NewScanner(cmd.InOrStdin())
	lines.Buffer(nil, maxQueryLine)
	for lines.Scan() {
		if err := cmd.search(ctx, library, strings.TrimPrefix(lines.Text(), "\uFEFF")); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("read the queries: %w", err)
	}
	return nil
}

// searchLine is what --json prints for a query.
type searchLine struct {
	Query   string              `json:"query"`
	Results []knowledge.Passage `json:"results"`
}

func (cmd *searchCommand) search(ctx context.Context, library knowledge.Library, query string) error {
	results, err := library.Search(ctx, knowledge.Asker{Operator: true}, query, cmd.top)
	if err != nil {
		return err
	}
	for _, failure := range results.Failures {
		cmd.warn("searched without " + failure.Error())
	}
	for _, name := range results.Incomplete {
		cmd.warn(name + " is not fully indexed, so documents may be missing; see gatewayd knowledge status")
	}
	if cmd.asJSON {
		out := json.NewEncoder(cmd.OutOrStdout())
		out.SetEscapeHTML(false)
		return out.Encode(searchLine{Query: query, Results: append([]knowledge.Passage{}, results.Passages...)})
	}
	if len(results.Passages) == 0 {
		cmd.warn("no passage matches " + query)
	}
	for i, passage := range results.Passages {
		if _, err := io.WriteString(cmd.OutOrStdout(), formatPassage(i+1, passage)); err != nil {
			return err
		}
	}
	return nil
}

func formatPassage(place int, p knowledge.Passage) string {
	where := p.Source
	if p.Section != "" {
		where += ", " + p.Section
	}
	if p.Page != 0 {
		where += fmt.Sprintf(", page %d", p.Page)
	}
	text := []rune(printable(p.Text))
	if len(text) > shownRunes {
		text = append(text[:shownRunes], '…')
	}
	return fmt.Sprintf("%d. %s (%.3g)\n   %s\n\n", place, printable(where), p.Score, string(text))
}
