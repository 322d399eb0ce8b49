package repair

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"
)

func TestJSONWithOneMeaningIsRepaired(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": [1, 2,], }`:                    `{"a":[1,2]}`,
		"{\"a\":\"x\ny\"}":                    `{"a":"x\u000ay"}`,
		`{"a":1} {"a": 1}`:                    `{"a":1}`,
		`{}{"a":1}`:                           `{"a":1}`,
		`{"a":1}}<|call|>`:                    `{"a":1}`,
		"```json\n{\"a\":1}\n```":             `{"a":1}`,
		`{'a': 'it\'s "x"', b: True, c:None}`: `{"a":"it's \"x\"","b":true,"c":null}`,
		`{"a":"\d+\n"，"b"：2}`:                 `{"a":"\\d+\n","b":2}`,
		"{\"a\":\"http://x\" // why\n}":       `{"a":"http://x"}`,
		`{"a":"C:\data\work"}`:                `{"a":"C:\\data\\work"}`,
	} {
		if got, err := JSON(text); string(got) != want {
			t.Errorf("%s gave %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestJSONWithoutOneMeaningIsRefused(t *testing.T) {
	for _, text := range []string{
		`{"a":1}{"a":2}`, `{"a":1}{"a":`, `{"a":"say "hi" now"}`, `{"a":"x"},"b":2}`, `{"a":1 2}`, `{"a":[1, ...]}`, `{"a":yes}`,
		`{"a":"C:\data\new"}`, `{"a":[1}`, `read it`, ``,
	} {
		if got, err := JSON(text); err == nil {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestACallThatWasCutOffIsNeverCompleted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a中{}[]\"'\\,:/*\n`")))
		whole := string(encode(rapid.MapOf(text, rapid.SliceOf(text)).Draw(t, "arguments")))
		for end := range len(whole) {
			if got, err := JSON(whole[:end]); !errors.Is(err, ErrCutOff) {
				t.Fatalf("%s gave %s, %v", whole[:end], got, err)
			}
		}
	})
}

func TestArgumentsAreFittedToTheSchema(t *testing.T) {
	var schema jsonschema.Schema
	err := json.Unmarshal([]byte(`{"type":"object","additionalProperties":false,"properties":{
		"ids":{"type":"array","items":{"type":"string"}}, "top":{"type":"integer"}, "all":{"type":"boolean"},
		"path":{"type":"string"}, "content":{"type":"string"}, "sort":{"enum":["new","old"]},
		"max_age":{"anyOf":[{"type":"number"},{"type":"null"}]}, "either":{"type":["string","integer"]},
		"filter":{"$ref":"#/$defs/filter"}, "loop":{"$ref":"#/$defs/loop"}},
		"$defs":{"filter":{"type":"object","properties":{"year":{"type":"integer"}}}, "loop":{"$ref":"#/$defs/loop"}}}`), &schema)
	if err != nil {
		t.Fatal(err)
	}
	const unchanged = ""
	for arguments, want := range map[string]string{
		`{"top":"9007199254740993","all":"False"}`:  `{"all":false,"top":9007199254740993}`,
		`{"top":5.0,"path":2026}`:                   `{"path":"2026","top":5}`,
		`{"ids":"['a', 7]"}`:                        `{"ids":["a","7"]}`,
		`{"ids":"a","path":["<b>"]}`:                `{"ids":["a"],"path":"<b>"}`,
		`{"filter":"{\"year\":\"2026\"}"}`:          `{"filter":{"year":2026}}`,
		`{"maxAge":"1.5","file_path":"a"}`:          `{"max_age":1.5,"path":"a"}`,
		`{"sort":"New "}`:                           `{"sort":"new"}`,
		`{"sort":"","top":null,"x":null,"path":""}`: `{"path":""}`,
		`{"content":{"b":1,"a":2}}`:                 `{"content":"{\"b\":1,\"a\":2}"}`,
		`"{\"top\":5}"`:                             `{"top":5}`,
		`[{"top":5}]`:                               `{"top":5}`,
		`{"arguments":{"top":5}}`:                   `{"top":5}`,

		`{"path": "[1]", "either": "5", "max_age": null}`: unchanged,
		`{"top":"5.5","all":"maybe","ids":"a,b"}`:         unchanged,
		`{"top":"007","ids":"[\"a\","}`:                   unchanged,
		`{"path":"a","file":"b","dry_run":true}`:          unchanged,
		`{"loop":1}`:                                      unchanged,
	} {
		if want == unchanged {
			want = arguments
		}
		if got := Arguments([]byte(arguments), &schema, true); string(got) != want {
			t.Errorf("%s gave %s, want %s", arguments, got, want)
		}
	}
}

func TestToolName(t *testing.T) {
	names := []string{"read_file", "ops__find", "ops__list", "crm__list"}
	for name, want := range map[string]string{
		"functions.read_file:0": "read_file", "ReadFile": "read_file", " read-file ": "read_file", "read_fileread_file": "read_file",
		"read_file<|channel|>commentary": "read_file", "ops.find": "ops__find", "mcp__ops__find": "ops__find", "find": "ops__find",
		"list": "", "read_files": "", "crm__find": "", "": "",
	} {
		if got, _ := ToolName(name, names); got != want {
			t.Errorf("%q gave %q, want %q", name, got, want)
		}
	}
}
