package agent

import (
	"time"

	"gatewayd/internal/agent/moderator"
	"gatewayd/internal/compressor"
	"gatewayd/internal/guardrails"
	"gatewayd/internal/tools"
)

// Config describes one agent.
type Config struct {
	Model string `mapstructure:"model" ref:"models"`
	// Models are those that people may switch to, besides Model.
	Models []string `mapstructure:"models" ref:"models"`
	// VisionModel describes images to a model that is not known to see.
	VisionModel string `mapstructure:"vision_model" ref:"models,optional"`
	// TranscriptionModel writes down what is said in voice notes.
	TranscriptionModel string `mapstructure:"transcription_model" ref:"models,optional"`
	// Advisors are the models that /moa asks, for at most AdvisorTimeout.
	Advisors       []string      `mapstructure:"advisors" ref:"models"`
	AdvisorTimeout time.Duration `mapstructure:"advisor_timeout" default:"2m" min:"1s" max:"1h"`

	SystemPrompt string `mapstructure:"system_prompt" verbatim:"true"`
	// Workspace is shared by all of the agent's conversations. Empty gives each a private folder.
	Workspace string   `mapstructure:"workspace"`
	Tools     []string `mapstructure:"tools" format:"tool"`
	MCP       []string `mapstructure:"mcp" ref:"mcp_servers"`
	// ToolAccess keeps some tools for some people.
	ToolAccess tools.AccessRules `mapstructure:"tool_access"`
	// Skills names the only skills that the agent has. If it is nil, the agent has all.
	Skills []string `mapstructure:"skills"`
	// Knowledge names the bases that the agent searches. Any gives it search_knowledge.
	Knowledge []string `mapstructure:"knowledge" ref:"knowledge"`
	// Delegates are the other agents that this one may hand tasks to.
	Delegates []string `mapstructure:"delegates" ref:"agents"`
	// MaxTools bounds the tools that one request describes. An agent with more gets an index, and loads what it needs.
	MaxTools int `mapstructure:"max_tools" default:"128" min:"32" max:"10000"`
	// Approval overrides, by tool name, whether a tool's calls need approval, and whose.
	Approval map[string]string `mapstructure:"approval" oneof:"always asker never"`
	// ApprovalTimeout is how long a call waits for approval, and a question for its answer. No answer means no.
	ApprovalTimeout time.Duration `mapstructure:"approval_timeout" default:"10m" min:"1s" max:"168h"`
	// ConnectionTimeout is how long a turn waits for a person to connect an account.
	ConnectionTimeout time.Duration `mapstructure:"connection_timeout" default:"5m" min:"1s" max:"1h"`

	// BusyMode says what a person's message does while their turn is running.
	BusyMode string `mapstructure:"busy_mode" default:"interrupt" oneof:"interrupt queue steer"`
	// MaxIterations bounds the rounds of one turn. A closing answer does not count.
	MaxIterations int `mapstructure:"max_iterations" default:"100" min:"1" max:"10000"`
	// TurnTimeout bounds the time that one turn spends working. Time spent in a wait does not count.
	TurnTimeout time.Duration `mapstructure:"turn_timeout" default:"30m" min:"1s" max:"24h"`
	// WaitForModel is how long a turn waits for a model that is down. Zero fails the turn at once.
	WaitForModel time.Duration     `mapstructure:"wait_for_model" default:"10m" min:"0s" max:"24h"`
	Budget       Budget            `mapstructure:"budget"`
	Guardrails   guardrails.Config `mapstructure:"guardrails"`
	Compression  compressor.Config `mapstructure:"compression"`
	Moderation   moderator.Config  `mapstructure:"moderation"`
}
