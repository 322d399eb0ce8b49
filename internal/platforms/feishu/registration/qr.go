package registration

import (
	"fmt"
	"strings"

	"rsc.io/qr"
)

const (
	// quietZone is the margin around the code, in modules. It is one less than the standard's, so that the usual link fits 80 columns.
	quietZone = 3
	// Colours 16 and 231 are black and white in every theme, whereas themes change the first sixteen.
	blackOnWhite = "\x1b[38;5;16;48;5;231m"
	resetColours = "\x1b[0m"
)

// DrawQR returns a QR code of link that shows on a terminal of any background, and its width in columns.
func DrawQR(link string) (picture string, columns int, err error) {
	code, err := qr.Encode(link, qr.L) // the link is long, and a screen needs little error correction
	if err != nil {
		return "", 0, fmt.Errorf("draw the QR code: %w", err)
	}
	var out strings.Builder
	for y := -quietZone; y < code.Size+quietZone; y += 2 {
		out.WriteString(blackOnWhite)
		for x := -quietZone; x < code.Size+quietZone; x++ {
			out.WriteRune(cell(code.Black(x, y), code.Black(x, y+1)))
		}
		out.WriteString(resetColours + "\n")
	}
	return out.String(), code.Size + 2*quietZone, nil
}

// cell returns the character for two modules, one above the other, because a character is twice as high as it is wide.
func cell(upper, lower bool) rune {
	switch {
	case upper && lower:
		return '█'
	case upper:
		return '▀'
	case lower:
		return '▄'
	}
	return ' '
}
