package knowledge

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"gatewayd/internal/documents"
	"gatewayd/internal/tools/webfetch"
)

// maxHTML is lower than the limit on text, because a page takes many times its size while it is converted.
const maxHTML = 4 << 20

func readHTML(ctx context.Context, file *os.File) (string, error) {
	content, err := io.ReadAll(io.NewSectionReader(file, 0, maxHTML+1))
	if err != nil {
		return "", withoutPath(err)
	}
	if len(content) > maxHTML {
		return "", documents.Refusal(fmt.Sprintf("it has more than %d MB of HTML; split it", maxHTML>>20))
	}
	text, err := webfetch.SavedPage(ctx, content)
	if err != nil && ctx.Err() == nil {
		return "", documents.Refusal(err.Error())
	}
	return withTableHeaders(text), err
}

// withTableHeaders makes a header of the first row of each table in a converted page, so that [split] knows it for a table.
func withTableHeaders(text string) string {
	var out strings.Builder
	inTable := false
	for line := range strings.SplitSeq(text, "\n") {
		out.WriteString(line + "\n")
		isRow := strings.HasPrefix(line, "| ") && strings.HasSuffix(line, " |")
		if isRow && !inTable {
			out.WriteString(strings.Repeat("|---", strings.Count(line, "|")-1) + "|\n")
		}
		inTable = isRow
	}
	return out.String()
}
