package inbox

import (
	"slices"
	"testing"
	"time"

	"gatewayd/internal/gateway/bots"
)

func TestABucketGoesByWhenMessagesWereWritten(t *testing.T) {
	const ok, told, refused = withinLimit, firstOverLimit, overLimit
	limit := bots.RateLimit{Burst: 2, Every: 10 * time.Second}
	for name, test := range map[string]struct {
		seconds []int64
		want    []verdict
	}{
		"a flood is told once":             {[]int64{0, 0, 0, 0}, []verdict{ok, ok, told, refused}},
		"the steady rate passes":           {[]int64{0, 0, 10, 20, 30}, []verdict{ok, ok, ok, ok, ok}},
		"a flood that goes on is not told": {[]int64{0, 0, 0, 10, 10}, []verdict{ok, ok, told, ok, refused}},
		"one after a full pause is":        {[]int64{0, 0, 0, 20, 20, 20}, []verdict{ok, ok, told, ok, ok, told}},
		"a long pause saves up one burst":  {[]int64{0, 1000, 1000, 1000}, []verdict{ok, ok, ok, told}},
		"an older message makes no room":   {[]int64{100, 0, 100}, []verdict{ok, ok, told}},
	} {
		var b bucket
		var got []verdict
		for _, second := range test.seconds {
			got = append(got, b.add(limit, time.Unix(second, 0)))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
