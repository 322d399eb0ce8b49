package tools

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"go.uber.org/zap"

	"gatewayd/internal/memlimit"
)

// ToolboxOptions say what a toolbox holds.
type ToolboxOptions struct {
	Tools   []Tool // the built-in tools
	Sources []Source
	// Approval overrides Spec.Approval: it maps a tool's name, in lower case, to "always", "asker" or "never".
	Approval map[string]string
	Access   AccessRules
	// Redact removes secrets from a result before it is capped or saved. It may be nil.
	Redact func(string) string
	// Memory is the pool for what calls read and return. It may be nil.
	Memory *memlimit.Pool
	// Log records a tool that panics. It may be nil.
	Log *zap.Logger
}

// Toolbox holds the tools of one agent. It is safe for concurrent use.
type Toolbox struct {
	options ToolboxOptions
	schemas schemaCache
}

// NewToolbox returns a Box. If two tools have the same name, the first one is used.
func NewToolbox(options ToolboxOptions) *Toolbox {
	if options.Log == nil {
		options.Log = zap.NewNop()
	}
	if options.Memory == nil {
		options.Memory = memlimit.Unlimited().Work
	}
	if options.Redact == nil {
		options.Redact = func(text string) string { return text }
	}
	return &Toolbox{options: options}
}

// List describes the tools, sorted by name so that a provider's prompt cache stays valid.
func (b *Toolbox) List(ctx context.Context, scope Scope) []Spec {
	var specs []Spec
	for _, tool := range b.available(ctx, scope) {
		specs = append(specs, b.specOf(tool))
	}
	slices.SortStableFunc(specs, func(a, b Spec) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(specs, func(a, b Spec) bool { return a.Name == b.Name })
}

// Find returns the named tool in a wrapper, which checks its arguments, turns a panic
// into a failure, and makes its result redacted, valid UTF-8 of at most [MaxOutput] bytes.
// Find may wait for a source that does not have the tool yet.
func (b *Toolbox) Find(ctx context.Context, scope Scope, name string) (Tool, bool) {
	for _, tool := range b.available(ctx, scope) {
		if tool.Spec().Name == name {
			return wrappedTool{b, tool, b.specOf(tool)}, true
		}
	}
	if access := b.accessOf(scope); !access.allows(ctx, name) {
		return nil, false
	}
	for _, source := range b.options.Sources {
		if tool, ok := source.Await(ctx, scope, name); ok {
			return wrappedTool{b, tool, b.specOf(tool)}, true
		}
	}
	return nil, false
}

// available returns all tools that the scope's user has now. The built-in ones come first, so that no source can replace one.
func (b *Toolbox) available(ctx context.Context, scope Scope) []Tool {
	all := slices.Clone(b.options.Tools)
	for _, source := range b.options.Sources {
		all = append(all, source.Tools(ctx, scope)...)
	}
	access := b.accessOf(scope)
	return slices.DeleteFunc(all, func(tool Tool) bool {
		spec := tool.Spec()
		return (scope.Task && spec.NotForTasks) || (spec.ServesBot != nil && !spec.ServesBot(scope.Bot)) || !access.allows(ctx, spec.Name)
	})
}

func (b *Toolbox) accessOf(scope Scope) accessCheck {
	return accessCheck{rules: b.options.Access, scope: scope}
}

// specOf returns a tool's Spec with the configured approval rule applied.
func (b *Toolbox) specOf(tool Tool) Spec {
	spec := tool.Spec()
	switch b.options.Approval[strings.ToLower(spec.Name)] {
	case "always":
		spec.Approval = true
		spec.AskerApproves = false
		spec.Exempt = nil
	case "asker":
		spec.Approval = true
		spec.AskerApproves = true
	case "never":
		spec.Approval = false
	}
	return spec
}

// A wrappedTool is the wrapper that Find returns.
type wrappedTool struct {
	box  *Toolbox
	tool Tool
	spec Spec
}

func (t wrappedTool) Spec() Spec {
	spec := t.spec
	if spec.Describe != nil {
		spec.Describe = t.describe
	}
	return spec
}

// describe gives the tool's Describe the same protection as its Run.
func (t wrappedTool) describe(ctx context.Context, call Call) (Description, *Result) {
	var description Description
	described := false
	result := t.guarded(ctx, call, func(ctx context.Context, call Call) Result {
		var instead *Result
		description, instead = t.spec.Describe(ctx, call)
		if instead != nil {
			return *instead
		}
		described = true
		return Result{}
	})
	if !described {
		return Description{}, &result
	}
	description.Title = toValidText(t.box.options.Redact(description.Title))
	for i, field := range description.Fields {
		description.Fields[i].Value = toValidText(t.box.options.Redact(field.Value))
	}
	return description, nil
}

func (t wrappedTool) Run(ctx context.Context, call Call) Result {
	return t.guarded(ctx, call, t.tool.Run)
}

func (t wrappedTool) guarded(ctx context.Context, call Call, run func(context.Context, Call) Result) Result {
	call.Memory = t.box.options.Memory.NewShare()
	defer call.Memory.Release()
	result := t.run(ctx, call, run)
	result.Text = toValidText(t.box.options.Redact(result.Text))
	if call.Mask != nil {
		result.Text = call.Mask(result.Text)
	}
	return capOutput(ctx, result, call.Scope)
}

func (t wrappedTool) run(ctx context.Context, call Call, run func(context.Context, Call) Result) (result Result) {
	defer func() {
		if cause := recover(); cause != nil {
			t.box.options.Log.Error("tool panicked", zap.String("tool", t.spec.Name), zap.Any("cause", cause), zap.Stack("stack"))
			result = Failure("%s broke down with an internal error. What it had done by then is unknown.", t.spec.Name)
		}
	}()
	if err := t.box.CheckArguments(t.spec, call.Arguments); err != nil {
		return Failure("Not run: %v.", err)
	}
	call.Arguments = orEmptyObject(call.Arguments)
	return run(ctx, call)
}
