package markdown

import "strings"

// CloseFence returns source with a closing fence if it ends within a code block, so that text added after it is not taken for code.
func CloseFence(source string) string {
	const shortestFence = 3
	var indent, fence string
	for line := range strings.Lines(source) {
		content := strings.TrimLeft(line, " ")
		if !strings.HasPrefix(content, "`") && !strings.HasPrefix(content, "~") {
			continue
		}
		info := strings.TrimLeft(content, content[:1])
		run := content[:len(content)-len(info)]
		switch {
		case fence == "" && len(run) >= shortestFence && !strings.Contains(info, "`"):
			indent = line[:len(line)-len(content)]
			fence = run
		case fence != "" && strings.HasPrefix(run, fence) && strings.TrimSpace(info) == "":
			fence = ""
		}
	}
	if fence == "" {
		return source
	}
	return source + "\n" + indent + fence
}
