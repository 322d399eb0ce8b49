// Package platform gives the emulated chat platforms one interface, for tests that must pass on each of them.
package platform

import "testing"

// Platform is an emulator with one bot.
type Platform interface {
	// Settings are the keys under bots.<name> that connect a bot to it.
	Settings() map[string]string
	// UserID is the id of the person with this name.
	UserID(name string) string
	Direct(user string) Chat
	// Group creates a group that alice owns and that can have topics. It returns nil on a platform without groups.
	Group() Group

	// Open has a person open their direct chat with the bot.
	Open(user string)
	// AddToGroup has a person add the bot to a new group. The event is delivered twice.
	AddToGroup(user string) Group

	// Break injects a fault.
	Break(Fault) Injection
	// Drop closes the socket or the long poll on which the bot receives events.
	Drop()
	// Refusals describes the calls that got an error.
	Refusals() []string
}

// Emulated maps each platform's name in the config to a function that runs its emulator until the test ends.
var Emulated = map[string]func(testing.TB) Platform{
	"dingtalk": DingTalk, "feishu": Feishu, "slack": Slack, "telegram": Telegram, "wecom": WeCom,
}

// Chat is a direct chat or a group.
type Chat interface {
	Post(Draft) Posted
	// Messages lists what people see there now, oldest first.
	Messages() []Message
	// Click presses a button and returns the toast that the person is shown.
	Click(user, message, label string) (toast string, err error)
}

// Group is a chat of several people.
type Group interface {
	Chat
	// NewTopic opens a topic, for [Draft.Topic].
	NewTopic() string
	// Join adds people to the group.
	Join(users ...string)
}

// Draft is a message that a chat's owner is about to post. It has a text, a file or a voice note.
type Draft struct {
	From    string // a member of the group, in place of its owner
	Text    string
	File    *File
	Voice   []byte
	Mention bool // the message mentions the bot
	Topic   string
}

// Posted is a message's delivery to the bot.
type Posted struct {
	Acknowledged func() bool
	Redeliver    func()
}

// File is a file in a chat.
type File struct {
	Name string
	Data []byte
}

// Message is what a person sees of one message.
type Message struct {
	ID      string
	FromBot bool
	Text    string // some platforms keep the Markdown in it
	Topic   string // the same for all messages in one topic, and empty outside a topic
	File    *File
	Buttons []string // the buttons' labels
	Link    string   // the URL of the last link button
	// Notifies is set if this or an earlier version mentioned someone.
	Notifies bool
	// Mentioned lists the ids of the people whom it notified.
	Mentioned []string
	// Unfinished is set while the platform shows the message as still being written.
	Unfinished bool
}

// addButton records a button. url is empty unless the button opens a link.
func (m *Message) addButton(label, url string) {
	m.Buttons = append(m.Buttons, label)
	if url != "" {
		m.Link = url
	}
}

// FromBot lists the bot's messages in a chat.
func FromBot(c Chat) (messages []Message) {
	for _, m := range c.Messages() {
		if m.FromBot {
			messages = append(messages, m)
		}
	}
	return messages
}

// Fault is a way for a platform to go wrong.
type Fault int

// The faults. All but Frozen affect only the calls that post a text.
const (
	Failing     Fault = iota // the calls get a 5xx and have no effect
	RateLimited              // the calls are told how long to wait
	Unanswered               // the calls take effect, but their responses are lost
	Hanging                  // the calls get no response
	Frozen                   // every call hangs
)

// Injection is a test's handle on an injected fault.
type Injection interface {
	// Hits counts the calls broken so far.
	Hits() int
	Lift()
}

// listen starts an emulator that ends with the test.
func listen[S interface{ Close() }](t testing.TB, start func(addr string) (S, error)) S {
	t.Helper()
	server, err := start("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}
