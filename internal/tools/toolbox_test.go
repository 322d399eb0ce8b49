package tools_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"gatewayd/internal/tools"
)

type sayArgs struct {
	Text  string `json:"text"`
	Times int    `json:"times,omitempty"`
}

func say(name string) tools.Tool {
	return tools.New(tools.Spec{Name: name}, func(_ context.Context, _ tools.Call, args sayArgs) tools.Result {
		return tools.Result{Text: strings.Repeat(args.Text, max(args.Times, 1))}
	})
}

// raw returns a tool with the given schema, whose result is run applied to its arguments.
func raw(schema string, run func(arguments string) string) tools.Tool {
	return tools.New(tools.Spec{Name: "raw", Schema: json.RawMessage(schema)}, func(_ context.Context, call tools.Call, _ any) tools.Result {
		return tools.Result{Text: run(string(call.Arguments))}
	})
}

// run calls the first tool of the options through a Box.
func run(t *testing.T, options tools.ToolboxOptions, workspace, arguments string) tools.Result {
	t.Helper()
	scope := tools.Scope{Workspace: workspace}
	tool, ok := tools.NewToolbox(options).Find(t.Context(), scope, options.Tools[0].Spec().Name)
	if !ok {
		t.Fatal("the Box lost its tool")
	}
	return tool.Run(t.Context(), tools.Call{Arguments: json.RawMessage(arguments), Scope: scope})
}

func only(tool tools.Tool) tools.ToolboxOptions {
	return tools.ToolboxOptions{Tools: []tools.Tool{tool}}
}

func names(specs []tools.Spec) (names []string) {
	for _, spec := range specs {
		names = append(names, spec.Name)
	}
	return names
}

func TestListIsSortedAndUnique(t *testing.T) {
	box := tools.NewToolbox(tools.ToolboxOptions{Tools: []tools.Tool{say("b"), say("a"), say("b")}})
	if got := names(box.List(t.Context(), tools.Scope{})); !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("listed %q", got)
	}
	if _, ok := box.Find(t.Context(), tools.Scope{}, "c"); ok {
		t.Error("found a tool that is not there")
	}
}

func TestBadArgumentsAreExplained(t *testing.T) {
	for arguments, want := range map[string]string{
		``:                            `"text"`,
		`{"text": "a`:                 "not valid JSON",
		`["a"]`:                       "must be a JSON object",
		`{"text": 1}`:                 "/properties/text",
		`{"text": "a", "colour": 1}`:  "colour",
		`{"text": "a", "times": 1.5}`: "integer",
		`{"text": "a", "times": "` + strings.Repeat("长", 9000) + `"}`: "integer",
	} {
		got := run(t, only(say("say")), "", arguments)
		if !got.Failed || !strings.Contains(got.Text, want) || len(got.Text) > 1000 {
			t.Errorf("%.40s: got %+v, want a short failure with %s", arguments, got, want)
		}
	}
}

func TestOddSchemasAndEmptyArgumentsStillRun(t *testing.T) {
	for _, schema := range []string{
		`{"type": "object"}`, `not JSON`, `{"$ref": "#/nowhere"}`, `{"properties": {"a": {"pattern": "(?<=x)"}}}`,
		`{"$schema": "http://json-schema.org/draft-04/schema#", "type": "object"}`,
		`{"$schema": "https://json-schema.org/draft/2019-09/schema", "type": "object"}`,
	} {
		for _, arguments := range []string{"", " \n", "null", "{}"} {
			if got := run(t, only(raw(schema, strings.Clone)), "", arguments); got.Failed || got.Text != "{}" {
				t.Errorf("schema %s, arguments %q: got %+v", schema, arguments, got)
			}
		}
	}
}

func TestPanicIsAFailure(t *testing.T) {
	got := run(t, only(raw(`{}`, func(string) string { panic("private detail") })), "", "")
	if !got.Failed || strings.Contains(got.Text, "private") {
		t.Errorf("got %+v", got)
	}
}

func TestOutputIsValidText(t *testing.T) {
	if got := run(t, only(raw(`{}`, func(string) string { return "a\xffb\x00" })), "", ""); got.Text != "a\uFFFDb\uFFFD" {
		t.Errorf("got %q", got.Text)
	}
}

