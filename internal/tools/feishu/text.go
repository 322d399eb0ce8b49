package feishu

import (
	"fmt"
	"strings"

	"gatewayd/internal/tools"
)

// maxListBytes leaves room in a result for the lines around a list.
const maxListBytes = tools.MaxOutput - 2<<10

// AdviceOnConfirmation ends the description of each tool that writes.
const AdviceOnConfirmation = "The gateway gets the person's consent and confirmation itself, so make the call without asking for them first."

// Text returns the result of an action that has worked.
func Text(format string, args ...any) tools.Result {
	return tools.Result{Text: fmt.Sprintf(format, args...)}
}

// OneLine puts someone's text on one line, so that it cannot pass for further entries of a list, and cuts it after 200 characters.
func OneLine(text string) string { return Shorten(strings.Join(strings.Fields(text), " "), 200) }

// Shorten cuts text after limit characters, and marks the cut with an ellipsis.
func Shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return text
}

// CountFitting returns how many of the lines, from the first on, one result can hold.
func CountFitting(lines []string) int {
	size := 0
	for i, line := range lines {
		size += len(line) + 1
		if size > maxListBytes {
			return i
		}
	}
	return len(lines)
}
