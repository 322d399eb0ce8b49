package main

import (
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

const events = `
{"Action":"build-output","Output":"c.go:1: undefined: x\n"}
{"Action":"output","Package":"a","Test":"TestGood","Output":"    chatter\n"}
{"Action":"output","Package":"b","Test":"TestBad","Output":"=== RUN   TestBad\n"}
{"Action":"output","Package":"b","Test":"TestBad","Output":"    b_test.go:3: wrong\n"}
{"Action":"pass","Package":"a","Test":"TestGood"}
{"Action":"output","Package":"a","Test":"TestNeedy","Output":"    a_test.go:9: needs a program\n"}
{"Action":"output","Package":"a","Test":"TestNeedy","Output":"--- SKIP: TestNeedy (0.00s)\n"}
{"Action":"skip","Package":"a","Test":"TestNeedy"}
{"Action":"output","Package":"a","Output":"PASS\n"}
{"Action":"output","Package":"a","Output":"ok a\n"}
{"Action":"pass","Package":"a"}
{"Action":"fail","Package":"b","Test":"TestBad"}
{"Action":"output","Package":"b","Test":"TestHung","Output":"panic: test timed out\n"}
{"Action":"output","Package":"b","Output":"FAIL b\n"}
{"Action":"fail","Package":"b"}
{"Action":"fail","Package":"c"}
{"Action":"output","Package":"d","Output":"? d [no test files]\n"}
{"Action":"skip","Package":"d"}
`

func TestSummaryShowsFailuresAndSkipsOnly(t *testing.T) {
	const want = `c.go:1: undefined: x
ok a
    b_test.go:3: wrong
panic: test timed out
FAIL b

Skipped:
  a TestNeedy
    a_test.go:9: needs a program

Failed:
  b TestBad
  c

1 passed, 2 failed, 1 skipped
`
	for _, forbidSkips := range []bool{false, true} {
		var out strings.Builder
		if err := summarize(&out, strings.NewReader(events), forbidSkips); (err != nil) != forbidSkips {
			t.Errorf("forbidSkips=%v: got the error %v", forbidSkips, err)
		}
		if diff := cmp.Diff(want, out.String()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestProgressIsPrintedWhileNoPackageEnds(t *testing.T) {
	const (
		early = `
{"Action":"start","Package":"a"}
{"Action":"start","Package":"b"}
{"Action":"pass","Package":"a","Test":"TestQuick","Elapsed":0.2}
`
		late = `
{"Action":"pass","Package":"a","Test":"TestSlow/case","Elapsed":19}
{"Action":"pass","Package":"a","Test":"TestSlow","Elapsed":19}
{"Action":"pass","Package":"a","Elapsed":20}
{"Action":"pass","Package":"b","Elapsed":40.4}
`
		want = `... 15s: 0 passed, 0 failed; compiling
... 30s: 1 passed, 0 failed; running a (1 done), b (0 done)

Slowest packages:
    40s b
    20s a

Slowest tests:
    19s a TestSlow

3 passed, 0 failed, 0 skipped
`
	)
	synctest.Test(t, func(t *testing.T) {
		events, goTest := io.Pipe()
		go func() {
			defer goTest.Close()
			for _, lines := range []string{early, late} {
				time.Sleep(20 * time.Second)
				if _, err := io.WriteString(goTest, lines); err != nil {
					t.Error(err)
				}
			}
		}()
		var out strings.Builder
		if err := summarize(&out, events, false); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, out.String()); diff != "" {
			t.Error(diff)
		}
	})
}
