package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"gatewayd/internal/workspace"
)

const (
	// MaxOutput is the size in bytes of the longest result that the model is shown.
	MaxOutput = 32 << 10

	// MemoryPerByte is the memory that one byte of a result takes while it is gathered, redacted and saved.
	MemoryPerByte = 4

	headBytes = 20 << 10
	tailBytes = 11 << 10 // this leaves 1 KiB for the notice between the head and the tail
)

// toValidText makes text acceptable to every provider and database. PostgreSQL refuses NUL.
func toValidText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// capOutput cuts the middle out of a result that is longer than [MaxOutput]. It saves the whole text in the workspace and says where.
func capOutput(ctx context.Context, result Result, scope Scope) Result {
	text := result.Text
	if len(text) <= MaxOutput {
		return result
	}
	location := "The whole could not be saved"
	name, err := saveOutput(ctx, scope, text)
	if full, ok := errors.AsType[*workspace.FullError](err); ok {
		location += ", because " + full.Error()
	} else if err == nil {
		location = "The whole is in the workspace file " + name
		result.Provenance.Files = append(result.Provenance.Files, name)
	}
	first := head(text, headBytes)
	last := tail(text, tailBytes)
	result.Text = fmt.Sprintf("%s\n\n[%d of %d bytes left out here, from line %d on. %s.]\n\n%s",
		first, len(text)-len(first)-len(last), len(text), strings.Count(first, "\n")+1, location, last)
	return result
}

func saveOutput(ctx context.Context, scope Scope, text string) (string, error) {
	dir, err := scope.OpenWorkspace(ctx)
	if err != nil {
		return "", err
	}
	defer dir.Close()
	return dir.SaveOutput([]byte(text))
}

// head returns the first n bytes of text, less any character that they would split. The text must be longer than n.
func head(text string, n int) string {
	for n > 0 && !utf8.RuneStart(text[n]) {
		n--
	}
	return text[:n]
}

// tail returns the last n bytes of text, less any character that they would split. The text must be longer than n.
func tail(text string, n int) string {
	for n > 0 && !utf8.RuneStart(text[len(text)-n]) {
		n--
	}
	return text[len(text)-n:]
}
