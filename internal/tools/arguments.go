package tools

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"gatewayd/internal/tools/repair"
)

// maxCauseBytes bounds the validator's message, which quotes the offending value.
const maxCauseBytes = 600

// CheckArguments returns an error, worded for the model, if the arguments do not match the tool's schema.
// Empty arguments mean {}. If the schema cannot be compiled, any JSON object passes.
func (b *Toolbox) CheckArguments(spec Spec, arguments json.RawMessage) error {
	var value any
	if err := json.Unmarshal(orEmptyObject(arguments), &value); err != nil {
		return syntaxError(spec.Name, arguments, err)
	}
	if _, ok := value.(map[string]any); !ok {
		return fmt.Errorf("the arguments of %s must be a JSON object", spec.Name)
	}
	schema, ok := b.schemas.get(spec.Schema)
	if !ok {
		return nil
	}
	if err := schema.Validate(value); err != nil {
		cause := strings.TrimPrefix(b.options.Redact(err.Error()), "validating root: ")
		if len(cause) > maxCauseBytes {
			cause = head(cause, maxCauseBytes/2) + "…" + tail(cause, maxCauseBytes/2)
		}
		return fmt.Errorf("the arguments of %s do not fit its schema (%s); correct them and call it again%s",
			spec.Name, cause, listProperties(schema.Schema()))
	}
	return nil
}

// syntaxError says why arguments could not be repaired. The model is not shown them again, so the advice must stand by itself.
func syntaxError(tool string, arguments json.RawMessage, cause error) error {
	_, err := repair.JSON(string(arguments))
	switch {
	case errors.Is(err, repair.ErrCutOff):
		return fmt.Errorf("the arguments of %s are not valid JSON: they were cut off, or a quote or bracket is not closed; "+
			"send one complete JSON object, and split long content over several calls", tool)
	case errors.Is(err, repair.ErrSeveral):
		return fmt.Errorf("the arguments of %s are not valid JSON: they hold several objects; make one call for each", tool)
	}
	return fmt.Errorf("the arguments of %s are not valid JSON (%w); send one complete JSON object, "+
		"with a backslash before each quote and backslash within a string", tool, cmp.Or(err, cause))
}

// listProperties returns a sentence that names a schema's properties, or "" if it has none.
func listProperties(schema *jsonschema.Schema) string {
	names := slices.Sorted(maps.Keys(schema.Properties))
	if len(names) == 0 {
		return ""
	}
	for i, name := range names {
		if slices.Contains(schema.Required, name) {
			names[i] += " (required)"
		}
	}
	return fmt.Sprintf(". It takes: %.*s", maxCauseBytes, strings.Join(names, ", "))
}

// orEmptyObject maps the ways in which models write "no arguments" to {}.
func orEmptyObject(arguments json.RawMessage) json.RawMessage {
	if s := bytes.TrimSpace(arguments); len(s) == 0 || string(s) == "null" {
		return json.RawMessage("{}")
	}
	return arguments
}
