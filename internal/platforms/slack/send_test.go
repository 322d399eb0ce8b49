package slack

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	fake "gatewayd/test/slack"
)

func TestFailuresAreClassified(t *testing.T) {
	s := connected(t)
	part := s.Split(chat.Reply{To: addressOf(s.direct), Text: "hi"})[0]
	for _, c := range []struct {
		fault fake.Fault
		want  chat.SendReason
	}{
		{fake.Fault{Kind: fake.ServerError}, chat.Ambiguous},
		{fake.Fault{Kind: fake.RateLimited}, chat.RateLimited},
		{fake.Fault{Kind: fake.Refused, Error: "fatal_error"}, chat.Ambiguous},
		{fake.Fault{Kind: fake.Refused}, chat.Ambiguous},
		{fake.Fault{Kind: fake.Refused, Error: "invalid_auth"}, chat.Unavailable},
		{fake.Fault{Kind: fake.Refused, Error: "is_archived"}, chat.Rejected},
		{fake.Fault{Kind: fake.Refused, Error: "message_limit_exceeded"}, chat.QuotaSpent},
	} {
		injection := s.server.Inject(c.fault)
		failure := s.sendError(part)
		assertEqual(t, []any{failure.Reason, injection.Hits(), len(failure.Replacements)}, []any{c.want, 1, 0})
		assertEqual(t, failure.RetryAfter > 0, c.want == chat.RateLimited || c.want == chat.Ambiguous)
		injection.Lift()
	}
	s.awaitProblem("bot_token")
	s.deliver(part)
	assertEqual(t, s.Problems(), nil)
}

func TestAnUncertainPartAppearsOnce(t *testing.T) {
	for what, r := range map[string]chat.Reply{
		"text": {Text: "the answer"},
		"card": {Card: &chat.Card{Title: "Run?"}},
		"file": {File: &chat.Upload{Name: "a.txt", Content: strings.NewReader("x")}},
	} {
		for _, where := range []string{"channel", "thread", "lost thread", "person"} {
			for _, kind := range []fake.FaultKind{fake.ResponseLost, fake.ServerError} {
				t.Run(fmt.Sprint(what, " ", where, " ", kind), func(t *testing.T) { testUncertain(t, r, where, kind) })
			}
		}
	}
}

func testUncertain(t *testing.T, r chat.Reply, where string, kind fake.FaultKind) {
	s := connected(t)
	c := s.channel
	question := s.channel.Say("?")
	route := "chat.postMessage"
	r.To = chat.Address{Chat: chat.ChatID(c.ID), ReplyTo: messageID(c.ID, question.ID)}
	switch where {
	case "lost thread":
		question.Recall()
		fallthrough
	case "thread":
		r.To.Thread = chat.ThreadID(question.ID)
	case "person":
		c = s.direct
		r.To = chat.Address{User: chat.UserID(fake.UserID("ada"))}
	}
	if r.File != nil {
		route = "files.completeUploadExternal"
	}
	s.reply(r) // the same text under another key must not be mistaken for the part
	r.Key = "second"
	part := s.Split(r)[0]
	s.server.Inject(fake.Fault{Kind: kind, Route: route, Times: 1})
	assertEqual(t, s.sendError(part).Reason, chat.Ambiguous)
	if kind == fake.ResponseLost {
		c.Wait(testTimeout, func([]fake.Message) bool { return len(botTexts(c)) == 2 })
	}

	part.Uncertain = true
	s.server.Inject(fake.Fault{Kind: fake.ServerError, Route: "conversations.", Times: 1})
	assertEqual(t, s.sendError(part).Reason, chat.Unavailable)
	id := s.deliver(part)
	assertEqual(t, len(botTexts(c)), 2)
	assertEqual(t, id, messageID(c.ID, c.Messages()[len(c.Messages())-1].ID))
}

func TestAnUncertainPartIsFoundBehindLaterMessages(t *testing.T) {
	s := connected(t)
	part := s.Split(chat.Reply{To: addressOf(s.channel), Text: "the answer"})[0]
	first := s.deliver(part)
	for range 150 {
		s.channel.Say("chatter")
	}
	part.Uncertain = true
	assertEqual(t, s.deliver(part), first)

	s.app.RemoveScopes("channels:history") // unable to search, the adapter repeats the part rather than lose it
	s.deliver(part)
	assertEqual(t, len(botTexts(s.channel)), 2)
}

