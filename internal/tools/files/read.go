package files

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/filetext"
	"gatewayd/internal/workspace"
)

type readArgs struct {
	Path     string `json:"path" jsonschema:"Path of the file, relative to the workspace."`
	Offset   int    `json:"offset,omitempty" jsonschema:"First line to read, counted from 1. Default 1."`
	Limit    int    `json:"limit,omitempty" jsonschema:"Most lines to read. Default 2000."`
	Page     int    `json:"page,omitempty" jsonschema:"For a PDF, the page to start at, in place of offset."`
	AsImage  bool   `json:"as_image,omitempty" jsonschema:"For a PDF, show that one page as an image too: for a chart, a signature, or a table whose columns are unclear."`
	Encoding string `json:"encoding,omitempty" jsonschema:"Only for text that came out garbled: its encoding, such as big5."`
}

func (a readArgs) path() string { return a.Path }

// Read returns the tool read_file.
func Read() tools.Tool {
	return newTool(tools.Spec{
		Name: "read_file",
		Description: "Read a text, PDF, Word, Excel or PowerPoint file in the workspace, up to 30 KB at a time, or look at a picture. " +
			"If there is more, the result ends with the offset to continue from.",
		Traits: tools.Traits{ReadOnly: true, Idempotent: true},
	}, "read", read)
}

func read(ctx context.Context, scope tools.Scope, dir workspace.Dir, name string, args readArgs) (tools.Result, error) {
	if args.Offset < 0 || args.Limit < 0 || args.Page < 0 {
		return tools.Result{}, errors.New("offset, limit and page must not be negative")
	}
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return tools.Result{}, err
	}
	defer file.Close()
	if isPicture(file) {
		return readPicture(name, file, info)
	}
	return readText(ctx, scope, dir, name, args)
}

func readText(ctx context.Context, scope tools.Scope, dir workspace.Dir, name string, args readArgs) (tools.Result, error) {
	text, err := filetext.Open(ctx, dir, name, filetext.Options{Documents: scope.Documents, Encoding: args.Encoding})
	if err != nil {
		return tools.Result{}, err
	}
	defer text.Close()
	window, err := text.Window(ctx, filetext.Range{Offset: args.Offset, Page: args.Page, Lines: args.Limit, AsImage: args.AsImage})
	switch {
	case err != nil:
		return tools.Result{}, err
	case window.Last == 0:
		return tools.Result{Text: "[The file is empty.]"}, nil
	case window.Last < window.First:
		return tools.Result{Text: fmt.Sprintf("[The file ends at line %d, before offset %d.]", window.Last, window.First)}, nil
	}
	return tools.Result{Text: window.Text + window.Notices("continue"), Images: window.Images}, nil
}
