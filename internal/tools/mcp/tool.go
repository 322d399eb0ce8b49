package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"gatewayd/internal/tools"
)

// outcome is how a call ended, and the label of its metric.
type outcome string

const (
	succeeded outcome = "ok"
	failed    outcome = "failed"  // the server reported an error
	notRun    outcome = "not_run" // the server never took the call
	unknown   outcome = "unknown" // the call went out and no answer came back
)

// tool belongs to a server and not to a session, so it still works after a restart.
type tool struct {
	server     *server
	remoteName string
	spec       tools.Spec
}

func newTool(s *server, d definition, instructions string) *tool {
	about := tools.Server{Name: s.name, Description: truncate(strings.TrimSpace(s.config.Description), maxDescription), Instructions: instructions}
	traits := d.traits
	traits.Poller = slices.Contains(s.config.Pollers, d.name)
	var target func(json.RawMessage) string
	traits.Sends, target = s.config.sender(d.name)
	return &tool{server: s, remoteName: d.name, spec: tools.Spec{
		Name:        toolName(s.name, d.name),
		Description: strings.TrimSpace(about.Description + "\n\n" + d.description),
		Schema:      d.schema,
		Server:      about,
		Traits:      traits,
		Target:      target,
		Approval:    s.config.needsApproval(d.traits.ReadOnly),
	}}
}

func (t *tool) Spec() tools.Spec { return t.spec }

func (t *tool) Run(ctx context.Context, call tools.Call) tools.Result {
	limit := t.server.config.Timeout
	ctx, cancel := call.Memory.WithTimeout(ctx, limit, noAnswerWithin(limit))
	defer cancel()
	result, outcome := t.run(ctx, call, true)
	t.server.metrics.calls[outcome].Inc()
	knowsAsker := t.server.config.SignsIn() || t.server.config.SendAsker
	result.Personal = knowsAsker && outcome != notRun
	return result
}

// run makes the call. It sends it a second time only if the server rejected it because the session had
// expired.
func (t *tool) run(ctx context.Context, call tools.Call, mayResend bool) (tools.Result, outcome) {
	now := t.server.await(ctx, (*state).usable)
	current, offered := now.find(t.spec.Name)
	switch {
	case !now.usable():
		return tools.Failure("Not run: the MCP server %s is not connected.", t.server.name), notRun
	case !offered || (current.spec.Approval && !t.spec.Approval):
		return tools.Failure("Not run: the MCP server %s has withdrawn or changed this tool.", t.server.name), notRun
	}
	params := &sdk.CallToolParams{Name: t.remoteName}
	if len(call.Arguments) > 0 {
		params.Arguments = call.Arguments
	}
	tracedCtx, trace := withTrace(ctx)
	trace.memory = call.Memory
	if t.server.config.SendAsker {
		who := askerOf(call.Scope)
		params.Meta = sdk.Meta{askerKey: who}
		tracedCtx = withHeader(tracedCtx, who.header())
	}
	answer, err := now.session.call(tracedCtx, params)
	switch {
	case err == nil && answer.IsError:
		return render(answer, call.Scope), failed
	case err == nil:
		return render(answer, call.Scope), succeeded
	case mayResend && trace.sessionExpired():
		now.session.cancel(sdk.ErrSessionMissing)
		return t.run(ctx, call, false)
	}
	now.session.callFailed.notify()
	return t.failure(ctx, err, trace)
}

// failure describes a failed call to the model, and says whether the call can have had an effect.
func (t *tool) failure(ctx context.Context, err error, trace *requestTrace) (tools.Result, outcome) {
	const caution = "Its outcome is unknown: it may have taken effect, so check before repeating it."
	name := t.server.name
	config := t.server.config
	if trace.throttled() {
		result := tools.Failure("Not run: the MCP server %s is limiting requests. Try again later.", name)
		result.Throttled = true
		return result, notRun
	}
	if cause := trace.noToken.Load(); cause != nil {
		return tools.Failure("Not run: no token for the MCP server %s: %v.", name, cause), notRun
	}
	if answer, ok := serverError(err); ok {
		return tools.Failure("The MCP server %s answered with error %d: %s", name, answer.Code, config.errorText(answer)), failed
	}
	switch status := int(trace.status.Load()); {
	case status >= 400 && status < 500:
		return tools.Failure("Not run: the MCP server %s refused the call with HTTP %d %s.", name, status, http.StatusText(status)), notRun
	case trace.unreachable.Load():
		return tools.Failure("Not run: the MCP server %s cannot be reached.", name), notRun
	case errors.Is(context.Cause(ctx), errNoAnswer):
		return tools.Failure("The MCP server %s did not answer the call within %v. %s", name, config.Timeout, caution), unknown
	case ctx.Err() != nil:
		return tools.Failure("The call was cancelled. %s", caution), unknown
	}
	return tools.Failure("The connection to the MCP server %s broke during the call (%s). %s", name, config.errorText(err), caution), unknown
}
