package repair

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnEditThatNearlyMatchesOnceIsRepaired(t *testing.T) {
	const refused = ""
	for _, tt := range []struct{ text, oldText, newText, want string }{
		{"第3季度收入为120万元。", "第 3 季度收入为 120 万元", "第 3 季度收入为 150 万元", "第3季度收入为150万元。"},
		{"他说：“周五（上午）”", `说:"周五(上午)"`, `说:"周六(上午)"`, "他说：“周六（上午）”"},
		{"It’s one  \ntwo\n", "It's one\ntwo", "It's one\nthree", "It’s one  \nthree\n"},
		{"a\n\tif x {\n\t\ty()\n\t}\n", "    if x {\n        y()\n    }", "    if x {\n        y()\n        z()\n    }", "a\n\tif x {\n\t\ty()\n\t\tz()\n\t}\n"},
		{"def f():\n    a()\n    b()\n", "a()\nb()", "a()\nif c:\n    b()", "def f():\n    a()\n    if c:\n        b()\n"},
		{"\tf( a,\n\t\tb)", "f(a,\n\t\tb)", "f(a,\n\t\tb)\n\tg()", "\tf( a,\n\t\tb)\n\tg()"},
		{"one\ntwo\n", `one\ntwo`, `one\nthree`, "one\nthree\n"},

		{"第3季度\n第3季度", "第 3 季度", "x", refused},
		{"total 12", "total 1 2", "x", refused},
		{"total 12", "total 13", "x", refused},
		{"if a:\n    b()\nc()\n", "if a:\n  b()\n  c()", "x", refused},
		{"\ta()\n", "    a()", "        a()", refused},
	} {
		got := refused
		if passage, replacement, ok := Edit(tt.text, tt.oldText, tt.newText); ok {
			got = strings.Replace(tt.text, passage, replacement, 1)
		}
		if got != tt.want {
			t.Errorf("replacing %q in %q gave %q, want %q", tt.oldText, tt.text, got, tt.want)
		}
	}
}

func TestARepairedEditChangesOnlyTheFormOfItsTexts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.StringOfN(rapid.RuneFrom([]rune("a中 \t\n\u3000“\"，,")), 0, 12, -1)
		text, newText := texts.Draw(t, "text"), texts.Draw(t, "new")
		oldText := strings.NewReplacer("中", " 中 ", "“", `"`, "\t", "  ").Replace(text)
		passage, replacement, ok := Edit("<"+text+">", oldText, newText)
		squeeze := func(s string) string { return strings.ReplaceAll(plainText(s), " ", "") }
		if ok && (!strings.Contains(text, passage) || squeeze(passage) != squeeze(oldText) || squeeze(replacement) != squeeze(newText)) {
			t.Fatalf("got %q and %q", passage, replacement)
		}
	})
}
