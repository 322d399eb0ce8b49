package platform

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"gatewayd/test/telegram"
)

type telegramPlatform struct {
	*telegram.Server
	bot *telegram.Bot
}

// Telegram starts the Telegram emulator.
func Telegram(t testing.TB) Platform {
	server := listen(t, telegram.Listen)
	return telegramPlatform{server, server.NewBot("helper_bot")}
}

func (p telegramPlatform) Settings() map[string]string {
	return map[string]string{"platform": "telegram", "bot_token": p.bot.Token, "domain": p.URL}
}

func (telegramPlatform) UserID(name string) string {
	return strconv.FormatInt(telegram.UserID(name), 10)
}
func (p telegramPlatform) Direct(user string) Chat { return telegramChat{p.bot.Direct(user), p.bot} }
func (p telegramPlatform) Group() Group            { return telegramChat{p.NewForum("alice", p.bot), p.bot} }
func (p telegramPlatform) Drop()                   { p.bot.DropPoll() }

func (telegramPlatform) Traits() Traits { return Traits{Repeats: true} }

func (p telegramPlatform) Open(user string) { p.bot.Direct(user).Say("/start") }

func (p telegramPlatform) AddToGroup(user string) Group {
	group := p.NewGroup(user, p.bot)
	group.AnnounceBot(p.bot)
	group.AnnounceBot(p.bot)
	return telegramChat{group, p.bot}
}

func (p telegramPlatform) Break(f Fault) Injection {
	const send = "sendMessage"
	if f == Frozen { // a poll that began after the fault would hang, and Drop could not end it
		p.bot.WaitPolling(time.Minute)
	}
	return p.Inject(map[Fault]telegram.Fault{
		Failing:     {Kind: telegram.ServerError, Method: send},
		RateLimited: {Kind: telegram.RateLimited, Method: send},
		Unanswered:  {Kind: telegram.ResponseLost, Method: send},
		Hanging:     {Kind: telegram.Hang, Method: send},
		Frozen:      {Kind: telegram.Hang},
	}[f])
}

type telegramChat struct {
	chat *telegram.Chat
	bot  *telegram.Bot
}

// parseID converts a message or topic id back to Telegram's number. An empty id gives zero.
func parseID(id string) int {
	n, _ := strconv.Atoi(id)
	return n
}

func (c telegramChat) NewTopic() string { return strconv.Itoa(c.chat.NewTopic("a new topic")) }

func (c telegramChat) Join(users ...string) { c.chat.Join(users...) }

func (c telegramChat) Post(d Draft) Posted {
	draft := telegram.Draft{From: d.From, Text: d.Text, Voice: d.Voice, ThreadID: parseID(d.Topic)}
	if d.Mention {
		draft.Mention = c.bot
	}
	if d.File != nil {
		draft.File = &telegram.File{Name: d.File.Name, Data: d.File.Data}
	}
	return Posted{Acknowledged: func() bool { return c.bot.Pending() == 0 }, Redeliver: c.chat.Post(draft).Duplicate}
}

func (c telegramChat) Click(user, message, label string) (string, error) {
	return c.chat.Click(user, parseID(message), label)
}

func (c telegramChat) Messages() (all []Message) {
	for _, m := range c.chat.Messages() {
		seen := Message{ID: strconv.Itoa(m.ID), FromBot: m.FromBot, Text: m.Text, Notifies: len(m.Notified) > 0}
		for _, mention := range m.Notified {
			seen.Mentioned = append(seen.Mentioned, strings.TrimPrefix(mention, "tg://user?id="))
		}
		if m.ThreadID != 0 {
			seen.Topic = strconv.Itoa(m.ThreadID)
		}
		if m.File != nil {
			seen.File = &File{m.File.Name, m.File.Data}
		}
		for _, b := range m.Buttons {
			seen.addButton(b.Label, b.URL)
		}
		all = append(all, seen)
	}
	return all
}
