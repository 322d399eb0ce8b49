package tools

import (
	"context"
	"encoding/json"
)

// Description says what a call would do, to the person who approves it. It is in the language of
// the call's [Scope], and has names and local times in place of ids. All of it is plain text.
type Description struct {
	// Title is a short question, such as "Book this meeting?".
	Title string `json:"title"`
	// Fields must show everything that the call would write or send. A value may have many lines.
	Fields []Field `json:"fields,omitempty"`
	// Personal means that a field was read with the asker's own rights. In a group, the card then goes to their direct chat.
	Personal bool `json:"personal,omitempty"`
}

// Field is one labelled value of a [Description].
type Field struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Add appends a field, unless its value is empty.
func (d *Description) Add(label, value string) {
	if value != "" {
		d.Fields = append(d.Fields, Field{Label: label, Value: value})
	}
}

// DescribeWith builds a [Spec]'s Describe from a function that takes the arguments as the struct A.
func DescribeWith[A any](describe func(context.Context, Call, A) (Description, *Result)) func(context.Context, Call) (Description, *Result) {
	return func(ctx context.Context, call Call) (Description, *Result) {
		var args A
		if err := json.Unmarshal(orEmptyObject(call.Arguments), &args); err != nil {
			return Description{}, new(Failure("Bad arguments: %v.", err))
		}
		return describe(ctx, call, args)
	}
}
