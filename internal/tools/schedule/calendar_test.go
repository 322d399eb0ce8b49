package schedule

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

func TestACalendarIsReadAsEditorsSaveIt(t *testing.T) {
	saturday := time.Date(2026, 10, 10, 9, 0, 0, 0, time.UTC)
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, saved := range []encoding.Encoding{unicode.UTF8, unicode.UTF8BOM, utf16, simplifiedchinese.GBK} {
		content, _ := saved.NewEncoder().String("2026-10-01\t休\r\n\"2026/10/10\";\"班\"\r\n")
		config := Config{Calendar: filepath.Join(t.TempDir(), "holidays.txt")}
		if err := os.WriteFile(config.Calendar, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if calendar, err := config.LoadCalendar(); err != nil || !calendar.IsWorkingDay(saturday) {
			t.Errorf("%v: the Saturday is not worked (error: %v)", saved, err)
		}
	}
	var faulty string
	Config{Calendar: filepath.Join(t.TempDir(), "missing")}.Validate(func(key, _, _ string) { faulty = key })
	if faulty != "calendar" {
		t.Errorf("a missing file gave a fault of %q", faulty)
	}
}