func longText() (text string, words []string) {
	for i := range 4000 {
		words = append(words, "字&"+strconv.Itoa(i))
	}
	return strings.Join(words, " "), words
}

func TestALongReplyArrivesWhole(t *testing.T) {
	for _, fault := range []fake.Fault{
		{Kind: fake.Refused, Route: "none"},
		{Kind: fake.Refused, Carrying: "rich_text", Error: "invalid_blocks"},
		{Kind: fake.Refused, Carrying: "rich_text", Error: "msg_blocks_too_long"},
	} {
		t.Run(fault.Error, func(t *testing.T) {
			s := connected(t)
			s.server.Inject(fault)
			text, words := longText()
			s.reply(chat.Reply{To: addressOf(s.direct), Text: text})
			assertEqual(t, strings.Fields(strings.Join(botTexts(s.direct), " ")), words)
			assertEqual(t, s.server.Refusals(), nil)
		})
	}
}

func TestFallbacksEnd(t *testing.T) {
	s := connected(t)
	text, _ := longText()
	for _, code := range []string{"msg_too_long", "invalid_blocks", "cannot_reply_to_message", "message_not_found"} {
		injection := s.server.Inject(fake.Fault{Kind: fake.Refused, Error: code})
		parts := s.Split(chat.Reply{To: chat.Address{Chat: "C1", Thread: "1.0"}, Text: text[:3000], Card: &chat.Card{Title: "t"}})
		for steps := 0; len(parts) > 0; steps++ {
			if steps > 100 {
				t.Fatalf("%s: no end", code)
			}
			parts = append(parts[1:], s.sendError(parts[0]).Replacements...)
		}
		injection.Lift()
	}
}

func TestACardIsPressedAndOverwritten(t *testing.T) {
	s := connected(t)
	root := s.channel.Say("root")
	to := chat.Address{Chat: chat.ChatID(s.channel.ID), Thread: chat.ThreadID(root.ID)}
	id := s.reply(chat.Reply{Key: "ask", To: to, Card: &chat.Card{
		Title: strings.Repeat("T", 200), Tone: chat.Attention, Text: strings.Repeat("&", chat.MaxCardText),
		Buttons: []chat.Button{{Label: "Allow", Tone: chat.Good, Action: "allow:1"}, {Label: "Open", URL: "https://example.com"}},
	}})
	_, ts := splitMessageID(id)
	toast, err := s.channel.Click("bob", ts, "Allow")
	s.must(err)
	bob := chat.Person{ID: chat.UserID(fake.UserID("bob"))}
	assertEqual(t, receiveFrom(t, s.presses), chat.Press{Action: "allow:1", Person: bob, Chat: to.Chat, Message: id})
	assertEqual(t, s.channel.Ephemerals(), []fake.Ephemeral{{To: "bob", Text: toast, ThreadID: root.ID}})
	assertEqual(t, toast, "Noted <!here>")
	_, err = s.channel.Click("bob", ts, "Open")
	s.must(err)
	assertEqual(t, len(s.presses), 0)

	verdict := s.Split(chat.Reply{Key: "verdict", To: to, Replaces: "ask", Card: &chat.Card{Title: "Allowed"}})[0]
	verdict.Edits = id
	assertEqual(t, s.deliver(verdict), id)
	assertEqual(t, []any{botTexts(s.channel), len(s.channel.Messages()[1].Buttons)}, []any{[]string{"Allowed"}, 0})
	assertEqual(t, s.server.Refusals(), nil)

	s.channel.Delete(ts)
	s.deliver(verdict)
	assertEqual(t, botTexts(s.channel), []string{"Allowed"})
}

func TestPacingStaysUnderSlacksRates(t *testing.T) {
	s := connected(t, func(o *Options) { o.Pacing = true })
	s.server.SetRateLimits(true)
	for i := range 7 {
		s.reply(chat.Reply{To: addressOf(s.direct), Text: strconv.Itoa(i)})
	}
	assertEqual(t, s.server.Refusals(), nil)

	ctx, cancel := context.WithDeadline(t.Context(), time.Now())
	defer cancel()
	_, err := s.Send(ctx, s.Split(chat.Reply{To: addressOf(s.direct), Text: "no time"})[0])
	failure, _ := errors.AsType[*chat.SendError](err)
	assertEqual(t, failure.Reason, chat.RateLimited)
}
