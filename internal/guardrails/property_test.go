package guardrails

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// check runs a property from a fixed seed, unless -rapid.seed names another.
func check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// anyUse draws from few calls and results, so that they often repeat.
func anyUse(t *rapid.T) use {
	u := ok(
		rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "tool"),
		rapid.IntRange(0, 9).Draw(t, "argument"),
		rapid.SampledFrom([]string{"", "ok", "完成", longError, crash}).Draw(t, "text"),
	)
	u.Traits = rapid.Make[Traits]().Draw(t, "traits")
	switch rapid.IntRange(0, 19).Draw(t, "ending") {
	case 15, 16, 17:
		return u.failed()
	case 18:
		return u.throttled()
	case 19:
		return u.denied()
	}
	return u
}

func anyRounds(t *rapid.T, most int) [][]use {
	return rapid.SliceOfN(rapid.SliceOfN(rapid.Custom(anyUse), 1, 4), 1, most).Draw(t, "rounds")
}

func TestAllNewSuccessesAreLeftAlone(t *testing.T) {
	check(t, func(t *rapid.T) {
		g, count := New(Defaults(), false), 0
		for _, batch := range anyRounds(t, 150) {
			for i := range batch {
				count++
				batch[i].Traits.Sends = false
				batch[i].Traits.Repeatable = true
				batch[i].Result = Result{Text: fmt.Sprint(batch[i].Text, " item ", count)}
			}
			for _, v := range play(g, batch...) {
				if v.Action != Allow {
					t.Fatalf("got %+v", v)
				}
			}
		}
	})
}

func TestEveryPeriodicRunIsHalted(t *testing.T) {
	check(t, func(t *rapid.T) {
		lap := anyRounds(t, 30)
		pause := time.Duration(rapid.IntRange(0, 120).Draw(t, "pause")) * time.Second
		laps := 8
		if slices.ContainsFunc(slices.Concat(lap...), func(u use) bool { return u.Traits.Poller || u.Throttled }) {
			laps += Defaults().PollLimit + Defaults().ThrottledStop
		}
		got := follow(New(Defaults(), false), laps*len(lap), func(n int) []use {
			batch := slices.Clone(lap[n%len(lap)])
			for i := range batch {
				batch[i].At = time.Unix(0, 0).Add(time.Duration(n) * pause)
				batch[i].Text += fmt.Sprintf("\ntook %dms", n)
			}
			return batch
		})
		if got.halted == 0 {
			t.Fatalf("not halted in %d laps", laps)
		}
	})
}

func TestRecordAloneRebuildsAGuard(t *testing.T) {
	check(t, func(t *rapid.T) {
		live, rebuilt := New(Defaults(), false), New(Defaults(), false)
		for _, batch := range anyRounds(t, 60) {
			var calls []Call
			var results []Result
			for _, u := range batch {
				calls, results = append(calls, u.Call), append(results, u.Result)
			}
			live.Check(calls)
			if want, got := live.Record(calls, results), rebuilt.Record(calls, results); !slices.Equal(got, want) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}

func TestMaskKeepsTextWithoutDigits(t *testing.T) {
	check(t, func(t *rapid.T) {
		text := string(slices.DeleteFunc(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"), isDigit))
		if got := mask(text).content; got != text {
			t.Fatalf("got %q", got)
		}
	})
}
