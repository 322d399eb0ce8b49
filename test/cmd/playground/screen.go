package main

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"gatewayd/test/feishu"
)

// promptLine stands in [screen.open] for a prompt.
const promptLine = "prompt"

// screen prints a chat whose messages can change on a terminal that can only append.
type screen struct {
	out         io.Writer
	interactive bool
	shown       map[string]string // the text printed so far, by message id
	open        string            // what the unfinished last line holds: a message's id, promptLine or nothing
}

func newScreen(out io.Writer, interactive bool) *screen {
	return &screen{out: out, interactive: interactive, shown: map[string]string{}}
}

func (s *screen) prompt(text string) {
	if s.interactive && s.open != promptLine {
		s.begin(promptLine, text)
	}
}

// typed records a line of input, which a terminal has echoed already.
func (s *screen) typed(prompt, text string) {
	if s.interactive {
		s.open = ""
	} else if strings.TrimSpace(text) != "" {
		s.begin(promptLine, prompt+printable(text))
	}
}

// note prints words that are not the bot's, on lines of their own.
func (s *screen) note(text string) {
	s.endLine()
	fmt.Fprintln(s.out, printable(strings.TrimRight(text, "\n")))
}

// show prints what the bot has added or changed. A message that grows is continued in place
// for a person who is watching; any other change is printed anew, once it is finished.
func (s *screen) show(messages []botMessage) {
	const longestPlaceholder = 40
	for _, m := range messages {
		if m.Streaming && !s.interactive {
			continue
		}
		text, before := render(m.Message), s.shown[m.ID]
		added, grew := strings.CutPrefix(text, before)
		switch {
		case text == before:
		case before == "":
			s.begin(m.ID, m.label+"> "+text)
		case grew && s.open == m.ID:
			fmt.Fprint(s.out, added)
		case !m.Streaming || (s.open == m.ID && len(before) <= longestPlaceholder):
			s.begin(m.ID, m.label+" (edited)> "+text)
		default:
			continue
		}
		s.shown[m.ID] = text
	}
}

func (s *screen) begin(owner, text string) {
	s.endLine()
	fmt.Fprint(s.out, text)
	s.open = owner
}

func (s *screen) endLine() {
	if s.open != "" {
		fmt.Fprintln(s.out)
		s.open = ""
	}
}

func render(m feishu.Message) string {
	text := m.Text
	if m.File != nil {
		text += fmt.Sprintf(" (the file %s, %d bytes)", m.File.Name, len(m.File.Data))
	}
	if len(m.Buttons) > 0 && !m.Streaming {
		text = strings.TrimSpace(text) + "\n"
		for _, button := range m.Buttons {
			text += "[" + button.Label + "] "
		}
	}
	return strings.TrimSpace(printable(text))
}

// printable drops the characters with which a text could control the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
