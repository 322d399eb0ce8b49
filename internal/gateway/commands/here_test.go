package commands

import "testing"

func TestAsksForAnswerHere(t *testing.T) {
	for text, want := range map[string]bool{
		"What is on my calendar? Answer here.":             true,
		"Please answer in the group, what are my tickets?": true,
		"summarise my tasks, and post it here":             true,
		"我今天有什么会？直接在群里回答":                                  true,
		"总结一下这个文档，发群里就行。":                                  true,
		"What is on my calendar? Don't answer here.":       false,
		"My salary? Please do not answer in the group":     false,
		"我的工资是多少？不要在群里回答":                                  false,
		"别发群里，我的工资是多少":                                     false,
		"Is the answer here correct?":                      false,
		"My tickets. Can you answer here? I hope not.":     false,
		"My tickets. Answer here?":                         false,
		`He wrote "ok, answer here"`:                       false,
		"Check this against my mail:\nHi, answer here.":    false,
		"?": false,
	} {
		if got := AsksForAnswerHere(text); got != want {
			t.Errorf("%q: got %t, want %t", text, got, want)
		}
	}
}
