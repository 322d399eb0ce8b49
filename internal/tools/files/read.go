package files

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

const (
	defaultLines = 2000
	// maxPage is the size of the largest page. It leaves room for a closing notice within [tools.MaxOutput].
	maxPage = tools.MaxOutput - 2<<10
)

type readArgs struct {
	Path   string `json:"path" jsonschema:"Path of the file, relative to the workspace."`
	Offset int    `json:"offset,omitempty" jsonschema:"First line to read, counted from 1. Default 1."`
	Limit  int    `json:"limit,omitempty" jsonschema:"Most lines to read. Default 2000."`
}

func (a readArgs) path() string { return a.Path }

// Read returns the tool read_file.
func Read() tools.Tool {
	return newTool(tools.Spec{
		Name: "read_file",
		Description: "Read a text file in the workspace, up to 30 KB at a time, or look at a picture. " +
			"If there is more, the result ends with the offset to continue from.",
		Traits: tools.Traits{ReadOnly: true, Idempotent: true},
	}, "read", read)
}

func read(ctx context.Context, dir workspace.Dir, name string, args readArgs) (tools.Result, error) {
	if args.Offset < 0 || args.Limit < 0 {
		return tools.Result{}, errors.New("offset and limit must not be negative")
	}
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return tools.Result{}, err
	}
	defer file.Close()
	if isPicture(file) {
		return readPicture(name, file, info)
	}
	lines, err := scanLines(file)
	if err != nil {
		return tools.Result{}, err
	}
	text, err := readPage(ctx, lines, max(args.Offset, 1), cmp.Or(args.Limit, defaultLines))
	return tools.Result{Text: text}, err
}

// readPage returns up to limit lines from line first on, followed by a notice if the file has more.
func readPage(ctx context.Context, lines *bufio.Scanner, first, limit int) (string, error) {
	var text strings.Builder
	number := 0
	for lines.Scan() {
		if err := ctx.Err(); err != nil {
			return "", err
		}
		number++
		if number < first {
			continue
		}
		line := strings.ToValidUTF8(lines.Text(), "?")
		if number-first == limit || text.Len()+len(line) > maxPage {
			fmt.Fprintf(&text, "\n[Lines %d to %d. There is more: continue with offset %d.]", first, number-1, number)
			break
		}
		text.WriteString(line)
	}
	switch {
	case lines.Err() != nil:
		return "", lines.Err()
	case number == 0:
		return "[The file is empty.]", nil
	case number < first:
		return fmt.Sprintf("[The file ends at line %d, before offset %d.]", number, first), nil
	}
	return text.String(), nil
}
