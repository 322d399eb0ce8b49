package main

import (
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

// The two people whom the reader can play. The user is the bot's admin, and the colleague is not admitted at first.
const (
	user      = "you"
	colleague = "bob"
)

const (
	launchPlan = `## Dates

The beta opens on 3 March, and the launch is on 24 March.

## Risks

The payment provider has not yet approved our account.`
	launchPlanInChinese = `## 时间

3 月 3 日开始内测，3 月 24 日正式发布。

## 风险

支付服务商还没有通过我们的账户审核。`
)

// tenant is the invented company in the emulator.
type tenant struct {
	direct map[string]*feishu.Chat // with the bot, by person
	group  *feishu.Chat
}

// newTenant gives the emulator two people, a group, a daily meeting and a document in two languages.
func newTenant(r *rig.Rig) tenant {
	r.Feishu.AddColleague(colleague, "Bob")
	group := r.Feishu.NewNamedGroup("Team", user, r.App)
	group.Join(colleague)

	year, month, day := time.Now().Date()
	start := time.Date(year, month, day, 10, 0, 0, 0, time.Local)
	r.Feishu.AddMeeting(feishu.Meeting{
		Organizer: colleague, Attendees: []string{user}, Title: "Stand-up",
		Start: start, End: start.Add(15 * time.Minute), Recurrence: "FREQ=DAILY;COUNT=30",
	})
	r.Feishu.AddDocument(colleague, "Launch plan", launchPlan).Share(user, feishu.MayEdit)
	r.Feishu.AddDocument(colleague, "发布计划", launchPlanInChinese).Share(user, feishu.MayEdit)

	return tenant{group: group, direct: map[string]*feishu.Chat{user: r.App.Direct(user), colleague: r.App.Direct(colleague)}}
}

// botMessages returns what the bot has said in each chat, by the label under which the screen shows it.
func (t tenant) botMessages() []botMessage {
	var all []botMessage
	add := func(label string, chat *feishu.Chat) {
		for _, m := range chat.Messages() {
			if m.FromBot {
				all = append(all, botMessage{Message: m, label: label, chat: chat})
			}
		}
	}
	add("bot in group", t.group)
	add("bot to "+colleague, t.direct[colleague])
	add("bot", t.direct[user])
	return all
}

// A botMessage is a message of the bot, with the chat that it is in.
type botMessage struct {
	feishu.Message
	chat  *feishu.Chat
	label string // names the sender and the chat on the screen
}
