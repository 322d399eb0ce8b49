package adapters

import (
	"fmt"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/test/platform"
)

// BenchmarkSplit splits texts of one kind of block at two sizes. The larger should cost ten times the smaller.
func BenchmarkSplit(b *testing.B) {
	units := map[string]string{
		"prose":      "Some words, **more** of them, and [a link](https://example.com/a).\n\n",
		"one line":   "word *a* [b] <c> ",
		"lines":      "a line with `code`\n",
		"list":       "- an item\n  - below it\n",
		"tables":     "|a|b|\n|-|-|\n|1|2|\n\n",
		"references": "[a][b]\n\n[b]: https://example.com\n\n",
	}
	for name, newAdapter := range map[string]func(platform.Platform, map[string]string) chat.Adapter{
		"dingtalk": newDingTalk, "feishu": newFeishu, "slack": newSlack, "telegram": newTelegram, "wecom": newWeCom,
	} {
		p := platform.Emulated[name](b)
		adapter := newAdapter(p, p.Settings())
		for kind, unit := range units {
			for _, kilobytes := range []int{100, 1000} {
				reply := chat.Reply{Key: "key", Text: strings.Repeat(unit, kilobytes<<10/len(unit))}
				b.Run(fmt.Sprintf("%s/%s/%dKB", name, kind, kilobytes), func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						adapter.Split(reply)
					}
				})
			}
		}
	}
}
