package files

import (
	"context"
	"errors"
	"fmt"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

// maxSendBytes is the size of the largest file that Feishu accepts.
const maxSendBytes = 30 << 20

type sendArgs struct {
	Path string `json:"path" jsonschema:"Path of the file, relative to the workspace."`
}

func (a sendArgs) path() string { return a.Path }

// Send returns the tool send_file. It is idempotent because it only names the file: the
// delivery is queued in the same commit as the result.
func Send() tools.Tool {
	return newTool(tools.Spec{
		Name:        "send_file",
		Description: "Send a file or picture from the workspace to this chat. At most 30 MB. A formula in a CSV file arrives as text.",
		Traits:      tools.Traits{Sends: true, Idempotent: true},
	}, "send", send)
}

func send(_ context.Context, _ tools.Scope, dir workspace.Dir, name string, _ sendArgs) (tools.Result, error) {
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return tools.Result{}, err
	}
	defer file.Close()
	switch size := info.Size(); {
	case size == 0:
		return tools.Result{}, errors.New("it is empty")
	case size > maxSendBytes:
		return tools.Result{}, fmt.Errorf("it has %d bytes and the limit is %d MB; compress or split it", size, maxSendBytes>>20)
	}
	return tools.Result{Text: fmt.Sprintf("%s (%d bytes) is on its way to the chat.", name, info.Size()), Send: []string{name}}, nil
}
