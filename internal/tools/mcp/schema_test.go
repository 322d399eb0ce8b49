package mcp

import (
	"cmp"
	"encoding/json"
	"reflect"
	"testing"
)

func decodeJSON(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func TestSchemasAreNormalised(t *testing.T) {
	for name, c := range map[string]struct{ given, want string }{
		"none": {`null`, `{"type":"object","properties":{}}`},
		"plain, with properties that are named like keywords": {
			given: `{"type":"object","properties":{"anyOf":{"type":"string"},"required":{"default":{"type":"array"}}},"required":["anyOf"]}`,
		},
		"alternatives at the root": {
			`{"type":"object","description":"Attach.","anyOf":[
				{"properties":{"name":{"type":"string"},"text":{"type":"string"}},"required":["name","text"]},
				{"properties":{"name":{"type":"string"},"url":{"type":"string"}},"required":["name","url"]}]}`,
			`{"type":"object","description":"Attach. Give one of these sets of properties: (name, text) or (name, url).",
				"properties":{"name":{"type":"string"},"text":{"type":"string"},"url":{"type":"string"}},"required":["name"]}`,
		},
		"a discriminator, through references": {
			`{"oneOf":[{"$ref":"#/$defs/a"},{"$ref":"#/$defs/b"}],
				"$defs":{"a":{"properties":{"op":{"const":"a"}},"required":["op"]},"b":{"properties":{"op":{"const":"b"}},"required":["op"]}}}`,
			`{"type":"object","properties":{"op":{"anyOf":[{"const":"a"},{"const":"b"}]}},"required":["op"],
				"$defs":{"a":{"properties":{"op":{"const":"a"}},"required":["op"]},"b":{"properties":{"op":{"const":"b"}},"required":["op"]}}}`,
		},
		"parts at the root": {
			`{"type":["object","null"],"not":{},"allOf":[{"properties":{"a":{}},"required":["a"]},{"properties":{"b":{}},"required":["a","b"]}]}`,
			`{"type":"object","properties":{"a":{},"b":{}},"required":["a","b"]}`,
		},
		"a cycle": {
			`{"$ref":"#/$defs/a","$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"},{"$ref":"#/$defs/a"}]}}}`,
			`{"type":"object","properties":{},"$defs":{"a":{"anyOf":[{"$ref":"#/$defs/a"},{"$ref":"#/$defs/a"}]}}}`,
		},
		"a type beside anyOf": {
			`{"properties":{"id":{"type":"string","anyOf":[{"format":"uuid"},{"format":"uri"}]}}}`,
			`{"type":"object","properties":{"id":{"anyOf":[{"type":"string","format":"uuid"},{"type":"string","format":"uri"}]}}}`,
		},
		"alternatives within a list": {
			`{"properties":{"l":{"type":"array","items":{"type":"object","properties":{"a":{},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}]}}}}`,
			`{"type":"object","properties":{"l":{"type":"array","items":{"type":"object","properties":{"a":{},"b":{}},
				"description":"Give one of these sets of properties: (a) or (b)."}}}}`,
		},
		"a list without items, and wrong uses of required": {
			`{"properties":{"l":{"type":"array","required":true}},"required":["other"]}`,
			`{"type":"object","properties":{"l":{"type":"array","items":{}},"other":{}},"required":["other"]}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			given := decodeJSON(t, c.given)
			got, err := objectSchema(given)
			if err != nil || !reflect.DeepEqual(decodeJSON(t, string(got)), decodeJSON(t, cmp.Or(c.want, c.given))) {
				t.Errorf("got %s, %v", got, err)
			}
			if !reflect.DeepEqual(given, decodeJSON(t, c.given)) {
				t.Errorf("the given schema was changed to %v", given)
			}
		})
	}
}
