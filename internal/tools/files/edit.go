package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"golang.org/x/text/encoding"

	"gatewayd/internal/tools"
	"gatewayd/internal/workspace"
)

type editArgs struct {
	Path       string `json:"path" jsonschema:"Path of the file, relative to the workspace."`
	OldText    string `json:"old_text" jsonschema:"The exact text to replace, with enough around it to occur only once."`
	NewText    string `json:"new_text" jsonschema:"The text to put in its place."`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"Replace every occurrence."`
}

func (a editArgs) path() string { return a.Path }

// Edit returns the tool edit_file.
func Edit() tools.Tool {
	// Conversations that share a workspace would overwrite each other's edits without this lock.
	var mu sync.Mutex
	return newTool(tools.Spec{
		Name:        "edit_file",
		Description: "Replace a piece of text in a file in the workspace. The file keeps its encoding and line endings.",
		Traits:      tools.Traits{Stores: true},
	}, "edit", func(_ context.Context, _ tools.Scope, dir workspace.Dir, name string, args editArgs) (tools.Result, error) {
		mu.Lock()
		defer mu.Unlock()
		return edit(dir, name, args)
	})
}

func edit(dir workspace.Dir, name string, args editArgs) (tools.Result, error) {
	text, charset, err := loadText(dir, name)
	if err != nil {
		return tools.Result{}, err
	}
	text, count, err := replace(text, args)
	if err != nil {
		return tools.Result{}, err
	}
	data, err := charset.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return tools.Result{}, fmt.Errorf("its encoding, %v, cannot hold new_text; rewrite it as UTF-8 with write_file", charset)
	}
	if err := dir.Replace(name, data); err != nil {
		return tools.Result{}, err
	}
	report := fmt.Sprintf("Replaced %d occurrence(s) in %s.", count, name)
	if assumed := tools.AssumedEncoding(charset); assumed != "" {
		report += fmt.Sprintf(" The file is not Unicode, and was assumed to be %s.", assumed)
	}
	return tools.Result{Text: report}, nil
}

// loadText returns a file's text and encoding. It fails unless encoding the text again gives the same bytes.
func loadText(dir workspace.Dir, name string) (string, encoding.Encoding, error) {
	file, _, err := dir.OpenRegular(name)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxWriteBytes+1))
	if err != nil {
		return "", nil, err
	}
	if len(data) > maxWriteBytes {
		return "", nil, errTooLarge
	}
	charset, err := tools.DetectEncoding(data)
	if err != nil {
		return "", nil, err
	}
	text, decodeErr := charset.NewDecoder().Bytes(data)
	again, encodeErr := charset.NewEncoder().Bytes(text)
	if decodeErr != nil || encodeErr != nil || !bytes.Equal(again, data) {
		return "", nil, errors.New("its encoding is unknown or damaged, and an edit would change other text too")
	}
	return string(text), charset, nil
}

// replace applies an edit to text, and returns the number of replacements. It follows a file whose lines all end in CRLF.
func replace(text string, args editArgs) (string, int, error) {
	from, to := args.OldText, args.NewText
	if n := strings.Count(text, "\r\n"); n > 0 && n == strings.Count(text, "\n") {
		crlf := strings.NewReplacer("\r\n", "\r\n", "\n", "\r\n")
		from, to = crlf.Replace(from), crlf.Replace(to)
	}
	count := strings.Count(text, from)
	switch {
	case from == "":
		return "", 0, errors.New("old_text is empty; use write_file to write a whole file")
	case count == 0:
		return "", 0, errors.New("old_text is not in it; read the file and copy the text exactly, white space included")
	case count > 1 && !args.ReplaceAll:
		return "", 0, fmt.Errorf("old_text occurs %d times; include more of the text around it, or set replace_all", count)
	case int64(len(text))+int64(count)*int64(len(to)-len(from)) > maxWriteBytes:
		return "", 0, errTooLarge
	}
	return strings.ReplaceAll(text, from, to), count, nil
}
