// Package delegate holds the tool that hands goals to tasks. The gateway runs them: see [tools.Delegator].
package delegate

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"gatewayd/internal/tools"
)

// Name is the tool's name.
const Name = "delegate"

const (
	maxGoals = 8
	maxFiles = 50

	description = "Hand goals to tasks: fresh conversations that work in parallel and each return one result. " +
		"Use it for long or independent pieces of work, not for what a few calls of your own would do. " +
		"A task sees only its goal, its context and its files, and nothing of this conversation, so say all that it needs. " +
		"The files that it writes come back with its result."
	schema = `{"type":"object","required":["tasks"],"additionalProperties":false,"properties":{
"tasks":{"type":"array","minItems":1,"maxItems":%d,"items":{"type":"object","required":["goal"],"additionalProperties":false,"properties":{
"goal":{"type":"string","description":"What to do, and what the result should hold. People see its first words as the task's name."},
"context":{"type":"string","description":"What the task must know from this conversation."},
"files":{"type":"array","maxItems":%d,"items":{"type":"string"},"description":"Workspace files of which the task gets a copy."},
"agent":{"type":"string","description":%s}}}},
"background":{"type":"boolean","description":"true: return at once, so that the person can go on talking. The results arrive later, in a message of their own. Otherwise wait for the results."}}}`
)

type arguments struct {
	Tasks      []tools.Goal `json:"tasks"`
	Background bool         `json:"background"`
}

// New returns the tool of an agent that may hand work to itself and to the named delegates.
func New(delegates []string) tools.Tool {
	aboutAgent := "Leave this out: tasks run as you do."
	if len(delegates) > 0 {
		aboutAgent = "Leave this out for a task that runs as you do, or name another agent: " + strings.Join(delegates, ", ") + "."
	}
	quoted, _ := json.Marshal(aboutAgent) // encoding a string cannot fail
	return tools.New(tools.Spec{
		Name:        Name,
		Description: description,
		Schema:      fmt.Appendf(nil, schema, maxGoals, maxFiles, quoted),
		Traits:      tools.Traits{Idempotent: true},
		NotForTasks: true,
	}, run)
}

func run(ctx context.Context, call tools.Call, args arguments) tools.Result {
	if call.Scope.Delegator == nil {
		return tools.Failure("No task was started: this client cannot wait for one. Do the work yourself.")
	}
	return call.Scope.Delegator.Delegate(ctx, call, args.Tasks, args.Background)
}
