package platform

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/dingtalk"
)

// dingTalkPatience bounds the wait for the answer to a click.
const dingTalkPatience = 30 * time.Second

type dingTalkPlatform struct{ *dingtalk.Server }

// DingTalk starts the DingTalk emulator, in the variant that delivers a message again until it is acknowledged.
func DingTalk(t testing.TB) Platform {
	server := listen(t, dingtalk.Listen)
	server.Configure(func(s *dingtalk.Settings) { s.RedeliverAfter = time.Second })
	return dingTalkPlatform{server}
}

func (p dingTalkPlatform) Settings() map[string]string {
	return map[string]string{"platform": "dingtalk", "client_id": p.ClientID, "client_secret": p.ClientSecret, "domain": p.URL}
}

func (dingTalkPlatform) Traits() Traits {
	return Traits{NoTopics: true, OnlyMentions: true, FixedCards: true, NoDirectory: true, NoMentions: true, NoWelcome: true, Repeats: true}
}

func (dingTalkPlatform) UserID(name string) string { return dingtalk.UserID(name) }
func (p dingTalkPlatform) Direct(user string) Chat { return dingTalkChat{p.Server.Direct(user), p} }
func (p dingTalkPlatform) Group() Group            { return p.AddToGroup("alice") }
func (p dingTalkPlatform) Drop()                   { p.DropSockets() }

// Emulator returns the emulator, for what only DingTalk has.
func (p dingTalkPlatform) Emulator() *dingtalk.Server { return p.Server }

// Open does nothing, because DingTalk tells a robot neither of that nor of a new group.
func (dingTalkPlatform) Open(string)                    {}
func (p dingTalkPlatform) AddToGroup(user string) Group { return dingTalkChat{p.NewGroup(user), p} }

func (p dingTalkPlatform) Break(f Fault) Injection {
	sends := []string{dingtalk.PathReply, dingtalk.PathSendDirect, dingtalk.PathSendGroup}
	return p.Inject(map[Fault]dingtalk.Fault{
		Failing:     {Kind: dingtalk.ServerError, Paths: sends},
		RateLimited: {Kind: dingtalk.RateLimited, Paths: sends},
		Unanswered:  {Kind: dingtalk.ResponseLost, Paths: sends},
		Hanging:     {Kind: dingtalk.Hang, Paths: sends},
		Frozen:      {Kind: dingtalk.Hang},
	}[f])
}

type dingTalkChat struct {
	chat     *dingtalk.Chat
	platform dingTalkPlatform
}

func (dingTalkChat) NewTopic() string { return "" }

func (c dingTalkChat) Join(users ...string) {
	for _, user := range users {
		c.platform.Server.Direct(user)
	}
}

func (c dingTalkChat) Post(d Draft) Posted {
	draft := dingtalk.Draft{From: d.From, Text: d.Text, Voice: d.Voice, Mention: d.Mention}
	if d.File != nil {
		draft.File = &dingtalk.File{Name: d.File.Name, Data: d.File.Data}
	}
	delivery := c.chat.Post(draft)
	return Posted{Acknowledged: delivery.Acked, Redeliver: delivery.Repeat}
}

// Click returns as the toast the message that answers the click by its reply handle.
func (c dingTalkChat) Click(user, message, label string) (string, error) {
	click, err := c.chat.Click(user, message, label)
	if err != nil {
		return "", err
	}
	var all []dingtalk.Message
	isToast := func(m dingtalk.Message) bool { return m.Answers == click.Message }
	answered := c.platform.WaitUntil(dingTalkPatience, func() bool {
		all = c.chat.Messages()
		return slices.ContainsFunc(all, isToast)
	})
	if !answered {
		return "", errors.New("the click was not answered")
	}
	return all[slices.IndexFunc(all, isToast)].Text, nil
}

func (c dingTalkChat) Messages() (all []Message) {
	for _, m := range c.chat.Messages() {
		seen := Message{ID: m.ID, FromBot: m.FromBot, Text: m.Text, Notifies: m.Notifies, Unfinished: m.Unfinished}
		if m.File != nil {
			seen.File = &File{m.File.Name, m.File.Data}
		}
		var isCard bool
		seen.Text, isCard = strings.CutPrefix(m.Text, "#### ")
		for _, link := range m.Links() {
			if strings.HasPrefix(link.URL, "dtmd:") {
				seen.addButton(link.Label, "")
			} else if isCard {
				seen.addButton(link.Label, link.URL)
			}
		}
		all = append(all, seen)
	}
	return all
}
