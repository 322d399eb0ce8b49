package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gatewayd/test/feishu"
)

const (
	attachCommand = "/attach"
	// maxAttachmentBytes is Feishu's limit on a file that a bot can download.
	maxAttachmentBytes = 100 << 20
)

// draftOf returns the message for a line of input. A line "/attach FILE [text]" sends the file with the text.
func draftOf(line string) (feishu.Draft, error) {
	command, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	if command != attachCommand {
		return feishu.Draft{Text: line}, nil
	}
	path, text := cutPath(strings.TrimSpace(argument))
	if path == "" {
		return feishu.Draft{}, errors.New("use it like this: " + attachCommand + " FILE [text]")
	}
	data, err := readAttachment(path)
	if err != nil {
		return feishu.Draft{}, err
	}
	return feishu.Draft{Text: text, Files: []feishu.File{{Name: filepath.Base(path), Data: data}}}, nil
}

// cutPath splits a path from the text after it. The path may be in quotes or have
// a backslash before each space, as a terminal writes a file that is dropped on it.
func cutPath(argument string) (path, text string) {
	for _, quote := range []string{`"`, `'`} {
		if quoted, found := strings.CutPrefix(argument, quote); found {
			path, text, _ = strings.Cut(quoted, quote)
			return path, strings.TrimSpace(text)
		}
	}
	for i := range len(argument) {
		if argument[i] == ' ' && argument[i-1] != '\\' {
			argument, text = argument[:i], argument[i:]
			break
		}
	}
	return strings.ReplaceAll(argument, `\ `, " "), strings.TrimSpace(text)
}

func readAttachment(path string) ([]byte, error) {
	if below, found := strings.CutPrefix(path, "~/"); found {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, err
		}
		path = filepath.Join(home, below)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a file", path)
	case info.Size() > maxAttachmentBytes:
		return nil, fmt.Errorf("%s is over the limit of %d MB", path, maxAttachmentBytes>>20)
	}
	return os.ReadFile(path)
}
