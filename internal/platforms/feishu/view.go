package feishu

import (
	"fmt"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/markdown"
)

// cardView is what a live card shows of a frame.
type cardView struct {
	source string // the frame's whole text
	text   string // the last page of source
	status string
}

// statusLine says what a turn is doing, and for how long it has run.
func statusLine(f chat.Frame, l chat.Language) string {
	status := l.Pick("Working", "处理中")
	if f.Tool != "" {
		status = l.Pick("Running ", "正在运行 ") + markdown.Escape(fmt.Sprintf("%.80s", f.Tool))
	}
	if elapsed := roundElapsed(f.Elapsed); elapsed > 0 {
		status += " · " + elapsed.String()
	}
	return status
}

func newPager() markdown.Pager {
	return markdown.Pager{Limits: markdown.Limits{MaxSize: maxPartBytes, Size: encodedBytes}}
}

// lastPage returns as much of the end of text as fits in a card. A turn therefore needs only one live
// card, however long its text grows. The finished answer has all of the text.
func lastPage(pager *markdown.Pager, text string) string {
	page, more := pager.LastPage(text)
	pieces := partFormat{}.pieces(safeMarkdown(page), maxPartBytes) // a page may still have too many tables
	switch {
	case len(pieces) == 0:
		return ellipsis
	case len(pieces) == 1 && !more:
		return pieces[0]
	default:
		return ellipsis + "\n\n" + pieces[len(pieces)-1]
	}
}

// roundElapsed rounds a turn's age down, in steps that grow with the age, because each change of the shown time costs a call.
func roundElapsed(elapsed time.Duration) time.Duration {
	switch {
	case elapsed < 30*time.Second:
		return elapsed.Truncate(5 * time.Second)
	case elapsed < 2*time.Minute:
		return elapsed.Truncate(15 * time.Second)
	default:
		return elapsed.Truncate(time.Minute)
	}
}

// frameInterval returns the least time between two frames. Feishu's clients animate each frame as typing, so few are needed.
func frameInterval(elapsed time.Duration) time.Duration {
	return min(max(elapsed/20, 700*time.Millisecond), 3*time.Second)
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }
