// Package files holds the tools that work on a conversation's workspace, and nowhere else.
package files

import (
	"context"
	"errors"
	"io/fs"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// pathArgs is implemented by the arguments of every tool that works on one path.
type pathArgs interface {
	path() string
}

// A runFunc does the work of a tool on the file or folder with the given name.
type runFunc[A pathArgs] func(ctx context.Context, scope tools.Scope, dir workspace.Dir, name string, args A) (tools.Result, error)

// newTool builds a tool that opens the workspace, and calls run with the path's name within it.
// An error becomes a failure that reads "Cannot VERB PATH: cause".
func newTool[A pathArgs](spec tools.Spec, verb string, run runFunc[A]) tools.Tool {
	return fileTool[A]{tools.New(spec, func(ctx context.Context, call tools.Call, args A) tools.Result {
		fail := func(err error) tools.Result {
			return tools.Failure("Cannot %s %q: %v.", verb, args.path(), rootCause(err))
		}
		dir, err := call.Scope.OpenWorkspace(ctx)
		if err != nil {
			return fail(err)
		}
		defer dir.Close()
		name, err := dir.LocalName(args.path())
		if err != nil {
			return fail(err)
		}
		result, err := run(ctx, call.Scope, dir, name, args)
		if errors.Is(err, fs.ErrNotExist) {
			result = fail(err)
			result.Text += nearestNamesHint(dir, name)
			return result
		}
		if err != nil {
			return fail(err)
		}
		return result
	})}
}

// rootCause strips the system call and the path from an error.
func rootCause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return rootCause(pathErr.Err)
	}
	return err
}
