package slack

import (
	"strconv"
	"testing"
	"time"

	"gatewayd/internal/chat"
	fake "gatewayd/test/slack"
)

func TestADirectMessage(t *testing.T) {
	s := connected(t)
	posted := s.direct.Say("is a < b && <!channel>?")
	assertEqual(t, receiveFrom(t, s.messages), chat.Message{
		ID: messageID(s.direct.ID, posted.ID), Chat: chat.ChatID(s.direct.ID), Direct: true, Created: timeOf(posted.ID),
		Sender: chat.Person{ID: chat.UserID(fake.UserID("ada"))}, Text: "is a < b && <!channel>?",
	})
}

func TestAPictureIsAnImage(t *testing.T) {
	s := connected(t)
	s.direct.Post(fake.Draft{Text: "look", Image: []byte("pixels")})
	m := receiveFrom(t, s.messages)
	assertEqual(t, []any{m.Text, m.Attachments[0].Kind}, []any{"look", chat.Image})
}

func TestAMentionInAThreadIsOneMessage(t *testing.T) {
	s := connected(t)
	root := s.channel.Post(fake.Draft{From: "bob", Text: "the plan"})
	assertEqual(t, receiveFrom(t, s.messages).Mentioned, false)
	posted := s.channel.Post(fake.Draft{Mention: s.app, Text: "ask ", Markup: "<@" + fake.UserID("bob") + ">", Thread: root.ID})
	assertEqual(t, len(posted.Events), 2)
	s.awaitAcks(posted.Events...)
	m, err := s.Expand(t.Context(), receiveFrom(t, s.messages))
	s.must(err)
	assertEqual(t, len(s.messages), 0)
	assertEqual(t, []any{m.Mentioned, m.Text, m.Sender.Name, m.ChatName, string(m.Thread)},
		[]any{true, "ask @bob", "ada", s.channel.Name, root.ID})
	assertEqual(t, m.Mentions, []chat.Person{{ID: chat.UserID(fake.UserID("bob"))}})
	assertEqual(t, s.OwnName() != "", true)

	first, err := s.Fetch(t.Context(), m.Chat, m.Root)
	s.must(err)
	first, err = s.Expand(t.Context(), first)
	s.must(err)
	assertEqual(t, []string{first.Text, first.Sender.Name, string(first.Thread)}, []string{"the plan", "bob", ""})
	s.reply(chat.Reply{To: m.ReplyAddress(), Text: "done"})
	assertEqual(t, s.channel.Messages()[2].ThreadID, root.ID)
}

func TestExpandKeepsWhatItCanLearn(t *testing.T) {
	s := connected(t)
	s.app.RemoveScopes("users:read")
	s.channel.Post(fake.Draft{Markup: "<@U1> hi"})
	m, err := s.Expand(t.Context(), receiveFrom(t, s.messages))
	assertEqual(t, []any{err != nil, m.Text, m.ChatName}, []any{true, "@U1 hi", s.channel.Name})
}

func TestAPersonCanBeNamedByID(t *testing.T) {
	s := connected(t)
	s.direct.Post(fake.Draft{Markup: "hi"})
	m, _ := s.Expand(t.Context(), receiveFrom(t, s.messages))
	name, err := chat.Namer(s.Adapter).NameOf(t.Context(), m.Sender.ID)
	assertEqual(t, []any{name, name != "", err}, []any{m.Sender.Name, true, nil})
}

func TestANameThatSlackWithholdsIsNoError(t *testing.T) {
	s := connected(t)
	s.app.RemoveScopes("users:read")
	person, personErr := s.NameOf(t.Context(), "U1")
	channel, channelErr := s.ChatName(t.Context(), "CGONE")
	assertEqual(t, []any{person, personErr, channel, channelErr}, []any{"", nil, "", nil})
}

