package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

const (
	maxLineBytes = 1 << 20
	refreshEvery = 50 * time.Millisecond
	maxSilence   = time.Minute // how long a daemon that runs no turn may leave a message unanswered
)

// session carries lines to the chat and the chat to the screen.
type session struct {
	daemon *rig.Rig
	chat   *feishu.Chat
	screen *screen

	unanswered string    // the id of the last message sent, until it is answered
	lastBusy   time.Time // when it was sent, or a turn was last seen running
}

func (s *session) run(ctx context.Context, in io.Reader) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer s.screen.endLine()
	lines := readLines(ctx, in)
	refresh := time.NewTicker(refreshEvery)
	defer refresh.Stop()
	for lines != nil || s.unanswered != "" {
		next := lines
		if s.unanswered == "" {
			s.screen.prompt()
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
				s.send(line.text)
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

func (s *session) send(text string) {
	s.screen.typed(text)
	if strings.TrimSpace(text) == "" {
		return
	}
	draft, err := draftOf(text)
	if err != nil {
		s.screen.notSent(err)
		return
	}
	s.unanswered = s.chat.Post(draft).ID
	s.lastBusy = time.Now()
}

// refresh shows what is new in the chat, and notes whether the last message has its whole answer.
func (s *session) refresh() error {
	if !s.daemon.Running() {
		return errors.New("the daemon has exited")
	}
	// Read in this order, the chat holds all that an idle daemon had to say.
	busy, err := s.busy()
	messages := s.chat.Messages()
	s.screen.show(messages)
	switch {
	case s.unanswered == "":
	case busy:
		s.lastBusy = time.Now()
	case err == nil && replied(messages, s.unanswered):
		s.unanswered = ""
	case time.Since(s.lastBusy) > maxSilence:
		return errors.Join(fmt.Errorf("no answer came in %v", maxSilence), err)
	}
	return nil
}

// busy reports whether the daemon is still at work on a message. A chat alone cannot tell: an answer may have several parts.
func (s *session) busy() (bool, error) {
	if s.unanswered == "" {
		return false, nil
	}
	samples, err := s.daemon.Metrics()
	work := []string{"gatewayd_inbox_oldest_age_seconds", "gatewayd_turns_active", "gatewayd_outbox_oldest_age_seconds"}
	return slices.ContainsFunc(samples, func(s rig.Sample) bool { return s.Value > 0 && slices.Contains(work, s.Name) }), err
}

// replied reports whether the bot has finished a message since the one with this id.
func replied(messages []feishu.Message, id string) bool {
	since := messages[slices.IndexFunc(messages, func(m feishu.Message) bool { return m.ID == id })+1:]
	return slices.ContainsFunc(since, func(m feishu.Message) bool { return m.FromBot && !m.Streaming })
}

type line struct {
	text string
	err  error
}

// readLines closes its channel at the end of in. Nothing waits for its goroutine, since a read from a terminal cannot be cancelled.
func readLines(ctx context.Context, in io.Reader) <-chan line {
	lines := make(chan line)
	deliver := func(l line) {
		select {
		case lines <- l:
		case <-ctx.Done():
		}
	}
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(in)
		scanner.Buffer(nil, maxLineBytes)
		for ctx.Err() == nil && scanner.Scan() {
			deliver(line{text: scanner.Text()})
		}
		if err := scanner.Err(); err != nil {
			deliver(line{err: fmt.Errorf("reading a line of at most %d bytes: %w", maxLineBytes, err)})
		}
	}()
	return lines
}
