package llm

import (
	"fmt"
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
		{content: "<think>h<b>`</think>Yes.<think>m</think> No.", text: "Yes. No.", thoughts: "h<b>`m"},
		{content: "[THINK]hmm[/THINK]ok [1]", text: "ok [1]", thoughts: "hmm"},
		{content: "◁think▷hmm◁/think▷好——好", text: "好——好", thoughts: "hmm"},
		{content: "<|channel>thought\nhmm<channel|>ok<turn|>", text: "ok", thoughts: "\nhmm"},
		{content: "<|channel|>analysis<|message|>hmm<|end|><|start|>assistant<|channel|>final<|message|>ok<|return|>", text: "ok", thoughts: "hmm"},
		{content: "<|channel|>analysis<|message|>hmm<|channel|>final<|message|>ok", text: "ok", thoughts: "hmm"},
		{content: `<|channel|>commentary to=functions.read_file <|constrain|>json<|message|>{}<|call|>`, leaked: true},
		{content: "<|channel|>analysis<|message|>hmm<|end|><|start|>assistant to=functions.f<|channel|>commentary<|message|>{}", thoughts: "hmm", leaked: true},
		{content: "analysisWe think.assistantfinalok", text: "ok", thoughts: "analysisWe think.", wary: true},
		{content: "ok<|end|><|start|>assistant", text: "ok"},
		{content: "It is <|begin_of_box|>42<|end_of_box|>.<|im_end|>", text: "It is 42."},
		{content: `ok[TOOL_CALLS]read_file{}`, text: "ok", leaked: true},
		{content: "I will look.<tool_call>\n{}", text: "I will look.", leaked: true},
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

func TestAMentionedTagIsText(t *testing.T) {
	for _, text := range []string{
		"It opens with <think> and closes with </think> before its last words.",
		"Find where the </think> tag stands, and keep the rest.",
		"It writes <think>its thoughts.</think> first.",
		"The thought ends with </think>",
		`Split at "</think>" first.`,
		"<think> and </think> mark the thoughts.",
		"<think> is the tag that opens a thought.",
		"That is all. <think> opens it. </think> closes it.",
		"- <think> opens it\n- </think> closes it",
		"模型用<think>和</think>标记思考。",
		"找到</think>标签，保留后面的部分。",
		"The token <|channel|> names a channel, and <|message|> follows, up to <|end|>.",
		"analysisResult is nil.",
	} {
		for size := 1; size <= len(text); size++ {
			var p thinkFilter
			for piece := range slices.Chunk([]byte(text), size) {
				p.write(string(piece))
			}
			p.finish()
			if p.visible() != text || p.closedWithoutOpening {
				t.Fatalf("%q in pieces of %d gave %q", text, size, p.visible())
			}
		}
	}
}

func TestReasoningWithoutAnOpeningTagIsRemoved(t *testing.T) {
	for _, content := range []string{"hmm</think>ok", "Hmm.\n</think>\n\nok", "Hmm.</think> ok", "想一想</think>\nok", "想一想。</think>ok"} {
		var p thinkFilter
		p.write(content)
		p.finish()
		if p.visible() != "ok" {
			t.Errorf("%q gave %q", content, p.visible())
		}
	}
}

// The speed is the same at both sizes if the cost is linear.
func BenchmarkThinkFilter(b *testing.B) {
	for name, piece := range map[string]string{"prose": "a <b> c ", "blank": "        ", "tags": "x <think> ", "headers": "<|start|>"} {
		for _, pieces := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", pieces), func(b *testing.B) {
				b.SetBytes(int64(pieces * len(piece)))
				for b.Loop() {
					var p thinkFilter
					p.write("x")
					for range pieces {
						p.write(piece)
						p.visible()
					}
				}
			})
		}
	}
}
