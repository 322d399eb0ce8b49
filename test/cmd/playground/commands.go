package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gatewayd/test/feishu"
)

const commandHelp = `These commands are the playground's own, and /help lists the bot's. Ctrl-C or Ctrl-D leaves.
  /attach FILE [text]   send a file
  /press LABEL          press a button, or consent at its link
  /group, /direct       write in the group, mentioning the bot, or in the direct chat
  /as bob, /as you      write as a colleague, or as yourself
  /reload               apply your settings
  /gatewayd COMMAND     run a command of the daemon, such as doctor
  /crash                kill the daemon and start it again`

// handle carries out a line of input: one of the playground's commands, or else a message.
func (s *session) handle(ctx context.Context, line string) {
	s.screen.typed(s.promptText(), line)
	command, argument, _ := strings.Cut(strings.TrimSpace(line), " ")
	argument = strings.TrimSpace(argument)
	var err error
	switch command {
	case "":
	case "/press":
		err = s.press(argument)
	case "/group", "/direct":
		err = s.switchChat(command, argument)
	case "/as":
		err = s.switchSpeaker(argument)
	case "/reload":
		err = s.reload(ctx)
	case "/gatewayd":
		err = s.runCommand(strings.Fields(argument))
	case "/crash":
		err = s.crash()
	default:
		err = s.send(line)
	}
	if err != nil {
		s.screen.note("Not done: " + err.Error())
	}
}

// press presses the newest button with a label, in the chats that the speaker is in.
// For a button that opens a link, it plays the person who consents there.
func (s *session) press(label string) error {
	if label == "" {
		return errors.New("use it like this: /press LABEL")
	}
	card, button, found := s.newestButton(strings.Trim(label, "[]"))
	if !found {
		return fmt.Errorf("there is no button %q for %s", label, s.speaker)
	}
	w := s.newWait()
	if button.URL != "" {
		if err := s.daemon.Feishu.Authorise(button.URL, s.speaker); err != nil {
			return err
		}
	} else {
		toast, err := card.chat.Click(s.speaker, card.ID, button.Label)
		if err != nil {
			return err
		}
		if toast != "" {
			s.screen.note("(" + toast + ")")
			w.toasted = true
		}
	}
	s.waiting = w
	return nil
}

func (s *session) newestButton(label string) (card botMessage, button feishu.Button, found bool) {
	for _, m := range s.tenant.botMessages() {
		visible := m.chat == s.tenant.group || m.chat == s.tenant.direct[s.speaker]
		i := slices.IndexFunc(m.Buttons, func(b feishu.Button) bool { return strings.EqualFold(b.Label, label) })
		if visible && i >= 0 && !m.Created.Before(card.Created) {
			card, button, found = m, m.Buttons[i], true
		}
	}
	return card, button, found
}

// switchChat moves to the group or to the direct chat, and sends any text there.
func (s *session) switchChat(command, text string) error {
	s.inGroup = command == "/group"
	if text == "" {
		return nil
	}
	return s.send(text)
}

func (s *session) switchSpeaker(name string) error {
	name = strings.ToLower(name)
	if s.tenant.direct[name] == nil {
		return fmt.Errorf("use /as %s or /as %s", colleague, user)
	}
	s.speaker = name
	return nil
}

func (s *session) reload(ctx context.Context) error {
	if err := s.daemon.reload(ctx); err != nil {
		return err
	}
	s.screen.note("The settings are in force.")
	return nil
}

// runCommand runs gatewayd with the daemon's config, and prints what it says.
func (s *session) runCommand(args []string) error {
	if len(args) == 0 {
		return errors.New("use it like this: /gatewayd doctor")
	}
	result, err := s.daemon.Run(patience, append(args, "--config", s.daemon.ConfigFile)...)
	if err != nil {
		return err
	}
	s.screen.note(result.Stdout + result.Stderr)
	return nil
}

func (s *session) crash() error {
	s.daemon.Kill()
	if err := s.daemon.Start(); err != nil {
		return err
	}
	s.screen.note("The daemon was killed, and has started again.")
	return nil
}