func TestOnlyWhatOthersSayIsAccepted(t *testing.T) {
	s := connected(t)
	s.reply(chat.Reply{To: addressOf(s.direct), Text: "my own"})
	s.awaitAcks(s.direct.Delete(s.direct.Messages()[0].ID)...)
	s.awaitAcks(s.app.Publish(map[string]any{"type": "message", "subtype": "channel_join", "channel": "C1", "ts": "1.0", "user": "U1"}))
	s.awaitAcks(s.app.Publish(map[string]any{"type": "something_new", "user": map[string]any{}}))
	assertEqual(t, len(s.messages)+len(s.recalls)+len(s.malformed), 0)

	s.awaitAcks(s.app.Publish(map[string]any{"type": "message", "ts": 7}), s.app.Publish(map[string]any{"type": "message"}), s.app.Publish(nil))
	assertEqual(t, len(s.malformed), 3)
}

func TestAlertsAndSharedMessages(t *testing.T) {
	s := connected(t)
	type object = map[string]any
	s.app.Publish(object{
		"type": "message", "subtype": "bot_message", "channel": "C1", "ts": "1.0", "bot_id": "B1", "username": "pager", "text": "alert",
		"blocks":      []object{{"type": "section", "text": object{"type": "mrkdwn", "text": "*disk* full"}}},
		"attachments": []object{{"title": "db1", "ts": 12, "fields": []object{{"title": "free", "value": "0"}}}},
	})
	m := receiveFrom(t, s.messages)
	assertEqual(t, m.Sender, chat.Person{ID: "B1", Name: "pager", IsBot: true})
	assertEqual(t, m.Text, "**disk** full\ndb1\nfree: 0")

	s.app.Publish(object{
		"type": "message", "channel": "D1", "ts": "2.0", "user": "U1", "text": "why?",
		"attachments": []object{{"is_share": true, "channel_id": "C2", "ts": "1.5", "author_id": "U2", "text": "it is late"}},
	})
	m = receiveFrom(t, s.messages)
	assertEqual(t, []string{m.Text, string(m.Quotes), m.Quoted.Text}, []string{"why?", "C2:1.5", "it is late"})
}

func TestBlocksInAttachmentsAreRead(t *testing.T) {
	s := connected(t)
	s.direct.Post(fake.Draft{Text: "which is cheaper?", Table: [][]string{{"Item", "Price"}, {"a|b <c>", ""}, {"d", "2", "extra"}}})
	const want = "which is cheaper?\n\n| Item | Price |  |\n| --- | --- | --- |\n| a\\|b <c> |  |\n| d | 2 | extra |"
	heard := receiveFrom(t, s.messages)
	fetched, err := s.Fetch(t.Context(), heard.Chat, heard.ID)
	assertEqual(t, []any{heard.Text, fetched.Text, err}, []any{want, want, nil})

	type object = map[string]any
	link := object{"type": "rich_text", "elements": []object{{"type": "link", "url": "https://a.b", "text": "graph"}}}
	s.app.Publish(object{
		"type": "message", "subtype": "bot_message", "channel": "C1", "ts": "1.0", "bot_id": "B1",
		"attachments": []object{{"fallback": "[no preview available]", "blocks": []object{
			{"type": "section", "text": object{"type": "mrkdwn", "text": "*disk* full"}},
			{"type": "table", "rows": [][]any{{link, nil, object{"type": "raw_number", "value": 0.5}, "malformed"}}},
		}}},
	})
	assertEqual(t, receiveFrom(t, s.messages).Text, "**disk** full\n\n| [graph](https://a.b) |  | 0.5 |  |\n| --- | --- | --- | --- |")
}

func TestOwnMentionStaysInASentence(t *testing.T) {
	s := connected(t)
	s.channel.Post(fake.Draft{Mention: s.app, Text: "Sales writes and ", Markup: "<@" + s.app.BotUserID + "> checks"})
	assertEqual(t, receiveFrom(t, s.messages).Text, "Sales writes and @"+s.app.BotName+" (you) checks")
}

