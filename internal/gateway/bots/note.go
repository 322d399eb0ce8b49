package bots

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/people"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

const (
	// MaxMentions is how many of the people whom a request mentions are named in its note.
	MaxMentions = 50
	// maxNotedDepartments is how many of the asker's departments are named in the note.
	maxNotedDepartments = 5
	// lateAfter is the age from which a note says when its request was written, since "today" may have changed its meaning.
	lateAfter = 10 * time.Minute
	// noteTimeLayout has the weekday, because models often miscalculate it.
	noteTimeLayout = "Monday 2006-01-02 15:04"
)

// RequestNote returns the note that goes ahead of a request: the time, who asks, where, and whom they mention.
// Every name in it is quoted, so that no name can pass for the gateway's own words.
func (b *Bot) RequestNote(m chat.Message, asker store.Profile, now time.Time) transcript.RequestNote {
	zone := people.Zone(asker)
	note := transcript.RequestNote{
		Time:     DescribeTime(now, zone),
		From:     describeAsker(m.Sender, asker),
		Chat:     b.describeChat(m),
		Mentions: describeMentions(m.Mentions),
		BotName:  b.describeSelf(),
	}
	if now.Sub(m.Created) >= lateAfter {
		note.Written = m.Created.In(zone).Format(noteTimeLayout)
	}
	return note
}

// DescribeTime returns a time as a note gives it.
func DescribeTime(now time.Time, zone *time.Location) string {
	now = now.In(zone)
	text := now.Format(noteTimeLayout) + " UTC" + now.Format("-07:00")
	if name := assistant.ZoneLabel(assistant.ZoneName(zone)); !strings.Contains(name, "UTC") {
		text += " (" + name + ")"
	}
	return text
}

func (b *Bot) describeSelf() string {
	namer, ok := b.Adapter.(chat.SelfNamer)
	if !ok || namer.OwnName() == "" {
		return ""
	}
	return strconv.Quote(people.CleanName(namer.OwnName()))
}

func describeAsker(sender chat.Person, profile store.Profile) string {
	if sender.ID == chat.Operator {
		return "the gateway's operator"
	}
	if sender.ID.IsHook() {
		return "no person, but the hook " + strconv.Quote(sender.Name)
	}
	if sender.ID.IsOperator() {
		return "an operator of the gateway, " + describePerson(sender)
	}
	if sender.Name == "" || sender.Name == string(sender.ID) {
		sender.Name = profile.Name
	}
	text := describePerson(sender)
	var departments []string
	for _, name := range profile.Departments[:min(len(profile.Departments), maxNotedDepartments)] {
		departments = append(departments, strconv.Quote(name))
	}
	if len(departments) > 0 {
		text += ", department " + strings.Join(departments, " and ")
	}
	return text
}

func describePerson(person chat.Person) string {
	text := withID(person.Name, string(person.ID))
	if person.IsBot {
		return "the bot " + text
	}
	return text
}

// withID returns a quoted name and its id, or only the id if the name is not known.
func withID(name, id string) string {
	if name == "" || name == id {
		return "id " + id
	}
	return fmt.Sprintf("%q (id %s)", people.CleanName(name), id)
}

func (b *Bot) describeChat(m chat.Message) string {
	switch {
	case b.OperatorOwned:
		return "direct"
	case m.Direct:
		return "direct, id " + string(m.Chat)
	case m.Thread != "":
		return "a topic in the group " + withID(m.ChatName, string(m.Chat)) + ", where all members read your answer"
	}
	return "the group " + withID(m.ChatName, string(m.Chat)) + ", where all members read your answer"
}

func describeMentions(mentions []chat.Person) string {
	var described []string
	for _, person := range mentions[:min(len(mentions), MaxMentions)] {
		described = append(described, describePerson(person))
	}
	if rest := len(mentions) - MaxMentions; rest > 0 {
		described = append(described, fmt.Sprintf("and %d more", rest))
	}
	return strings.Join(described, ", ")
}
