package replay

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gatewayd/internal/guardrails"
)

const user = `{"role":"user","content":"go"}`

// asks is an assistant message. Each call is an id and arguments, both as JSON.
func asks(calls ...[2]string) string {
	var list []string
	for _, c := range calls {
		list = append(list, fmt.Sprintf(`{"id":%s,"function":{"name":"t","arguments":%s}}`, c[0], c[1]))
	}
	return `{"role":"assistant","content":null,"tool_calls":[` + strings.Join(list, ",") + `]}`
}

func answer(id, content string) string {
	return fmt.Sprintf(`{"role":"tool","tool_call_id":%s,"content":%s}`, id, content)
}

func times(count int, messages func(n int) []string) (all []string) {
	for n := range count {
		all = append(all, messages(n)...)
	}
	return all
}

func TestJudge(t *testing.T) {
	call := asks([2]string{`"c"`, `"{}"`})
	pair := asks([2]string{`1`, `{"p":1}`}, [2]string{`2`, `{"p":2}`})
	stopped := func(calls, at int) Outcome {
		return Outcome{Calls: calls, Warnings: 2, StoppedAt: at, Detector: guardrails.SameResult}
	}
	for name, c := range map[string]struct {
		messages []string
		want     Outcome
	}{
		"no messages":  {nil, Outcome{}},
		"null content": {times(7, func(int) []string { return []string{call, answer(`"c"`, `null`)} }), stopped(7, 5)},
		"parts and strings are alike": {times(6, func(n int) []string {
			return []string{call, answer(`"c"`, []string{`"a"`, `[{"type":"text","text":"a"}]`}[n%2])}
		}), stopped(6, 5)},
		"different images": {times(9, func(n int) []string {
			return []string{call, answer(`"c"`, fmt.Sprintf(`[{"type":"image_url","image_url":{"url":"p%d"}}]`, n))}
		}), Outcome{Calls: 9}},
		"parallel calls answered in any order": {times(5, func(n int) []string {
			results := []string{answer(`1`, `"a"`), answer(`"2"`, `"b"`)}
			return []string{pair, results[n%2], results[1-n%2]}
		}), stopped(10, 10)},
		"results without ids": {times(5, func(int) []string {
			return []string{pair, answer(`null`, `"a"`), answer(`null`, `"b"`)}
		}), stopped(10, 10)},
		"unanswered calls keep their numbers": {times(5, func(int) []string {
			return []string{pair, answer(`1`, `"a"`), answer(`"stray"`, `"b"`)}
		}), stopped(10, 9)},
		"no results at all": {times(9, func(int) []string { return []string{call} }), Outcome{Calls: 9}},
		"each user message starts a turn": {times(9, func(int) []string {
			return []string{user, call, answer(`"c"`, `"a"`)}
		}), Outcome{Calls: 9}},
		"numbers run on across turns": {append([]string{call, answer(`"c"`, `"a"`), user},
			times(5, func(int) []string { return []string{call, answer(`"c"`, `"a"`)} })...), stopped(6, 6)},
		"Anthropic's form": {times(8, func(n int) []string {
			return []string{
				fmt.Sprintf(`{"role":"assistant","content":[{"type":"text","text":"Next."},{"type":"tool_use","id":"u","name":"t","input":{"n":%d}}]}`, n),
				`{"role":"user","content":[{"type":"tool_result","tool_use_id":"u","is_error":true,"content":[{"type":"text","text":"no"}]},` +
					`{"type":"text","text":"A reminder."}]}`,
			}
		}), Outcome{Calls: 8, Warnings: 5, StoppedAt: 8, Detector: guardrails.ToolFailure}},
		"failure is inferred": {times(8, func(n int) []string {
			return []string{asks([2]string{`1`, fmt.Sprint(n)}), answer(`1`, `"Error: no such user"`)}
		}), Outcome{Calls: 8, Warnings: 5, StoppedAt: 8, Detector: guardrails.ToolFailure}},
	} {
		t.Run(name, func(t *testing.T) {
			run, err := parse([]byte(`{"messages":[`+strings.Join(c.messages, ",")+`]}`), "here")
			if err != nil {
				t.Fatal(err)
			}
			if got := run.Judge(guardrails.Defaults(), nil); !cmp.Equal(got, c.want, cmpopts.IgnoreFields(Outcome{}, "Steps")) {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestReadReportsBadLinesAndGoesOn(t *testing.T) {
	padded := func(size int) string {
		return `{"id":"long","messages":[{"role":"user","content":"` + strings.Repeat("x", size) + `"}]}`
	}
	input := strings.Join([]string{
		"\ufeff" + `{"id":"a","messages":[]}`,
		``,
		`{"id":12345678901234567890,"messages":[]}`,
		`{"id":`,
		`[]`,
		`{"id":"b"}`,
		`{"messages":"hello"}`,
		`{"messages":[{}]}`,
		padded(200_000),
		padded(400_000),
		`{"messages":[]}`,
		`{"cut`,
	}, "\r\n")
	var got []string
	for run, err := range read("f", io.MultiReader(strings.NewReader(input), iotest.ErrReader(errors.New("disk gone"))), 300_000) {
		if err != nil {
			got = append(got, err.Error())
		} else {
			got = append(got, run.Name())
		}
	}
	want := []string{
		"a",
		"12345678901234567890",
		"f:4: not valid JSON: unexpected end of JSON input",
		`f:5: expected an object with "id" and "messages", found a JSON array`,
		`f:6: the run has no "messages"`,
		`f:7: unexpected JSON string in "messages"`,
		`f:8: message 1 has no "role"`,
		"long",
		"f:10: the line is longer than 300000 bytes",
		"f:11",
		"f:12: disk gone",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestInfer(t *testing.T) {
	for text, want := range map[string]guardrails.Result{
		"Error: no such file":                    {Failed: true},
		"MCP error -32602: bad params":           {Failed: true},
		"查询失败：没有权限":                              {Failed: true},
		`{"error":{"message":"no"}}`:             {Failed: true},
		`{"success":false}`:                      {Failed: true},
		"Error: 429 Too Many Requests":           {Failed: true, Throttled: true},
		"请求过于频繁":                                 {Throttled: true},
		`{"error":null,"ok":true}`:               {},
		`{"exit_code":1,"error":"no match"}`:     {},
		"<returncode>1</returncode>\nError: x":   {},
		"Error handling is described in part 2.": {},
		"429 rows":                               {},
	} {
		want.Text = text
		if got := infer("{}", text); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	if infer(`{"script":"a\nb"}`, "Error: line 2").Failed {
		t.Error("a script's own error counts as the tool's failure")
	}
}
