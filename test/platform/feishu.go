package platform

import (
	"slices"
	"testing"
	"time"

	"gatewayd/test/feishu"
)

type feishuPlatform struct {
	*feishu.Server
	app *feishu.App
}

// Feishu starts the Feishu emulator.
func Feishu(t testing.TB) Platform {
	server := listen(t, feishu.Listen)
	app := server.AddApp("cli_b000000000000001", "the-apps-own-secret")
	app.SetClock(feishu.Clock{
		PingInterval: time.Minute,
		AckTimeout:   5 * time.Second,
		Retries:      slices.Repeat([]time.Duration{250 * time.Millisecond}, 20),
	})
	return feishuPlatform{server, app}
}

func (p feishuPlatform) Settings() map[string]string {
	return map[string]string{"platform": "feishu", "app_id": p.app.ID, "app_secret": p.app.Secret, "domain": p.URL}
}

func (feishuPlatform) UserID(name string) string { return feishu.OpenID(name) }
func (p feishuPlatform) Direct(user string) Chat { return feishuChat{p.app.Direct(user), p.app} }
func (p feishuPlatform) Group() Group            { return feishuChat{p.NewGroup("alice", p.app), p.app} }
func (p feishuPlatform) Drop()                   { p.app.DropSockets() }

func (p feishuPlatform) Open(user string) {
	<-p.app.Publish("im.chat.access_event.bot_p2p_chat_entered_v1", operatorIn(p.app.Direct(user), user)).Settled()
}

func (p feishuPlatform) AddToGroup(user string) Group {
	group := p.NewGroup(user, p.app)
	p.app.Publish("im.chat.member.bot.added_v1", operatorIn(group, user)).Repeat()
	return feishuChat{group, p.app}
}

func operatorIn(chat *feishu.Chat, user string) map[string]any {
	return map[string]any{"chat_id": chat.ID, "operator_id": map[string]any{"open_id": feishu.OpenID(user)}}
}

func (p feishuPlatform) Break(f Fault) Injection {
	const send = "POST /open-apis/im/v1/messages"
	return p.Inject(map[Fault]feishu.Fault{
		Failing:     {Kind: feishu.ServerError, Route: send},
		RateLimited: {Kind: feishu.RateLimited, Route: send},
		Unanswered:  {Kind: feishu.ResponseLost, Route: send},
		Hanging:     {Kind: feishu.Hang, Route: send},
		Frozen:      {Kind: feishu.Hang},
	}[f])
}

type feishuChat struct {
	*feishu.Chat
	app *feishu.App
}

func (c feishuChat) NewTopic() string { return c.Say("a new topic").ID }

// Join has each person say something unheard, which makes them a member.
func (c feishuChat) Join(users ...string) {
	for _, user := range users {
		c.Chat.Post(feishu.Draft{From: user, Text: "hello", Missed: true})
	}
}

func (c feishuChat) Post(d Draft) Posted {
	draft := feishu.Draft{From: d.From, Text: d.Text, Voice: d.Voice, ReplyTo: d.Topic, InThread: d.Topic != ""}
	if d.Mention {
		draft.Mention = c.app
	}
	if d.File != nil {
		draft.File = &feishu.File{Name: d.File.Name, Data: d.File.Data}
	}
	posted := c.Chat.Post(draft)
	return Posted{Acknowledged: posted.Events[0].Acked, Redeliver: func() { posted.Duplicate() }}
}

func (c feishuChat) Messages() (all []Message) {
	for _, m := range c.Chat.Messages() {
		seen := Message{ID: m.ID, FromBot: m.FromBot, Text: m.Text, Topic: m.ThreadID, Notifies: m.MentionsAll, Unfinished: m.Streaming}
		seen.Mentioned = m.Mentioned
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
