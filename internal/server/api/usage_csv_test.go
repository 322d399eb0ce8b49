package api

import "testing"

func TestNoTextCellIsAFormula(t *testing.T) {
	for text, want := range map[string]string{
		"Anne-Marie, R&D": "Anne-Marie, R&D",
		"王芳":              "王芳",
		"=1+1":            "'=1+1",
		"-2+3":            "'-2+3",
		"@operator":       "'@operator",
		" +1":             " '+1",
		"＝1":              "'＝1",
		"\t=1":            "\t'=1",
		`Li;"=1";@A1`:     `Li;"'=1";'@A1`,
	} {
		if got := textCell(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
