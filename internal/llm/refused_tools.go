package llm

import (
	"bytes"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// refusedToolFor is how long a tool stays left out. It expires because a server may change its rules.
const refusedToolFor = time.Hour

// refusedTools remembers the tools that a model's server refuses. It is safe for concurrent use.
type refusedTools struct {
	// searching is held during a search, so that turns which fail together do not each make one.
	searching *semaphore.Weighted

	mu     sync.Mutex
	byName map[string]toolRefusal
}

type toolRefusal struct {
	tool  Tool
	cause string
	until time.Time
}

func (r *refusedTools) add(tool Tool, cause string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byName == nil {
		r.byName = map[string]toolRefusal{}
	}
	now := time.Now()
	maps.DeleteFunc(r.byName, func(_ string, old toolRefusal) bool { return now.After(old.until) })
	r.byName[tool.Name] = toolRefusal{tool: tool, cause: cause, until: now.Add(refusedToolFor)}
}

// find returns the server's reason for refusing a tool. A tool that has changed since then is not found.
func (r *refusedTools) find(tool Tool) (cause string, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	refusal, known := r.byName[tool.Name]
	unchanged := known && refusal.tool.Description == tool.Description && bytes.Equal(refusal.tool.Schema, tool.Schema)
	return refusal.cause, unchanged && time.Now().Before(refusal.until)
}

// removeFrom returns a copy of tools without those that the server refuses.
func (r *refusedTools) removeFrom(tools []Tool) []Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool Tool) bool {
		_, refused := r.find(tool)
		return refused
	})
}

// RefusesTool reports whether requests to this model go without a tool, and the server's reason.
func (c *Client) RefusesTool(tool Tool) (cause string, refuses bool) {
	return c.refusedTools.find(tool)
}
