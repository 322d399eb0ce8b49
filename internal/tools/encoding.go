package tools

import (
	"bytes"
	"errors"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

// SniffBytes is how much of a text [DetectEncoding] looks at.
const SniffBytes = 64 << 10

var errBinary = errors.New("it is a binary file, not text")

// DetectEncoding guesses the encoding of a text that declares none, from its first
// [SniffBytes]. It fails if the bytes are not text.
func DetectEncoding(start []byte) (encoding.Encoding, error) {
	start = start[:min(len(start), SniffBytes)]
	switch {
	case bytes.HasPrefix(start, []byte("\xEF\xBB\xBF")):
		return unicode.UTF8BOM, nil
	case bytes.HasPrefix(start, []byte("\xFF\xFE")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), nil
	case bytes.HasPrefix(start, []byte("\xFE\xFF")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM), nil
	case bytes.IndexByte(start, 0) >= 0, bytes.HasPrefix(start, []byte("%PDF-")):
		return nil, errBinary
	case mostlyUTF8(start):
		return encoding.Nop, nil
	case isGB18030(start):
		return simplifiedchinese.GB18030, nil
	}
	return charmap.Windows1252, nil
}

// mostlyUTF8 reports whether a sample is UTF-8, allowing for a few damaged bytes and a truncated last character.
func mostlyUTF8(sample []byte) bool {
	var multibyte, invalid int
	truncated := len(sample) == SniffBytes
	for len(sample) > 0 && (!truncated || utf8.FullRune(sample)) {
		r, size := utf8.DecodeRune(sample)
		if size > 1 {
			multibyte++
		} else if r == utf8.RuneError {
			invalid++
		}
		sample = sample[size:]
	}
	return multibyte >= 4*invalid
}

// isGB18030 reports whether a sample is valid GB18030, which includes GBK and GB2312.
func isGB18030(sample []byte) bool {
	text, err := simplifiedchinese.GB18030.NewDecoder().Bytes(sample)
	if len(sample) == SniffBytes {
		text = text[:max(0, len(text)-3*utf8.UTFMax)]
	}
	return err == nil && !bytes.Contains(text, []byte("\uFFFD"))
}
