package files

import (
	"context"
	"fmt"
	"io/fs"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

const maxListed = 1000

type listArgs struct {
	Path      string `json:"path,omitempty" jsonschema:"The folder, relative to the workspace. Default: the workspace."`
	Recursive bool   `json:"recursive,omitempty" jsonschema:"Also list the folders below, except those whose name starts with a dot."`
	Glob      string `json:"glob,omitempty" jsonschema:"Only names that match, such as *.csv."`
}

func (a listArgs) path() string { return a.Path }

// List returns the tool list_files.
func List() tools.Tool {
	return newTool(tools.Spec{
		Name:        "list_files",
		Description: "List the files and folders in a folder of the workspace, with their sizes.",
		Traits:      tools.Traits{ReadOnly: true, Idempotent: true},
	}, "list", list)
}

func list(ctx context.Context, _ tools.Scope, dir workspace.Dir, top string, args listArgs) (tools.Result, error) {
	var lines []string
	w := walk{dir: dir, recursive: args.Recursive, glob: args.Glob}
	err := w.run(ctx, top, func(name string, _ fs.DirEntry) error {
		if len(lines) == maxListed {
			return errLimitReached
		}
		if info, err := dir.Lstat(name); err != nil {
			w.skipped++
		} else {
			lines = append(lines, name+describeType(info))
		}
		return nil
	})
	return w.report(lines, "[No files.]", err)
}

func describeType(info fs.FileInfo) string {
	switch mode := info.Mode(); {
	case mode.IsDir():
		return "/"
	case mode.IsRegular():
		return fmt.Sprintf(" (%d bytes)", info.Size())
	case mode&fs.ModeSymlink != 0:
		return " (link)"
	}
	return " (special file)"
}
