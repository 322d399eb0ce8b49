package turns

import (
	"io"
	"strings"
	"testing"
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
