// Package agent runs one turn: it calls a model, runs the tools that the model
// asks for, and repeats until there is an answer.
//
// An agent keeps no state between calls. Its next action is a function of the transcript,
// so a new turn runs the same code as one that resumes after a crash or a wait.
package agent

import (
	"context"
	"encoding/json"
	"slices"

	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/compressor"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// Model is a model from the configuration, with what the agent must know of its limits.
type Model interface {
	llm.Model
	Name() string
	ContextWindow() int
	ImageMode(hasVisionModel bool) llm.ImageMode
}

// Toolbox holds the tools that an agent may use.
type Toolbox interface {
	List(ctx context.Context, scope tools.Scope) []tools.Spec
	Find(ctx context.Context, scope tools.Scope, name string) (tools.Tool, bool)
	RepairCalls(ctx context.Context, scope tools.Scope, calls []transcript.Call)
	FitToSchema(spec tools.Spec, arguments json.RawMessage) json.RawMessage
	CheckArguments(spec tools.Spec, arguments json.RawMessage) error
	Notes(ctx context.Context, scope tools.Scope) ([]transcript.Note, error)
	Index(tool string) []tools.IndexItem
}

// Options configure an [Agent].
type Options struct {
	Name   string
	Config Config
	// Models returns a model by name. It must know every model that Config names.
	Models  func(name string) Model
	Tools   Toolbox
	Metrics *Metrics
	// Moderator is nil if the agent has no moderation rules.
	Moderator *moderator.Moderator
}

// Agent is a model with a prompt and tools. It can run any number of turns at once.
type Agent struct {
	name         string
	config       Config
	systemPrompt Prompt
	models       func(name string) Model
	tools        Toolbox
	metrics      *Metrics
	moderator    *moderator.Moderator
}

// New returns an agent, and creates its metric series at zero.
func New(o Options) *Agent {
	o.Metrics.addAgent(o.Name, o.Config.Tools)
	return &Agent{
		name: o.Name, config: o.Config, systemPrompt: promptOf(o.Config), models: o.Models, tools: withLoader{o.Tools},
		metrics: o.Metrics, moderator: o.Moderator,
	}
}

// Name returns the agent's name in the configuration.
func (a *Agent) Name() string { return a.name }

// Config returns the agent's settings.
func (a *Agent) Config() Config { return a.config }

// Models returns the names of the models that people may choose from, with the default first.
func (a *Agent) Models() []string {
	others := slices.DeleteFunc(slices.Clone(a.config.Models), func(name string) bool { return name == a.config.Model })
	return append([]string{a.config.Model}, others...)
}

// Model returns the chosen model if that choice is still allowed, and otherwise the default.
func (a *Agent) Model(chosen string) Model {
	if !slices.Contains(a.config.Models, chosen) {
		chosen = a.config.Model
	}
	return a.models(chosen)
}

// Transcriber returns the model that transcribes voice notes, or nil if the agent has none.
func (a *Agent) Transcriber() llm.Transcriber {
	if a.config.TranscriptionModel == "" {
		return nil
	}
	transcriber, _ := a.models(a.config.TranscriptionModel).(llm.Transcriber)
	return transcriber
}

// ContextUsage returns how many tokens these entries take, and the size of the chosen model's context window.
func (a *Agent) ContextUsage(entries []transcript.Entry, chosen string) (used, window int) {
	return compressor.Size(entries), a.Model(chosen).ContextWindow()
}

// Index returns the named things that one of the agent's tools offers, such as the skill tool's skills.
func (a *Agent) Index(tool string) []tools.IndexItem { return a.tools.Index(tool) }
