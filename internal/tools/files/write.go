package files

import (
	"context"
	"fmt"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// maxWriteBytes is the size of the largest file that can be written or edited.
const maxWriteBytes = 10 << 20

var errTooLarge = fmt.Errorf("the limit for a file that is written or edited is %d MB", maxWriteBytes>>20)

type writeArgs struct {
	Path    string `json:"path" jsonschema:"Path of the file, relative to the workspace."`
	Content string `json:"content" jsonschema:"The whole content of the file."`
}

func (a writeArgs) path() string { return a.Path }

// Write returns the tool write_file.
func Write() tools.Tool {
	return newTool(tools.Spec{
		Name:        "write_file",
		Description: "Create a text file in the workspace, or replace all of one. Missing folders are created.",
		Traits:      tools.Traits{Idempotent: true, Stores: true},
	}, "write", write)
}

func write(_ context.Context, _ tools.Scope, dir workspace.Dir, name string, args writeArgs) (tools.Result, error) {
	if len(args.Content) > maxWriteBytes {
		return tools.Result{}, errTooLarge
	}
	if err := dir.Replace(name, []byte(args.Content)); err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Text: fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), name)}, nil
}
