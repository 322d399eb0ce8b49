// Package files holds the tools that work on a conversation's workspace, and nowhere else.
package files

import (
	"context"
	"errors"
	"io/fs"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// located is the arguments of a tool that works on one path.
type located interface {
	path() string
}

// newTool builds a tool that is handed the open workspace and its path as a name within it.
// An error becomes a failure that reads "Cannot VERB PATH: cause".
func newTool[A located](spec tools.Spec, verb string, run func(context.Context, workspace.Dir, string, A) (tools.Result, error)) tools.Tool {
	return tools.New(spec, func(ctx context.Context, call tools.Call, args A) tools.Result {
		fail := func(err error) tools.Result {
			return tools.Failure("Cannot %s %q: %v.", verb, args.path(), cause(err))
		}
		dir, err := workspace.Open(call.Scope.Workspace)
		if err != nil {
			return fail(err)
		}
		defer dir.Close()
		name, err := dir.LocalName(args.path())
		if err != nil {
			return fail(err)
		}
		result, err := run(ctx, dir, name, args)
		if err != nil {
			return fail(err)
		}
		return result
	})
}

// cause strips the system call and the path from an error.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return cause(pathErr.Err)
	}
	return err
}
