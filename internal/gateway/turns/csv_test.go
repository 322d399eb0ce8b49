package turns

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestOnlyTablesInUTF8GainAByteOrderMark(t *testing.T) {
	rows := strings.Repeat("bolt,40\n", 10_000)
	for _, c := range []struct{ name, content, added string }{
		{"stock.csv", "品名,数量\n", "\uFEFF"},
		{"out/STOCK.TSV", rows + "螺栓\t40\n", "\uFEFF"},
		{"ascii.csv", rows, ""},
		{"marked.csv", "\uFEFF品名\n", ""},
		{"gbk.csv", rows + "\xc6\xb7\xc3\xfb\n", ""},
		{"utf16.csv", "\xFF\xFE\x60\x4F", ""},
		{"notes.txt", "品名\n", ""},
	} {
		sent, err := io.ReadAll(contentToSend(c.name, strings.NewReader(c.content), int64(len(c.content))))
		if err != nil || string(sent) != c.added+c.content {
			t.Errorf("%s was sent as %.20q: %v", c.name, sent, err)
		}
	}
}

func TestACellNeverArrivesAsAFormula(t *testing.T) {
	const values = "-5,+3.5,-1.2e-7,-12%,\"-1,234.50\",-$30,-.5,-5 kg,+86 138 0013,-,--,a=b,\"x,=1\",5\"=2\n"
	for _, c := range []struct{ name, content, want string }{
		{"values.csv", values, values},
		{"a.csv", "=1+1,@SUM(A1)\r\n-2+3;+cmd|x, =A1", "'=1+1,'@SUM(A1)\r\n'-2+3;'+cmd|x,' =A1"},
		{"quoted.csv", `"=HYPERLINK(""http://a.example"",""=b"")",=2`, `"'=HYPERLINK(""http://a.example"",""=b"")",'=2`},
		{"long.csv", "-" + strings.Repeat("1", 70) + "+A1", "'-" + strings.Repeat("1", 70) + "+A1"},
		{"chinese.csv", "=张三,-30元\n", "\uFEFF'=张三,-30元\n"},
		{"marked.csv", "\uFEFF=1", "\uFEFF'=1"},
		{"gbk.csv", "\xc3\xfb,=1", "\xc3\xfb,'=1"},
		{"utf16.csv", "\xFF\xFE\x2C\x3D", "\xFF\xFE\x2C\x3D"},
		{"sep.csv", "sep=|\na|=1", "sep=|\na|'=1"},
		{"a.tsv", "a,=1\t=2", "a,=1\t'=2"},
		{"notes.txt", "=1", "=1"},
	} {
		sent := contentToSend(c.name, strings.NewReader(c.content), int64(len(c.content)))
		if err := iotest.TestReader(sent, []byte(c.want)); err != nil {
			t.Errorf("%s: %v", c.name, err)
		}
	}
}