func TestDeletesAndReactions(t *testing.T) {
	s := connected(t)
	root := s.channel.Say("first")
	inThread := s.channel.Post(fake.Draft{Text: "second", Thread: root.ID})
	for _, removed := range []bool{false, true} {
		s.channel.React("bob", root.ID, "+1")
		r := receiveFrom(t, s.reactions)
		bob := chat.UserID(fake.UserID("bob"))
		assertEqual(t, r, chat.Reaction{Message: messageID(s.channel.ID, root.ID), Person: bob, Emoji: "+1", Rating: chat.RatedGood, Removed: removed, At: r.At})
	}
	for _, posted := range []*fake.Posted{root, inThread} {
		s.awaitAcks(posted.Recall()...)
		assertEqual(t, receiveFrom(t, s.recalls), messageID(s.channel.ID, posted.ID))
	}
}

func TestHistoryGivesWhatEventsGave(t *testing.T) {
	s := connected(t)
	root := s.channel.Say("root")
	receiveFrom(t, s.messages)
	for _, thread := range []string{"", root.ID} {
		to := chat.Address{Chat: chat.ChatID(s.channel.ID), Thread: chat.ThreadID(thread)}
		var heard []chat.Message
		for i := range 130 {
			s.channel.Post(fake.Draft{Text: strconv.Itoa(i), Mention: s.app, Thread: thread})
			heard = append(heard, receiveFrom(t, s.messages))
		}
		s.reply(chat.Reply{To: to, Text: "not a person's"})
		latest, err := s.History(t.Context(), to, time.Now().Add(-time.Hour), 110)
		s.must(err)
		assertEqual(t, latest, heard[20:])
		recent, err := s.History(t.Context(), to, heard[127].Created, 50)
		s.must(err)
		assertEqual(t, recent, heard[127:])
	}
}

func TestFetchReadsTheBotsOwnReplyInAThread(t *testing.T) {
	s := connected(t)
	to := chat.Address{Chat: chat.ChatID(s.channel.ID), Thread: chat.ThreadID(s.channel.Say("root").ID)}
	id := s.reply(chat.Reply{To: to, Text: "See [this](https://example.com/a):\n\n- one\n- two\n\n```\na < b\n```"})
	m, err := s.Fetch(t.Context(), to.Chat, id)
	s.must(err)
	assertEqual(t, m.Text, "See [this](https://example.com/a):\n- one\n- two\n```\na < b\n```")
	if _, err := s.Fetch(t.Context(), chat.ChatID(s.direct.ID), id); err == nil {
		t.Error("a message of another chat was read")
	}
}

func TestMarkupBecomesMarkdown(t *testing.T) {
	for markup, want := range map[string]string{
		"*bold* _it_ ~gone~ *a* *b*":                      "**bold** _it_ ~~gone~~ **a** **b**",
		"2*3*4 and a * b * c, **typed**":                  "2*3*4 and a * b * c, **typed**",
		"&gt; quoted &amp;lt;":                            "> quoted &lt;",
		"• one\n    ◦ two":                                "- one\n    - two",
		"`*raw*` then```x := *p*\n<http://a.b|a.b>```end": "`*raw*` then\n```\nx := *p*\na.b\n```\nend",
		"*<https://a.b/~x/~?c=1&amp;d=(2)|the [doc]>*":    `**[the \[doc\]](https://a.b/~x/~?c=1&d=%282%29)**`,
		"<https://a.b> <mailto:a@b.c|a@b.c>":              "https://a.b a@b.c",
		"<#C1|ops> <#C2|> <!here|here> <!subteam^S1|@db>": "#ops #C2 @here @db",
		"<!date^1^{date}|1 May> <@U2|bob>":                "1 May @bob",
		"<@UBOT>  /stop":                                  "/stop",
		"&lt;@UBOT&gt;":                                   "<@UBOT>",
	} {
		assertEqual(t, (&markupReader{botUser: "UBOT"}).markdown(markup), want)
	}
}
