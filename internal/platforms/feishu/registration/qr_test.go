package registration

import (
	"strings"
	"testing"

	"rsc.io/qr"
)

// modulesOf reads a picture back into rows of modules, in which true is black.
func modulesOf(t *testing.T, picture string) (rows [][]bool) {
	t.Helper()
	for line := range strings.Lines(picture) {
		line, coloured := strings.CutPrefix(line, "\x1b[38;5;16;48;5;231m")
		line, reset := strings.CutSuffix(line, "\x1b[0m\n")
		if !coloured || !reset || strings.Trim(line, " ▀▄█") != "" {
			t.Fatalf("the line %q is not blocks in black on white", line)
		}
		var upper, lower []bool
		for _, r := range line {
			upper = append(upper, r == '█' || r == '▀')
			lower = append(lower, r == '█' || r == '▄')
		}
		rows = append(rows, upper, lower)
	}
	return rows
}

func TestThePictureIsTheCodeInAMargin(t *testing.T) {
	for _, link := range []string{"https://example.com", "https://example.com/?addons=" + strings.Repeat("aB-9", 150)} {
		picture, columns, err := DrawQR(link)
		if err != nil {
			t.Fatal(err)
		}
		code, _ := qr.Encode(link, qr.L)
		rows := modulesOf(t, picture)
		if columns != code.Size+2*quietZone || len(rows) < columns {
			t.Fatalf("got %d columns and %d rows for a code of %d", columns, len(rows), code.Size)
		}
		for y, row := range rows {
			if len(row) != columns {
				t.Fatalf("row %d has %d modules, want %d", y, len(row), columns)
			}
			for x, black := range row {
				if black != code.Black(x-quietZone, y-quietZone) {
					t.Fatalf("the module at %d,%d is wrong", x, y)
				}
			}
		}
	}
}

func TestALinkCanBeTooLongToDraw(t *testing.T) {
	if _, _, err := DrawQR(strings.Repeat("x", 3000)); err == nil {
		t.Error("got no error")
	}
}
