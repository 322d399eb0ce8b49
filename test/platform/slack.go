package platform

import (
	"testing"
	"time"

	"gatewayd/test/slack"
)

type slackPlatform struct {
	*slack.Server
	app *slack.App
}

// Slack starts the Slack emulator.
func Slack(t testing.TB) Platform {
	server := listen(t, slack.Listen)
	app := server.AddApp("gatewayd")
	app.SetClock(slack.Clock{
		PingInterval: time.Second,
		AckTimeout:   5 * time.Second,
		Retries:      []time.Duration{0, time.Second, 5 * time.Second},
	})
	return slackPlatform{server, app}
}

func (p slackPlatform) Settings() map[string]string {
	return map[string]string{"platform": "slack", "bot_token": p.app.BotToken, "app_token": p.app.AppToken, "domain": p.URL}
}

func (slackPlatform) UserID(name string) string { return slack.UserID(name) }
func (p slackPlatform) Direct(user string) Chat { return slackChat{p.app.Direct(user), p.app} }
func (p slackPlatform) Group() Group            { return slackChat{p.NewGroup("alice", p.app), p.app} }
func (p slackPlatform) Drop()                   { p.app.DropSockets() }

// App returns the emulated app, for what only Slack has.
func (p slackPlatform) App() *slack.App { return p.app }

func (p slackPlatform) Open(user string) {
	event := map[string]any{"type": "app_home_opened", "user": slack.UserID(user), "channel": p.app.Direct(user).ID, "tab": "messages"}
	<-p.app.Publish(event).Settled()
}

func (p slackPlatform) AddToGroup(user string) Group {
	group := p.NewGroup(user, p.app)
	for range 2 {
		p.app.Publish(map[string]any{
			"type": "member_joined_channel", "user": p.app.BotUserID, "channel": group.ID, "inviter": slack.UserID(user),
			"event_ts": "1700000000.000100",
		})
	}
	return slackChat{group, p.app}
}

func (p slackPlatform) Break(f Fault) Injection {
	const send = "chat.postMessage"
	return p.Inject(map[Fault]slack.Fault{
		Failing:     {Kind: slack.ServerError, Route: send},
		RateLimited: {Kind: slack.RateLimited, Route: send},
		Unanswered:  {Kind: slack.ResponseLost, Route: send},
		Hanging:     {Kind: slack.Hang, Route: send},
		Frozen:      {Kind: slack.Hang},
	}[f])
}

type slackChat struct {
	*slack.Chat
	app *slack.App
}

func (c slackChat) NewTopic() string { return c.Say("a new topic").ID }

func (c slackChat) Post(d Draft) Posted {
	draft := slack.Draft{From: d.From, Text: d.Text, Voice: d.Voice, Thread: d.Topic}
	if d.Mention {
		draft.Mention = c.app
	}
	if d.File != nil {
		draft.File = &slack.File{Name: d.File.Name, Data: d.File.Data}
	}
	posted := c.Chat.Post(draft)
	return Posted{Acknowledged: posted.Events[0].Acked, Redeliver: func() { posted.Duplicate() }}
}

func (c slackChat) Messages() (all []Message) {
	for _, m := range c.Chat.Messages() {
		seen := Message{ID: m.ID, FromBot: m.FromBot, Text: m.Text, Topic: m.ThreadID, Notifies: len(m.Notified) > 0, Mentioned: m.Notified}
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
