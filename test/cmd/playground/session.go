package main

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

const (
	refreshEvery = 50 * time.Millisecond
	// maxSilence is how long an idle daemon may say nothing before the input counts as unanswered.
	// It is longer than the five seconds in which the daemon notices a consent.
	maxSilence = 8 * time.Second
	// silenceAfterToast takes its place after a press that has shown a toast, which may be the whole answer.
	silenceAfterToast = time.Second
)

// session carries lines to the chats and the chats to the screen.
type session struct {
	daemon daemon
	tenant tenant
	screen *screen

	speaker string // the person whom the reader plays
	inGroup bool   // they write in the group, not in their direct chat
	waiting *wait  // nil once the last input is answered
}

// A wait is the time between an input and its answer.
type wait struct {
	before   map[string]string // the bot's finished messages at the time of the input, by id
	lastBusy time.Time         // when the input was sent, or the daemon was last seen at work
	toasted  bool              // the input was a press, and has shown a toast
}

func (s *session) run(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.screen.endLine()
	lines := readLines(ctx, in)
	refresh := time.NewTicker(refreshEvery)
	defer refresh.Stop()
	for lines != nil || s.waiting != nil {
		next := lines
		if s.waiting == nil {
			s.screen.prompt(s.promptText())
		} else if !s.screen.interactive {
			next = nil // only a person may interrupt a turn
		}
		var err error
		select {
		case <-ctx.Done():
			return nil
		case <-refresh.C:
			err = s.refresh()
		case line, more := <-next:
			err = line.err
			if more {
				s.handle(ctx, line.text)
			} else {
				lines = nil
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) promptText() string {
	if s.inGroup {
		return s.speaker + " in group> "
	}
	return s.speaker + "> "
}

// send posts a line as the speaker. In the group it mentions the bot.
func (s *session) send(line string) error {
	draft, err := draftOf(line)
	if err != nil {
		return err
	}
	draft.From = s.speaker
	chat := s.tenant.direct[s.speaker]
	if s.inGroup {
		chat = s.tenant.group
		draft.Mention = s.daemon.App
	}
	s.waiting = s.newWait()
	chat.Post(draft)
	return nil
}

func (s *session) newWait() *wait {
	w := &wait{before: map[string]string{}, lastBusy: time.Now()}
	for _, m := range s.tenant.botMessages() {
		if !m.Streaming {
			w.before[m.ID] = render(m.Message)
		}
	}
	return w
}

// refresh shows what is new in the chats, and notes whether the last input has its whole answer.
func (s *session) refresh() error {
	if !s.daemon.Running() {
		return errors.New("the daemon has exited")
	}
	if s.waiting == nil {
		s.screen.show(s.tenant.botMessages())
		return nil
	}
	// Read in this order, the chats hold all that an idle daemon had to say.
	busy, err := s.daemon.busy()
	if err != nil {
		return err
	}
	messages := s.tenant.botMessages()
	s.screen.show(messages)
	switch {
	case busy:
		s.waiting.lastBusy = time.Now()
	case slices.ContainsFunc(messages, s.waiting.isAnswer):
		s.waiting = nil
	case s.waiting.toasted && time.Since(s.waiting.lastBusy) > silenceAfterToast:
		s.waiting = nil
	case time.Since(s.waiting.lastBusy) > maxSilence:
		s.screen.note("The bot did not answer. The console's page Not answered says why.")
		s.waiting = nil
	}
	return nil
}

// isAnswer reports whether the bot has finished or changed a message since the input.
func (w *wait) isAnswer(m botMessage) bool {
	return !m.Streaming && w.before[m.ID] != render(m.Message)
}
