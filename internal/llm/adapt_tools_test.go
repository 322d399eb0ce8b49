package llm_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/test/model"
)

// withTools returns a request with count optional tools. Those at the odd positions have a property named "odd".
func withTools(count int, odd ...int) llm.Request {
	req := ask("hi")
	for i := range count {
		schema := `{"type":"object","properties":{"id":{"type":"string","pattern":"^A"}}}`
		if slices.Contains(odd, i) {
			schema = `{"type":"object","properties":{"odd":{"type":"string"}}}`
		}
		req.Tools = append(req.Tools, llm.Tool{Name: fmt.Sprintf("s__image%03d", i), Schema: []byte(schema), Optional: true})
	}
	return req
}

// refusingOdd refuses a request at its first odd tool. The wording takes that tool's position and name.
func refusingOdd(wording string) model.Script {
	return func(r *model.Request) model.Reply {
		for i, tool := range r.Definitions {
			if strings.Contains(tool.Schema, "odd") {
				text := strings.NewReplacer("POSITION", fmt.Sprint(i), "NAME", tool.Name).Replace(wording)
				return model.Reply{Status: http.StatusBadRequest, Text: text}
			}
		}
		return model.Reply{Text: "ok"}
	}
}

func TestRefusedToolsAreLeftOut(t *testing.T) {
	for wording, mostRequests := range map[string]int{
		"Invalid schema for function 'NAME': no":                                  6,
		"tools.POSITION.custom.input_schema: JSON schema is invalid":              6,
		"GenerateContentRequest.tools[0].function_declarations[POSITION].odd: no": 6,
		"tools.function.parameters is not a valid moonshot flavored json schema":  40,
		"One or more parameters specified in the request are not valid.":          40,
	} {
		t.Run(wording, func(t *testing.T) {
			client, server := strict(t, llm.Config{}, refusingOdd(wording))
			req := withTools(40, 0, 17, 39)
			complete(t, client, req)
			first := last(server).Number
			complete(t, client, req)
			got := last(server)
			if first > mostRequests || got.Number != first+1 || len(got.Tools) != 37 || lacks("pattern")(&got) {
				t.Errorf("the calls ended at requests %d and %d, with the tools %v", first, got.Number, got.Definitions)
			}
			if cause, refuses := client.RefusesTool(req.Tools[17]); !refuses || cause == "" {
				t.Errorf("the refusal is not reported: %q", cause)
			}
			complete(t, client, withTools(40))
			if got := last(server); len(got.Tools) != 40 {
				t.Errorf("after the schemas were mended, %d tools were sent", len(got.Tools))
			}
		})
	}
}

func TestTurnsThatFailTogetherSearchOnce(t *testing.T) {
	const turns = 8
	client, server := strict(t, llm.Config{}, refusingOdd("no"))
	var running sync.WaitGroup
	for range turns {
		running.Go(func() {
			if _, err := client.Complete(t.Context(), withTools(16, 5)); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	if got, most := last(server).Number, 2*turns+10; got > most {
		t.Errorf("%d requests, want at most %d", got, most)
	}
}

func TestToolsAreNotBlamedForOtherRefusals(t *testing.T) {
	required := withTools(4, 1)
	required.Tools[1].Optional = false
	for name, c := range map[string]struct {
		req    llm.Request
		script model.Script
	}{
		"the conversation": {withTools(4), refusing(holds(`"hi"`), http.StatusBadRequest, "no")},
		"any tool":         {withTools(4), refusing(holds(`"tools"`), http.StatusBadRequest, "no")},
		"a required tool":  {required, refusingOdd("Invalid schema for function 'NAME'")},
	} {
		client, _ := strict(t, llm.Config{}, c.script)
		if _, err := client.Complete(t.Context(), c.req); llm.KindOf(err) != llm.BadRequest {
			t.Errorf("%s: got %v", name, err)
		}
		for _, tool := range c.req.Tools {
			if _, refuses := client.RefusesTool(tool); refuses {
				t.Errorf("%s: %s is left out", name, tool.Name)
			}
		}
	}
}

func TestUnknownKeywordsAreRemoved(t *testing.T) {
	const refusal = `Unknown name "additionalProperties" at 'tools[0].function_declarations[0].parameters': Cannot find field.`
	client, server := strict(t, llm.Config{}, refusing(holds("additionalProperties"), http.StatusBadRequest, refusal))
	req := ask("hi")
	req.Tools = []llm.Tool{{Name: "f", Schema: []byte(`{"type":"object","additionalProperties":false,"required":["l"],
		"properties":{"l":{"type":["null","array"],"items":{"$ref":"#/$defs/x"}}},"$defs":{"x":{"const":"a","description":"A."}}}`)}}
	complete(t, client, req)
	first := last(server).Number
	complete(t, client, req)
	const want = `{"type":"object","properties":{"l":{"type":"array","items":{"description":"A.","enum":["a"]}}},"required":["l"]}`
	if got := last(server); got.Number != first+1 || got.Definitions[0].Schema != want {
		t.Errorf("request %d had %v", got.Number, got.Definitions)
	}
}
