package knowledge

import (
	"testing"
	"time"
)

func TestAFeishuBaseIsSyncedSeldomButSoonAfterAProblem(t *testing.T) {
	folder := watcher{base: &Base{Config: Config{Paths: []string{"docs"}}}}
	equal(t, folder.pauseAfter(nil), time.Minute)

	wiki := watcher{base: &Base{Config: Config{Feishu: []string{"link"}}}, logged: []string{"Feishu is down"}}
	if pause := wiki.pauseAfter(nil); pause < time.Minute || pause > 2*time.Minute {
		t.Errorf("the first retry comes after %v", pause)
	}
	for range 5 {
		wiki.pauseAfter(nil)
	}
	equal(t, wiki.pauseAfter(nil), 30*time.Minute)
	wiki.logged = nil
	equal(t, wiki.pauseAfter(nil), 30*time.Minute)
	equal(t, wiki.failures, 0)
}
