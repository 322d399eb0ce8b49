package llm

import (
	"slices"
	"strings"
	"testing"
)

func TestThinkFilter(t *testing.T) {
	for _, tt := range []struct {
		content, text, thoughts string
		wary, leaked            bool
	}{
		{content: "a < b, <b>c</b> <thi", text: "a < b, <b>c</b> <thi"},
		{content: "<think>hmm</think>\n\nok", text: "ok", thoughts: "hmm"},
		{content: "<mm:think>hmm</mm:think>ok", text: "ok", thoughts: "hmm"},
		{content: "o<think>h<b>`</think>k<think>m</think>", text: "ok", thoughts: "h<b>`m"},
		{content: "ok\n<think>hmm", text: "ok", thoughts: "hmm"},
		{content: "<think>hmm</think>o</think>k", text: "ok", thoughts: "hmm"},
		{content: "hmm ```</think>ok", text: "ok", thoughts: "hmm ```", wary: true},
		{content: "no thought after all", text: "no thought after all", wary: true},
		{content: "the <think> tag", text: "the <think> tag"},
		{content: "`<think>` and `</think>`", text: "`<think>` and `</think>`"},
		{content: "```\n<tool_call>\n```\n<think>hmm</think>", text: "```\n<tool_call>\n```", thoughts: "hmm"},
		{content: "the <tool_call> tag", text: "the <tool_call> tag"},
		{content: "<think><tool_call></think>ok", text: "ok", thoughts: "<tool_call>"},
		{content: "ok\n<tool_call>{}", text: "ok", leaked: true},
		{content: "ok<minimax:tool_call><invoke>", text: "ok", leaked: true},
		{content: "ok<｜DSML｜function_calls>", text: "ok", leaked: true},
	} {
		for size := 1; size <= len(tt.content); size++ {
			p := thinkFilter{holdText: tt.wary}
			for piece := range slices.Chunk([]byte(tt.content), size) {
				p.write(string(piece))
				if !strings.HasPrefix(tt.text, p.visible()) {
					t.Fatalf("%q in pieces of %d showed %q", tt.content, size, p.visible())
				}
			}
			p.finish()
			if p.visible() != tt.text || p.reasoning.String() != tt.thoughts || p.leakedCall != tt.leaked {
				t.Fatalf("%q in pieces of %d gave %q, thought %q, leaked %t", tt.content, size, p.visible(), &p.reasoning, p.leakedCall)
			}
		}
	}
}