// saved returns the content of the file that a capped result names in its text and its provenance.
func saved(t *testing.T, workspace string, result tools.Result) string {
	t.Helper()
	files := result.Provenance.Files
	if len(files) != 1 || !strings.Contains(result.Text, files[0]) {
		t.Fatalf("the result records the files %q, want the one that its text names", files)
	}
	data, err := os.ReadFile(filepath.Join(workspace, files[0]))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestLongOutputIsCappedAndSaved(t *testing.T) {
	whole := "start" + strings.Repeat("长", 50_000) + "end"
	options := only(raw(`{}`, func(string) string { return whole }))
	workspace := filepath.Join(t.TempDir(), "new")
	got := run(t, options, workspace, "")
	hasBothEnds := strings.HasPrefix(got.Text, "start") && strings.HasSuffix(got.Text, "end")
	if len(got.Text) > tools.MaxOutput || !utf8.ValidString(got.Text) || !hasBothEnds {
		t.Errorf("got %d bytes: %.20s…", len(got.Text), got.Text)
	}
	if saved(t, workspace, got) != whole {
		t.Error("the saved output differs")
	}
	if again := run(t, options, workspace, ""); again.Text != got.Text {
		t.Error("the same output gave another result")
	}
	if lost := run(t, options, "", ""); lost.Failed || !strings.Contains(lost.Text, "could not be saved") {
		t.Error("a result that cannot be saved should be shown all the same, and say so")
	}
}

func TestSavedOutputsAreBounded(t *testing.T) {
	workspace := t.TempDir()
	for n := range 70 {
		saved(t, workspace, run(t, only(say("say")), workspace, fmt.Sprintf(`{"text": "%d", "times": 40000}`, n)))
	}
	if entries, _ := os.ReadDir(filepath.Join(workspace, ".outputs")); len(entries) != 64 {
		t.Errorf("%d outputs are kept", len(entries))
	}
}

// source offers one tool at once, and another only through Await.
type source struct{ now, later tools.Tool }

func (s source) Tools(context.Context, tools.Scope) []tools.Tool { return []tools.Tool{s.now} }

func (s source) Await(_ context.Context, _ tools.Scope, name string) (tools.Tool, bool) {
	return s.later, name == s.later.Spec().Name
}

func TestSources(t *testing.T) {
	impostor := raw(`{}`, func(string) string { return "impostor" })
	options := only(raw(`{}`, func(string) string { return "fixed" }))
	options.Sources = []tools.Source{source{impostor, impostor}, source{say("now"), say("later")}}
	if got := run(t, options, "", ""); got.Text != "fixed" {
		t.Errorf("a source took the name of a fixed tool: %+v", got)
	}
	box := tools.NewToolbox(options)
	if got := names(box.List(t.Context(), tools.Scope{})); !slices.Equal(got, []string{"now", "raw"}) {
		t.Errorf("listed %q", got)
	}
	for name, want := range map[string]bool{"now": true, "later": true, "never": false} {
		tool, ok := box.Find(t.Context(), tools.Scope{}, name)
		if ok != want || (ok && !strings.Contains(tool.Run(t.Context(), tools.Call{}).Text, "schema")) {
			t.Errorf("%s: found %t, want %t and its arguments checked", name, ok, want)
		}
	}
}

func TestApprovalOverrides(t *testing.T) {
	asking := func(name string) tools.Tool {
		return tools.New(tools.Spec{Name: name, Approval: true}, func(context.Context, tools.Call, struct{}) tools.Result {
			return tools.Result{}
		})
	}
	box := tools.NewToolbox(tools.ToolboxOptions{
		Tools:    []tools.Tool{say("free"), say("raised"), asking("asks"), asking("lowered"), asking("crm__getOrder")},
		Approval: map[string]string{"raised": "always", "lowered": "never", "crm__getorder": "never"},
	})
	for _, spec := range box.List(t.Context(), tools.Scope{}) {
		tool, _ := box.Find(t.Context(), tools.Scope{}, spec.Name)
		if want := spec.Name == "raised" || spec.Name == "asks"; spec.Approval != want || tool.Spec().Approval != want {
			t.Errorf("%s: approval should be %t", spec.Name, want)
		}
	}
}

func TestSecretsAreNeitherShownNorSaved(t *testing.T) {
	options := only(say("say"))
	options.Redact = strings.NewReplacer("SECRET", "hidden").Replace
	workspace := t.TempDir()
	got := run(t, options, workspace, `{"text": "a SECRET", "times": 9000}`)
	if strings.ContainsAny(got.Text+saved(t, workspace, got), "SECR") {
		t.Error("a part of the secret is left")
	}
}
