// Package feishu is the base of the tools that work in Feishu as the person who asks. Each tool is a subpackage.
//
// A tool is a set of [Action] values, which reach Feishu only through an [Asker]. This package gets the
// person's consent when a call needs it, words Feishu's refusals, and keeps a crash from repeating a write.
package feishu

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"gatewayd/internal/tools"
)

// Action is one thing that a tool does, with arguments of type A.
// An error from Run or Describe is shown to the model, so it says what to do about it.
type Action[A any] struct {
	// Takes names the arguments that the action uses. The result tells the model of any other that it has given.
	Takes []string
	// Scopes are needed by every call, and are asked for together before it starts.
	Scopes []string
	// OccasionalScopes are needed by some calls, and are asked for when a [Request] or [Asker.Require] names them.
	OccasionalScopes []string
	// ScopesFor, if set, returns the occasional scopes that the arguments call for, so that one card asks for them with the others.
	ScopesFor func(args A) []string
	// Run does the work. If it lacks a scope before it has written anything, it starts over once the person has consented.
	// Its result is always marked as personal.
	Run func(ctx context.Context, asker *Asker, args A) (tools.Result, error)
	// Describe is set if and only if the action writes. It says what Run would do, for the asker to confirm.
	Describe func(ctx context.Context, asker *Asker, args A) (tools.Description, error)
	// Recovers means that a write can run again after a crash, with [tools.Call.Interrupted] set, without
	// happening twice. Any other write then reports that its outcome is unknown.
	Recovers bool
}

// Definition is a tool that is not yet bound to a [Service].
type Definition struct {
	Name        string
	Description string
	Schema      json.RawMessage
	// Scopes are all the user scopes that the tool can ask for, sorted.
	Scopes []string

	actions map[string]Action[json.RawMessage]
}

// Define builds a tool from its actions. The argument "action" chooses one of them.
func Define[A any](name, description, schema string, actions map[string]Action[A]) Definition {
	d := Definition{Name: name, Description: description, Schema: json.RawMessage(schema), actions: map[string]Action[json.RawMessage]{}}
	for name, action := range actions {
		d.Scopes = union(d.Scopes, action.Scopes, action.OccasionalScopes)
		d.actions[name] = Action[json.RawMessage]{
			Takes: action.Takes, Run: decoding(action.Run), Describe: decoding(action.Describe), Recovers: action.Recovers,
			ScopesFor: action.scopesOfCall,
		}
	}
	return d
}

// scopesOfCall returns the scopes that a call is known to need before it starts.
func (a Action[A]) scopesOfCall(raw json.RawMessage) []string {
	var args A
	if a.ScopesFor == nil || json.Unmarshal(raw, &args) != nil {
		return a.Scopes
	}
	return union(a.Scopes, a.ScopesFor(args))
}

// decoding makes a function that takes its arguments as A take them as JSON. It returns nil for nil.
func decoding[A, R any](f func(context.Context, *Asker, A) (R, error)) func(context.Context, *Asker, json.RawMessage) (R, error) {
	if f == nil {
		return nil
	}
	return func(ctx context.Context, asker *Asker, raw json.RawMessage) (result R, err error) {
		var args A
		if err := json.Unmarshal(raw, &args); err != nil {
			return result, fmt.Errorf("bad arguments: %w", err)
		}
		return f(ctx, asker, args)
	}
}

// Tool binds a definition to the service. By default the asker confirms each call that writes.
func (s *Service) Tool(d Definition) tools.Tool { return tool{s, d} }

type tool struct {
	service *Service
	Definition
}

// Spec declares no tool as read-only, so that calls run one at a time: a conversation can show only one connection card.
func (t tool) Spec() tools.Spec {
	spec := tools.Spec{
		Name: t.Name, Description: t.Description, Schema: t.Schema,
		Traits: tools.Traits{Recovers: true}, OnlyReads: t.onlyReads,
		ServesBot: func(bot string) bool { return t.service.client(bot) != nil },
	}
	for _, action := range t.actions {
		if action.Describe != nil {
			spec.Approval = true
			spec.AskerApproves = true
			spec.Exempt = t.onlyReads
			spec.Describe = t.describe
		}
	}
	return spec
}

// action returns the action that the arguments choose. Its Run is nil if there is none.
func (t tool) action(arguments json.RawMessage) Action[json.RawMessage] {
	var args struct {
		Action string `json:"action"`
	}
	_ = json.Unmarshal(arguments, &args) // bad arguments choose no action
	return t.actions[args.Action]
}

func (t tool) onlyReads(arguments json.RawMessage) bool { return t.action(arguments).Describe == nil }

func (t tool) describe(ctx context.Context, call tools.Call) (tools.Description, *tools.Result) {
	action := t.action(call.Arguments)
	if action.Describe == nil { // the operator has every call approved, even one that reads
		title := call.Scope.Language.Pick("Read this in Feishu?", "读取这些飞书内容？")
		return tools.Description{Title: title, Fields: []tools.Field{{Label: t.Name, Value: string(call.Arguments)}}}, nil
	}
	var description tools.Description
	instead := t.service.withConsent(ctx, call, action.ScopesFor(call.Arguments), false, func(asker *Asker) (err error) {
		description, err = action.Describe(ctx, asker, call.Arguments)
		return err
	})
	return description, instead
}

func (t tool) Run(ctx context.Context, call tools.Call) tools.Result {
	action := t.action(call.Arguments)
	if action.Run == nil {
		return tools.Failure("%s has no such action.", t.Name)
	}
	writes := action.Describe != nil
	if writes && call.Interrupted && !action.Recovers {
		return tools.Failure("The gateway restarted during this call. %s", adviceOnUnknownOutcome)
	}
	var result tools.Result
	instead := t.service.withConsent(ctx, call, action.ScopesFor(call.Arguments), writes, func(asker *Asker) (err error) {
		result, err = action.Run(ctx, asker, call.Arguments)
		return err
	})
	if instead != nil {
		return *instead
	}
	if ignored := action.ignoredArguments(call.Arguments); len(ignored) > 0 {
		result.Text = fmt.Sprintf("[Ignored, because this action takes only %s: %s.]\n%s", list(action.Takes), list(ignored), result.Text)
	}
	result.Personal = true
	return result
}

// ignoredArguments names the arguments that have a value although the action does not use them. A model that was not told
// would take its asker's agenda for a colleague's. They are no error, because some models fill in every argument of a schema.
func (a Action[A]) ignoredArguments(arguments json.RawMessage) (names []string) {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(arguments, &given) // the action has decoded them
	for _, name := range without(slices.Sorted(maps.Keys(given)), a.Takes) {
		empty := slices.Contains([]string{`""`, "[]", "0", "false", "null"}, string(given[name]))
		if name != "action" && !empty {
			names = append(names, name)
		}
	}
	return names
}

// Arguments returns the names of the arguments that any action takes, sorted.
func (d Definition) Arguments() (names []string) {
	for _, action := range d.actions {
		names = union(names, action.Takes)
	}
	return names
}

// union returns the strings of all lists, sorted and each once.
func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// without returns the strings of list that are not in other.
func without(list, other []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(s string) bool { return slices.Contains(other, s) })
}
