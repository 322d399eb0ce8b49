package files_test

import (
	"bytes"
	"image"
	"image/png"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"gatewayd/internal/tools/files"
	"gatewayd/internal/transcript"
)

func TestRead(t *testing.T) {
	f := newFixture(t, map[string]string{"a.txt": "one\r\ntwo\nthree", "sub/empty": "", "program": "\x7fELF\x00\x00"})
	read := files.Read()
	f.expectText(read, args{"path": "a.txt"}, "one\r\ntwo\nthree")
	f.expectText(read, args{"path": f.path("a.txt"), "offset": 3, "limit": 1}, "three")
	f.expectText(read, args{"path": "./sub/../a.txt", "offset": 2, "limit": 1}, "two\n\n[Lines 2 to 2. There is more: continue with offset 3.]")
	f.expectText(read, args{"path": "a.txt", "offset": 9}, "[The file ends at line 3, before offset 9.]")
	f.expectText(read, args{"path": "sub/empty"}, "[The file is empty.]")
	f.expectFailure(read, args{"path": "a.txt", "offset": -1}, "negative")
	f.expectFailure(read, args{"path": "sub"}, "folder")
	f.expectFailure(read, args{"path": "program"}, "binary")
	f.expectFailure(read, args{"path": "../outside.txt"}, "outside the workspace")
	f.expectFailure(read, args{"path": f.outside}, "outside the workspace")
	newFixture(t, nil).expectFailure(read, args{"path": "a.txt"}, "no such file")
}

func TestReadDecodes(t *testing.T) {
	for content, want := range map[string]string{
		"\xEF\xBB\xBF你好":                "你好",
		"\xFF\xFE\x60\x4F\x7D\x59a\x00": "你好a",
		"\xFE\xFF\x4F\x60\x59\x7D\x00a": "你好a",
	} {
		newFixture(t, map[string]string{"f": content}).expectText(files.Read(), args{"path": "f"}, want)
	}
}

func TestReadSaysWhatItAssumed(t *testing.T) {
	const big5 = "\xAB\x7E\xA6\x57"
	for content, want := range map[string]string{
		"\xC4\xE3\xBA\xC3,1": "你好,1\n[This text is not Unicode, and was assumed to be GB18030 (GBK).",
		"caf\xE9 noir":       "café noir\n[This text is not Unicode, and was assumed to be Windows-1252.",
		"你好你好\xFF":           "你好你好?\n[Bytes that are not UTF-8",
	} {
		if got := newFixture(t, map[string]string{"f": content}).run(files.Read(), args{"path": "f"}).Text; !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	f := newFixture(t, map[string]string{"big5": big5, "japanese": "\x95\x69\x96\xBC", "wide": "h\x00i\x00"})
	f.expectText(files.Read(), args{"path": "big5", "encoding": "Big5"}, "品名")
	f.expectText(files.Read(), args{"path": "japanese", "encoding": "shift-jis"}, "品名")
	f.expectText(files.Read(), args{"path": "wide", "encoding": "utf-16le"}, "hi")
	f.expectFailure(files.Read(), args{"path": "big5", "encoding": "martian"}, `"martian" is unknown`)
}

func TestPagesAddUpToTheFile(t *testing.T) {
	more := regexp.MustCompile(`\n\[Lines \d+ to \d+\. There is more: continue with offset (\d+)\.\]$`)
	for name, content := range map[string]string{
		"short lines":   strings.Repeat("x\n", 5000),
		"long lines":    strings.Repeat(strings.Repeat("y", 999)+"\n", 100),
		"one huge line": "ab" + strings.Repeat("长", 70_000),
	} {
		f := newFixture(t, map[string]string{"f": content})
		var whole string
		for offset := 1; offset > 0; {
			text := f.run(files.Read(), args{"path": "f", "offset": offset}).Text
			whole += more.ReplaceAllString(text, "")
			offset = 0
			if next := more.FindStringSubmatch(text); next != nil {
				offset, _ = strconv.Atoi(next[1])
			}
		}
		if whole != content {
			t.Errorf("%s: read %d bytes that differ from the file's %d", name, len(whole), len(content))
		}
	}
}

func TestALongPictureIsEstimatedByItsSlices(t *testing.T) {
	tokens := func(height int) int {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 100, height))); err != nil {
			t.Fatal(err)
		}
		result := newFixture(t, map[string]string{"a.png": picture.String()}).run(files.Read(), args{"path": "a.png"})
		return transcript.EstimateMessages([]transcript.Message{{Images: result.Images}})
	}
	if one, three := tokens(100), tokens(5000); one != 1204 || three != 3604 {
		t.Errorf("one picture counts for %d tokens, and three slices for %d", one, three)
	}
}
