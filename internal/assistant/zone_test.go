package assistant

import "testing"

func TestFindZone(t *testing.T) {
	for typed, want := range map[string]string{
		"Asia/Shanghai": "Asia/Shanghai", " asia/SHANGHAI ": "Asia/Shanghai", "new york": "America/New_York", "utc": "UTC",
		"America/Port-au-Prince": "America/Port-au-Prince", "Berlin": "Europe/Berlin",
		"": "", "local": "", "Asia": "", "../../etc/passwd": "", "UTC+8": "", "北京": "",
	} {
		if got, found := FindZone(typed); got != want || found != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", typed, got, found, want)
		}
	}
}
