package tools

import (
	"encoding/json"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxCompiledSchemas bounds a [schemaCache], since an MCP server can change its tools without end.
const maxCompiledSchemas = 256

// A schemaCache holds the compiled schemas of the tools that have been called. Its zero value is ready to use.
type schemaCache struct {
	mu     sync.Mutex
	byText map[string]*jsonschema.Resolved
}

// get returns a compiled schema, which the caller must not change. It reports false for one that does not compile.
func (c *schemaCache) get(raw json.RawMessage) (*jsonschema.Resolved, bool) {
	c.mu.Lock()
	schema, found := c.byText[string(raw)]
	c.mu.Unlock()
	if found {
		return schema, true
	}
	schema, ok := compileSchema(raw)
	if !ok {
		return nil, false
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byText == nil || len(c.byText) == maxCompiledSchemas {
		c.byText = map[string]*jsonschema.Resolved{}
	}
	c.byText[string(raw)] = schema
	return schema, true
}

func compileSchema(raw json.RawMessage) (*jsonschema.Resolved, bool) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		return nil, false
	}
	// The validator rejects every value under a draft that it does not know.
	if strings.Contains(schema.Schema, "/draft-0") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	resolved, err := schema.Resolve(nil)
	return resolved, err == nil
}
