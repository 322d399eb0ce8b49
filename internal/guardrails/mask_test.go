package guardrails

import (
	"strings"
	"testing"
)

func TestVolatilePartsAreMasked(t *testing.T) {
	const curl = "\n100    14  100    14    0     0    131      0 --:--:-- --:--:-- --:--:--   132"
	for _, pair := range [][2]string{
		{"at 2026-03-01T23:59:58.120Z", "at 2026-03-02T00:00:01.7Z"},
		{"Mon 9:59:01 down", "Mon 10:00:12 down"},
		{"out/20260301_120000/log", "out/20260301_120107/log"},
		{`{"ts":1767225600123}`, `{"ts":1767225609456}`},
		{"ok in 0.31s", "ok in 1m2.5s"},
		{"took 950 ms", "took 2 seconds"},
		{`{"elapsed_ms": 12}`, `{"elapsed_ms": 340}`},
		{"3/9 [00:04<00:11, 5.10it/s]", "3/9 [00:05<00:12, 4.9it/s]"},
		{"<Job at 0x7f3a2c001230>", "<Job at 0x7f99ffe01000>"},
		{`"request_id": "a1-b2"`, `"request_id": "zz9"`},
		{"X-Tt-Logid: 2026AB", "X-Tt-Logid: 2027CD"},
		{"req_011CSHoEeqs5", "req_022XYZoEaaa9"},
		{"Random seed set to 7, PID 41", "Random seed set to 390, PID 5120"},
		{"[truncated 100 bytes]", "[truncated 104 bytes]"},
		{"Speed" + curl, "Speed" + curl + curl},
		{"connection refused by the server at 10.0.0.1:5123", "connection refused by the server at 10.0.0.22:61000"},
		{"the build of the image failed at layer f00dfeed1234", "the build of the image failed at layer 0123456789ab"},
		{"no such file or directory: /tmp/tmpab_d3fgh/x", "no such file or directory: /tmp/tmpzzzz1111/x"},
		{longError + " 550e8400-e29b-41d4-a716-446655440000", longError + " f47ac10b-58cc-4372-a567-0e02b2c3d479"},
		{"查询失败，耗时35毫秒", "查询失败，耗时1.2秒"},
		{"已等待59秒", "已等待1分3秒"},
		{"于2026年3月1日 23:59:58完成", "于2026年3月2日 00:00:01完成"},
		{"14时05分09秒无响应", "14时06分10秒无响应"},
		{"出错，请求ID：ab12，速度3.1MB/秒", "出错，请求ID：9fz，速度12KB/秒"},
	} {
		if a, b := mask(pair[0]).withoutNames, mask(pair[1]).withoutNames; a != b {
			t.Errorf("%q and %q differ: %q, %q", pair[0], pair[1], a, b)
		}
	}
}

func TestProgressIsKept(t *testing.T) {
	for _, pair := range [][2]string{
		{"3 failed in 1s", "2 failed in 1s"},
		{"41%", "42%"},
		{"120 MB", "121 MB"},
		{"5 skipped", "6 skipped"},
		{"3/9 [00:04<00:11]", "4/9 [00:05<00:10]"},
		{"main.go:12:34: undefined", "main.go:15:34: undefined"},
		{"due 2026-03-01", "due 2026-03-02"},
		{"the next order to be shipped is 202603010000123", "the next order to be shipped is 202603010000124"},
		{"the loss on the validation set is 0.123456789012e5", "the loss on the validation set is 0.123456789013e5"},
		{"next: 550e8400-e29b-41d4-a716-446655440000", "next: f47ac10b-58cc-4372-a567-0e02b2c3d479"},
		{"已处理3条，得分80分", "已处理3条，得分81分"},
	} {
		if a, b := mask(pair[0]).withoutNames, mask(pair[1]).withoutNames; a == b {
			t.Errorf("%q and %q are both %q", pair[0], pair[1], a)
		}
	}
}

func BenchmarkRecord(b *testing.B) {
	const line = "2026-03-01 12:00:07 INFO worker 17 finished the request for /api/orders/8812 in 35ms, status 200\n"
	u := ok("shell", "cat log", strings.Repeat(line, 500))
	b.SetBytes(int64(len(u.Text)))
	for b.Loop() {
		play(New(Defaults(), false), u)
	}
}
