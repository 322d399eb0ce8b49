package tools

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"
)

// New builds a Tool whose arguments are the struct A.
//
// Unless spec has a Schema, it is derived from A: a field's jsonschema tag describes it, and
// a field is required unless it is omitempty. New panics if A has no JSON form.
func New[A any](spec Spec, run func(ctx context.Context, call Call, args A) Result) Tool {
	if spec.Schema == nil {
		schema, err := jsonschema.For[A](nil)
		if err == nil {
			spec.Schema, err = json.Marshal(schema)
		}
		if err != nil {
			panic(fmt.Sprintf("arguments of tool %s: %v", spec.Name, err))
		}
	}
	return typedTool[A]{spec, run}
}

type typedTool[A any] struct {
	spec Spec
	run  func(context.Context, Call, A) Result
}

func (t typedTool[A]) Spec() Spec { return t.spec }

func (t typedTool[A]) Run(ctx context.Context, call Call) Result {
	var args A
	if err := json.Unmarshal(orEmptyObject(call.Arguments), &args); err != nil {
		return Failure("Bad arguments for %s: %v.", t.spec.Name, err)
	}
	return t.run(ctx, call, args)
}
