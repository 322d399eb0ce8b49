package platform

import (
	"bytes"
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"

	"gatewayd/test/wecom"
)

// wecomPatience bounds the wait for the bot's subscription, and for its answer to a click.
const wecomPatience = 30 * time.Second

var markdownLink = regexp.MustCompile(`\[([^]]+)]\((http[^)]+)\)$`)

// WeComPlatform is the WeCom emulator as a [Platform].
type WeComPlatform struct{ *wecom.Server }

// WeCom starts the WeCom emulator. Everyone counts as having written to the bot before, so that it can reach them.
func WeCom(t testing.TB) Platform {
	server := listen(t, wecom.Listen)
	server.Configure(func(s *wecom.Settings) { s.Strict = false })
	return WeComPlatform{server}
}

func (p WeComPlatform) Settings() map[string]string {
	return map[string]string{"platform": "wecom", "bot_id": p.BotID, "secret": p.Secret, "bot_name": wecom.BotName, "domain": p.URL}
}

func (WeComPlatform) Traits() Traits {
	return Traits{
		NoTopics: true, OnlyMentions: true, NoAck: true, FixedCards: true, FixedPreviews: true,
		OwnTranscripts: true, NoDirectory: true, NoMentions: true, NoGroupWelcome: true, Repeats: true,
	}
}

func (WeComPlatform) UserID(name string) string { return wecom.UserID(name) }
func (p WeComPlatform) Direct(user string) Chat { return wecomChat{p.Server, p.Server.Direct(user)} }
func (p WeComPlatform) Group() Group            { return p.AddToGroup("alice") }
func (p WeComPlatform) Drop()                   { p.DropSockets() }
func (p WeComPlatform) Open(user string)        { p.Server.Direct(user).Enter() }

func (p WeComPlatform) AddToGroup(user string) Group { return wecomChat{p.Server, p.NewGroup(user)} }

func (p WeComPlatform) Break(f Fault) Injection {
	return p.Inject(map[Fault]wecom.Fault{
		Failing:     {Kind: wecom.Refuse, Code: -1},
		RateLimited: {Kind: wecom.Refuse, Code: 846607},
		Unanswered:  {Kind: wecom.LoseSocket},
		Hanging:     {Kind: wecom.Ignore},
		Frozen:      {Kind: wecom.Freeze},
	}[f])
}

type wecomChat struct {
	server *wecom.Server
	chat   *wecom.Chat
}

func (wecomChat) NewTopic() string { return "" }
func (wecomChat) Join(...string)   {}

// Post first waits for the bot's subscription, since WeCom keeps no message for a bot that is away.
func (c wecomChat) Post(d Draft) Posted {
	draft := wecom.Draft{From: d.From, Text: d.Text, Mention: d.Mention, Voice: string(bytes.TrimPrefix(d.Voice, []byte("OggS")))}
	if d.File != nil {
		draft.File = &wecom.File{Name: d.File.Name, Data: d.File.Data}
	}
	subscribed := c.server.WaitSubscribed(wecomPatience)
	return Posted{Acknowledged: func() bool { return subscribed }, Redeliver: c.chat.Post(draft)}
}

// Click returns what the bot shows in answer: the card's new text, or else the next message.
func (c wecomChat) Click(user, message, label string) (toast string, err error) {
	c.server.WaitSubscribed(wecomPatience)
	before := c.chat.Messages()
	if err := c.chat.Click(user, message, label); err != nil {
		return "", err
	}
	answered := c.chat.Wait(wecomPatience, func(now []wecom.Message) bool {
		for i, m := range now {
			changed := i >= len(before) || m.Card != before[i].Card
			if changed && m.FromBot && !m.Unfinished {
				toast = seenOnWeCom(m).Text
				return true
			}
		}
		return false
	})
	if !answered {
		return "", errors.New("the bot showed nothing in answer to the click")
	}
	return toast, nil
}

func (c wecomChat) Messages() (all []Message) {
	for _, m := range c.chat.Messages() {
		all = append(all, seenOnWeCom(m))
	}
	return all
}

// seenOnWeCom counts a card's links as buttons, and so a link that ends a message.
func seenOnWeCom(m wecom.Message) Message {
	seen := Message{ID: m.ID, FromBot: m.FromBot, Text: m.Text, Unfinished: m.Unfinished}
	if m.File != nil {
		seen.File = &File{m.File.Name, m.File.Data}
	}
	if link := markdownLink.FindStringSubmatch(m.Text); link != nil {
		seen.addButton(link[1], link[2])
	}
	if m.Card != nil {
		seen.Text = strings.TrimSpace(m.Card.Title.Text + "\n" + m.Card.Text)
		for _, b := range m.Card.Buttons {
			seen.addButton(b.Text, "")
		}
		for _, link := range m.Card.Links {
			seen.addButton(link.Label, link.URL)
		}
	}
	seen.Notifies = strings.Contains(seen.Text, "<@")
	return seen
}
