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

// next returns the view of f. It parses the frame's text only if that differs from v's.
func (v cardView) next(f chat.Frame, l chat.Language) cardView {
	if v.source != f.Text || v.text == "" {
		v.source = f.Text
		v.text = lastPage(f.Text)
	}
	v.status = l.Pick("Working", "处理中")
	if f.Tool != "" {
		v.status = l.Pick("Running ", "正在运行 ") + markdown.Escape(fmt.Sprintf("%.80s", f.Tool))
	}
	if elapsed := roundElapsed(f.Elapsed); elapsed > 0 {
		v.status += " · " + elapsed.String()
	}
	return v
}

// lastPage returns as much of the end of text as fits in a card. A turn therefore needs only one live
// card, however long its text grows. The finished answer has all of the text.
func lastPage(text string) string {
	pages := partFormat{}.pieces(safeMarkdown(text), maxPartBytes)
	switch len(pages) {
	case 0:
		return ellipsis
	case 1:
		return pages[0]
	default:
		return ellipsis + "\n\n" + pages[len(pages)-1]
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
