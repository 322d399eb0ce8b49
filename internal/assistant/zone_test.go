package assistant

import "testing"

func TestFindZone(t *testing.T) {
	for typed, want := range map[string]string{
		"Asia/Shanghai": "Asia/Shanghai", " asia/SHANGHAI ": "Asia/Shanghai", "new york": "America/New_York", "utc": "UTC",
		"America/Port-au-Prince": "America/Port-au-Prince", "Berlin": "Europe/Berlin",
		"": "", "local": "", "Asia": "", "../../etc/passwd": "", "UTC+15": "", "UTC+8:10": "", "8": "",
		"UTC+8": "Etc/GMT-8", "gmt -05:00": "Etc/GMT+5", "＋8": "Etc/GMT-8", "+0530": "Asia/Kolkata", "+530": "Asia/Kolkata", "GMT+0": "UTC",
		"Beijing": "Asia/Shanghai", "北京时间": "Asia/Shanghai",
	} {
		if got, found := FindZone(typed); got != want || found != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", typed, got, found, want)
		}
	}
}
