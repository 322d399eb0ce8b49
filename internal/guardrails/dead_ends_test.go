package guardrails

import (
	"fmt"
	"strings"
	"testing"
)

// name returns a different word for each n.
func name(n int) string { return fmt.Sprintf("%c%cword", 'a'+n%26, 'a'+n/26) }

// chineseName returns a different pair of characters for each n.
func chineseName(n int) string { return string([]rune{'张' + rune(n), '伟' + rune(n)}) }

func each(one func(n int) use) script { return func(n int) []use { return []use{one(n)} } }

func updateTask(id int) use {
	return use{Call{Tool: "update", Arguments: fmt.Sprintf(`{"task_id":"T-%d"}`, id)}, Result{Text: "Updated."}}
}

func deadEnds() map[string]loop {
	return map[string]loop{
		"guessed URLs": {each(func(n int) use { return ok("browse", name(n), "404 Not Found") }), ending{5, 10, DeadEnd}},
		"a search that stays empty": {each(func(n int) use {
			return ok("search", n, `{"items": [], "total": 0}`)
		}), ending{5, 10, DeadEnd}},
		"a Chinese search that quotes its query": {each(func(n int) use {
			return ok("search", chineseName(n), "未找到与"+chineseName(n)+"相关的文档").readOnly()
		}), ending{7, 13, DeadEnd}},
		"invented tools": {each(func(n int) use {
			return ok(name(n), "x", "There is no tool "+name(n)).failed()
		}), ending{4, 11, ToolFailure}},
		"counted ids": {each(func(n int) use { return updateTask(100 + n) }), ending{5, 10, DeadEnd}},
		"a noisy reading": {each(func(n int) use {
			return ok("speed", "now", fmt.Sprintf("%d.%d", 40+n%2*9, n)).readOnly()
		}), ending{6, 11, DeadEnd}},
		"guesses in batches": {func(n int) (batch []use) {
			for i := range 5 {
				batch = append(batch, ok("search", name(5*n+i), "[]"))
			}
			return batch
		}, ending{3, 4, DeadEnd}},
		"reworded commands that end in one error": {each(func(n int) use {
			return ok("shell", name(n), strings.Repeat(name(n)+"\n", 100)+crash)
		}), ending{7, 13, DeadEnd}},
		"a repeat broken up by a trivial call": {each(func(n int) use {
			if n%5 == 4 {
				return ok(name(n), "", fmt.Sprint(n)).readOnly()
			}
			return ok("inbox", "", "Access denied").readOnly()
		}), ending{3, 14, LittleNew}},
	}
}

func TestExploringAndListsAreSpared(t *testing.T) {
	var given strings.Builder
	for n := range 40 {
		fmt.Fprintf(&given, "%s、%s、T-%d、", name(n), chineseName(n), 100+n)
	}
	for title, work := range map[string]struct {
		context string
		script  script
	}{
		"a different error each time": {"", each(func(n int) use {
			return ok("sql", n, "Error: no such column; did you mean "+name(n)).failed()
		})},
		"listed names that are absent": {given.String(), each(func(n int) use { return ok("find", name(n), "User not found").failed() })},
		"the same in Chinese":          {given.String(), each(func(n int) use { return ok("find", chineseName(n), "查无此人") })},
		"listed ids, with one long acknowledgement": {given.String(), each(func(n int) use {
			u := updateTask(100 + n)
			u.Text = longText
			return u
		})},
		"a range of ids": {"Close T-100 to T-139", each(func(n int) use { return updateTask(100 + n) })},
		"ids from a result": {"", each(func(n int) use {
			if n == 0 {
				return ok("list", "", given.String()).readOnly()
			}
			return updateTask(99 + n)
		})},
		"a search with a hit now and then": {"", each(func(n int) use {
			if n%5 == 4 {
				return ok("search", n, name(n)).readOnly()
			}
			return ok("search", n, "No events found.").readOnly()
		})},
		"a rising fraction": {"", each(func(n int) use {
			return ok("status", "job", fmt.Sprintf("%d.5%% done, load %d.1", n, n%2)).readOnly()
		})},
	} {
		t.Run(title, func(t *testing.T) {
			g := New(Defaults(), false)
			g.AddContext(work.context)
			if got := follow(g, 40, work.script); got.halted != 0 {
				t.Errorf("halted: %+v", got)
			}
		})
	}
}

func TestEachSettingOfTheScoreHolds(t *testing.T) {
	for _, stop := range []int{3, 40} {
		cfg := Defaults()
		cfg.ToolFailureStop, cfg.DeadEndStop, cfg.LittleNewStop, cfg.NoEffectStop = stop, stop, stop, stop
		for title, want := range map[string]int{
			"one failing tool": stop, "guessed URLs": stop, "a search in other words": stop + 1, "attempts without end or effect": stop + 1,
		} {
			if got := follow(New(cfg, false), 100, loops()[title].script); got.halted != want {
				t.Errorf("%s, with a stop of %d: got %+v", title, stop, got)
			}
		}
	}
}

func TestReplyOf(t *testing.T) {
	for want, texts := range map[reply][]string{
		absence: {"[]", "array([], dtype=object)", "No emails found.", "cat: x: No such file", `{"error":"not found"}`, "没有找到相关记录", "該用戶不存在"},
		refusal: {"ValueError: bad date", "Permission denied", `{"ok":false}`, "参数无效", "发送失败"},
		content: {
			"", "{}", "null", "ok", `{"error":null}`, `{"id":5,"status":"failed"}`, `{"warnings":[]}`, "12 passed, 1 failed",
			"No errors found", "Created: Cannot log in", "发送成功，失败0条", "Not found\n" + strings.Repeat(longText, 9),
		},
	} {
		for _, text := range texts {
			if got := replyOf(Call{Arguments: `{"title":"Cannot log in"}`}, false, text); got != want {
				t.Errorf("%.40q: got %d, want %d", text, got, want)
			}
		}
	}
}
