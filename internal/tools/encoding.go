package tools

import (
	"bytes"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

// SniffBytes is how much of a text [DetectEncoding] looks at.
const SniffBytes = 64 << 10

// ErrBinary is the error of [DetectEncoding].
var ErrBinary = errors.New("it is a binary file, not text")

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
		return nil, ErrBinary
	case mostlyUTF8(start):
		return encoding.Nop, nil
	case isGB18030(start):
		return simplifiedchinese.GB18030, nil
	}
	return charmap.Windows1252, nil
}

// AssumedEncoding returns the name of a result of [DetectEncoding] that is only a guess, and "" for one that is Unicode.
func AssumedEncoding(detected encoding.Encoding) string {
	switch detected {
	case simplifiedchinese.GB18030:
		return "GB18030 (GBK)"
	case charmap.Windows1252:
		return "Windows-1252"
	}
	return ""
}

// NamedEncoding returns a decoder for the encoding that web pages know by name. A byte order mark overrides it.
func NamedEncoding(name string) (*encoding.Decoder, error) {
	named, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("the encoding %.40q is unknown; use a name such as utf-8, gb18030, big5, shift_jis, euc-kr or windows-1251", name)
	}
	return &encoding.Decoder{Transformer: unicode.BOMOverride(named.NewDecoder())}, nil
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
