package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"gatewayd/internal/documents"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/tools"
)

func newExtractCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "extract FILE",
		Short: "Print a PDF, Word, Excel, PowerPoint or text file as the agent reads it",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			reader, closeReader, err := newStandaloneReader()
			if err != nil {
				return err
			}
			defer closeReader()
			return extract(cmd.Context(), reader, args[0], cmd.OutOrStdout(), cmd.ErrOrStderr())
		},
	}
}

// newStandaloneReader returns a reader for a command that has no configuration, and so no data directory.
// Its cache is the user's own or, for a user who has none, a folder that closeReader removes.
func newStandaloneReader() (reader *documents.Reader, closeReader func(), err error) {
	pool := documents.NewPool(memlimit.New(memlimit.Detect()))
	if base, err := os.UserCacheDir(); err == nil && os.MkdirAll(filepath.Join(base, "gatewayd"), 0o700) == nil {
		return documents.NewReader(pool, filepath.Join(base, "gatewayd")), func() {}, nil
	}
	temporary, err := os.MkdirTemp("", "gatewayd-cache-")
	return documents.NewReader(pool, temporary), func() { os.RemoveAll(temporary) }, err
}

func extract(ctx context.Context, reader *documents.Reader, path string, out, notices io.Writer) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	document, err := reader.Read(ctx, file)
	switch {
	case errors.Is(err, documents.ErrNotDocument):
		err = copyText(out, notices, file)
	case err != nil:
	case !document.HasText && len(document.Scans) > 0:
		err = errors.New("it is a scan, with no text; an agent shows its pages to a model that can see")
	default:
		_, err = io.WriteString(out, document.Markdown)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func copyText(out, notices io.Writer, file *os.File) error {
	start, err := io.ReadAll(io.NewSectionReader(file, 0, tools.SniffBytes))
	if err != nil {
		return err
	}
	encoding, err := tools.DetectEncoding(start)
	if err != nil {
		return err
	}
	if assumed := tools.AssumedEncoding(encoding); assumed != "" {
		fmt.Fprintf(notices, "%s is not Unicode, and was assumed to be %s\n", file.Name(), assumed)
	}
	_, err = io.Copy(out, encoding.NewDecoder().Reader(file))
	return err
}
