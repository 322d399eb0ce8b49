package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

const maxSecretSize = 64 << 10

var errSetupCancelled = errors.New("cancelled; nothing was written")

// A prompter asks questions on a terminal.
type prompter struct {
	in     *os.File
	editor *term.Terminal
	// answered is set once a question has been answered.
	answered bool
}

// newPrompter returns nil unless both streams are a terminal.
func newPrompter(in io.Reader, out io.Writer) *prompter {
	keyboard, ok := in.(*os.File)
	if !ok || !isTerminal(keyboard) || !isTerminal(out) {
		return nil
	}
	return &prompter{in: keyboard, editor: term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, out}, "")}
}

func (p *prompter) line(question string) (string, error) {
	p.editor.SetPrompt(question + ": ")
	return p.read(p.editor.ReadLine)
}

func (p *prompter) secret(question string) (string, error) {
	return p.read(func() (string, error) { return p.editor.ReadPassword(question + " (not shown): ") })
}

// confirm asks a yes-or-no question. Any answer but y or yes means no.
func (p *prompter) confirm(question string) (bool, error) {
	answer, err := p.line(question + " [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// read reads one answer with the terminal in raw mode. Ctrl-C is then a key and not a signal,
// so it cannot end the process with the echo still off.
func (p *prompter) read(edit func() (string, error)) (string, error) {
	fd := int(p.in.Fd())
	previousMode, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = p.editor.SetSize(width, height) // only a write error is possible, which edit reports too
	}
	answer, err := edit()
	p.answered = true
	if errors.Is(err, io.EOF) {
		err = errSetupCancelled
	}
	return strings.TrimSpace(answer), errors.Join(err, term.Restore(fd, previousMode))
}

// terminalWidth returns the number of columns, or 0 if out is not a terminal.
func terminalWidth(out io.Writer) int {
	if file, ok := out.(*os.File); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			return width
		}
	}
	return 0
}

// readSecret reads a secret from file or, if file is empty, from the environment variable. Errors name the file by flag.
func readSecret(flag, file, variable string) (string, error) {
	source := variable
	secret := os.Getenv(variable)
	if file != "" {
		f, err := os.Open(file)
		if err != nil {
			return "", usageError{fmt.Errorf("%s: %w", flag, err)}
		}
		defer f.Close()
		content, err := io.ReadAll(io.LimitReader(f, maxSecretSize+1))
		if err != nil {
			return "", usageError{fmt.Errorf("%s: %w", flag, err)}
		}
		source = flag
		secret = string(content)
		if strings.TrimSpace(secret) == "" {
			return "", usageError{fmt.Errorf("%s: %s is empty", flag, file)}
		}
	}
	if len(secret) > maxSecretSize || !utf8.ValidString(secret) {
		return "", usageError{fmt.Errorf("%s: want a secret in UTF-8, of at most %d KiB", source, maxSecretSize>>10)}
	}
	return strings.TrimSpace(secret), nil
}
