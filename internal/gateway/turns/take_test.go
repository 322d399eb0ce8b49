package turns

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// itemsOf makes an item of each description, which is also its id. By default it is a text of Alice's that interrupts.
func itemsOf(descriptions []string) (items []store.InboxItem) {
	for _, description := range descriptions {
		item := store.InboxItem{Mode: store.Interrupt}
		m := chat.Message{ID: chat.MessageID(description), Sender: chat.Person{ID: "alice"}, Text: "hello", Created: time.Unix(100, 0)}
		for word := range strings.FieldsSeq(description) {
			switch word {
			case "bob":
				m.Sender.ID = "bob"
			case "queued":
				item.Mode = store.Queue
			case "older":
				m.Created = time.Unix(99, 0)
			case "file", "voice":
				m.Text = ""
				m.Attachments = []chat.Attachment{{Voice: word == "voice"}}
			case "/new", "/compress":
				item.Command = word[1:]
			case "damaged":
				item.Damaged = true
			case "job":
				item.Job = 1
			case "report":
				item.Delegation = 1
			}
		}
		item.Message = m
		items = append(items, item)
	}
	return items
}

func TestWhichMessagesATurnTakes(t *testing.T) {
	type list = []string
	for name, test := range map[string]struct{ taken, waiting, want list }{
		"one person's messages share a turn":   {nil, list{"a", "b"}, list{"a", "b"}},
		"another person's are passed over":     {nil, list{"a", "bob", "b"}, list{"a", "b"}},
		"another person cannot join":           {list{"a"}, list{"bob older"}, nil},
		"a queued message has its own turn":    {nil, list{"queued a", "queued b"}, list{"queued a"}},
		"a queued message does not join":       {list{"a"}, list{"queued"}, nil},
		"one that was written earlier does":    {list{"a"}, list{"queued older"}, list{"queued older"}},
		"files go with the next text only":     {nil, list{"queued file", "queued file", "queued a", "queued b"}, list{"queued file", "queued file", "queued a"}},
		"but not once their turn has begun":    {list{"file"}, list{"queued"}, nil},
		"a voice note counts as text":          {nil, list{"queued voice", "queued a"}, list{"queued voice"}},
		"nothing passes a command":             {nil, list{"a", "bob /new", "b"}, list{"a"}},
		"nothing passes a damaged item":        {nil, list{"damaged", "a"}, nil},
		"nothing joins a compression":          {list{"/compress"}, list{"a"}, nil},
		"nothing joins a job's run":            {nil, list{"job", "a"}, list{"job"}},
		"nothing joins a report":               {list{"report"}, list{"a older"}, nil},
		"runs and reports wait for their turn": {list{"a"}, list{"job", "report", "b"}, list{"b"}},
	} {
		var got list
		for _, item := range itemsToTake(itemsOf(test.taken), itemsOf(test.waiting)) {
			got = append(got, string(item.Message.ID))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: took %q, want %q", name, got, test.want)
		}
	}
}
