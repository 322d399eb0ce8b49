package turns

import (
	"strings"

	"gatewayd/internal/gateway/i18n"
)

// A growingText joins the text of earlier rounds and the text that a model is writing.
// It copies only what has been added since the last call, so a stream costs in proportion to its length.
type growingText struct {
	earlier string
	current string
	joined  strings.Builder
}

// join returns the paragraphs earlier and current. Either may also start over.
func (g *growingText) join(earlier, current string) string {
	if earlier == "" {
		return current
	}
	added, grew := strings.CutPrefix(current, g.current)
	if grew && g.current != "" && earlier == g.earlier {
		g.joined.WriteString(added)
	} else {
		g.joined.Reset()
		g.joined.WriteString(i18n.Paragraphs(earlier, current))
	}
	g.earlier = earlier
	g.current = current
	return g.joined.String()
}
