package telegram

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/go-telegram/bot/models"

	"gatewayd/internal/chat"
	fake "gatewayd/test/telegram"
)

func TestWhoIsAddressed(t *testing.T) {
	s := newFixture(t).connect()
	group := s.server.NewGroup("ann", s.bot)
	group.Say("/new@other_bot")
	for _, c := range []struct {
		said, text string
		mentioned  bool
	}{
		{"@Helper_Bot ask @bobby", "ask @bobby", true},
		{"😀 @bobby writes and @Helper_Bot checks", "😀 @bobby writes and @helper_bot (you) checks", true},
		{"@helper_bot2 hi", "@helper_bot2 hi", false},
		{"me@helper_bot", "me@helper_bot", false},
		{"/model@helper_bot a_b", "/model a_b", true},
		{"/new", "/new", false},
		{"/start@helper_bot", "/help", true},
		{"/start over", "/start over", false},
		{"@helper_bot", "", true},
	} {
		group.Say(c.said)
		m := s.nextMessage()
		s.assertEqual([]any{m.Text, m.Mentioned, m.Direct}, []any{c.text, c.mentioned, false})
	}
}

func TestOwnNameAndMentionedPeople(t *testing.T) {
	s := newFixture(t).connect()
	s.server.NewGroup("ann", s.bot).Say("@helper_bot ask @bobby")
	m := s.nextMessage()
	s.assertEqual([]any{s.OwnName(), len(m.Mentions)}, []any{"helper_bot", 0})

	me := models.User{ID: 1, Username: "helper_bot"}
	text := readText("Helper ask 李明", []models.MessageEntity{
		{Type: "text_mention", Length: 6, User: &me},
		{Type: "text_mention", Offset: 11, Length: 2, User: &models.User{ID: 2, FirstName: "Ming", LastName: "Li"}},
	}, me)
	s.assertEqual([]any{text.markdown, text.mentioned, text.mentions}, []any{"ask @李明", true, []chat.Person{{ID: "2", Name: "Ming Li"}}})
}

func TestTopicsAndQuotes(t *testing.T) {
	s := newFixture(t).connect()
	forum := s.server.NewForum("ann", s.bot)
	topic := forum.NewTopic("plans")
	asked := forum.Post(fake.Draft{Text: "question", ThreadID: topic})
	m := s.nextMessage()
	s.assertEqual([]any{m.Thread, m.Quotes, m.Mentioned}, []any{formatID[chat.ThreadID](int64(topic)), chat.MessageID(""), false})

	answer := s.reply(chat.Reply{To: m.ReplyAddress(), Text: "**answer**"})
	shown := latest(forum)
	s.assertEqual([]int{shown.ThreadID, shown.ReplyTo}, []int{topic, asked.ID})
	forum.Post(fake.Draft{Text: "why?", ReplyTo: shown.ID})
	m = s.nextMessage()
	s.assertEqual([]any{m.Quotes, m.Quoted.Text, m.Quoted.Sender.IsBot, m.Mentioned}, []any{answer, "**answer**", true, true})

	forum.Post(fake.Draft{Text: "me too", ReplyTo: forum.Say("outside any topic").ID})
	s.nextMessage()
	m = s.nextMessage()
	s.assertEqual([]any{m.Thread, m.Mentioned}, []any{chat.ThreadID(""), false})
}

func TestEntitiesBecomeMarkdown(t *testing.T) {
	type e = models.MessageEntity
	for _, c := range []struct {
		text     string
		entities []e
		want     string
	}{
		{"😀 bold both x", []e{{Type: "italic", Offset: 8, Length: 4}, {Type: "bold", Offset: 3, Length: 10}}, "😀 **bold *both*** x"},
		{"a`b", []e{{Type: "code", Length: 3}}, "`` a`b ``"},
		{"see x=1 ok", []e{{Type: "pre", Offset: 4, Length: 3, Language: "go"}}, "see \n```go\nx=1\n```\n ok"},
		{"a\nb\nc", []e{{Type: "blockquote", Length: 3}}, "> a\n> b\n\nc"},
		{"doc", []e{{Type: "text_link", Length: 3, URL: "https://a.b/(c)"}}, "[doc](https://a.b/%28c%29)"},
		{"Bob", []e{{Type: "text_mention", Length: 3, User: &models.User{ID: 2}}}, "@Bob"},
		{"ab", []e{
			{Type: "bold", Offset: -1, Length: 2}, {Type: "bold", Offset: 1, Length: 99}, {Type: "bold", Offset: 7, Length: 1},
		}, "a**b**"},
	} {
		if got := readText(c.text, c.entities, models.User{ID: 1}).markdown; got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestOtherKindsOfMessage(t *testing.T) {
	s := newFixture(t).connect()
	push := func(fields string) chat.Message {
		s.bot.Push("message", json.RawMessage(`{"message_id":1,"date":1,"chat":{"id":-5,"type":"supergroup"},"from":{"id":7},`+fields+`}`))
		return s.nextMessage()
	}
	m := push(`"text":"/approve@helper_bot","entities":[{"type":"bot_command","offset":0,"length":19}],
		"forward_origin":{"type":"hidden_user","sender_user_name":"Eve"}`)
	s.assertEqual([]any{m.Text, m.Mentioned}, []any{"Forwarded from Eve:\n> /approve@helper_bot", false})
	s.assertEqual(push(`"text":"hi","sender_chat":{"id":-5,"title":"Team"}`).Sender, chat.Person{ID: "-5", Name: "Team"})
	s.assertEqual(push(`"sticker":{"emoji":"👍"}`).Text, "[sticker] 👍")
	s.assertEqual(push(`"location":{"latitude":1.5,"longitude":2}`).Text, "[location] 1.5, 2")
	s.assertEqual(push(`"dice":{"value":3}`).Unreadable, "dice")
	s.assertEqual(push(`"voice":{"file_id":"v"}`).Attachments[0].Kind, chat.Audio)
	s.assertEqual(push(`"text":"?","quote":{"text":"b"},"reply_to_message":{"message_id":2,"text":"a b c"}`).Quoted.Text, "b")

	const picture = `"photo":[{"file_id":"p"}],"media_group_id":`
	push(picture + `"1","caption":"@helper_bot","caption_entities":[{"type":"mention","offset":0,"length":11}]`)
	s.assertEqual([]bool{push(picture + `"1"`).Mentioned, push(picture + `"2"`).Mentioned}, []bool{true, false})
}

func TestDownloads(t *testing.T) {
	s := newFixture(t).connect()
	s.ann.Post(fake.Draft{Text: "look", Image: []byte("pixels")})
	m := s.nextMessage()
	var got bytes.Buffer
	s.must(s.Download(t.Context(), m.Attachments[0], &got, 6))
	s.assertEqual([]any{m.Text, m.Attachments[0].Kind, got.String()}, []any{"look", chat.Image, "pixels"})
	s.assertEqual(errors.Is(s.Download(t.Context(), m.Attachments[0], &got, 5), chat.ErrTooLarge), true)

	s.server.Inject(fake.Fault{Kind: fake.ResponseLost, Method: "download"})
	err := s.Download(t.Context(), m.Attachments[0], &got, 6)
	s.assertEqual(err != nil, true)
	s.assertNoToken(err)

	s.ann.Post(fake.Draft{File: &fake.File{Name: "big.zip", Data: make([]byte, 20<<20+1)}})
	big := s.nextMessage().Attachments[0]
	s.assertEqual([]any{big.Name, errors.Is(s.Download(t.Context(), big, &got, 1<<30), chat.ErrTooLarge)}, []any{"big.zip", true})
}

func TestPresses(t *testing.T) {
	s := newFixture(t).connect()
	id := s.reply(chat.Reply{Card: &chat.Card{Title: "Run?", Buttons: []chat.Button{{Label: "Approve", Action: "yes"}}}})
	toast, err := s.ann.Click("ann", latest(s.ann).ID, "Approve")
	s.must(err)
	s.assertEqual([]any{strings.HasPrefix(toast, "Done."), utf16Len(toast)}, []any{true, 200})
	ann := chat.Person{ID: formatID[chat.UserID](s.ann.ID), Name: "ann"}
	s.assertEqual(receiveFrom(s, s.presses), chat.Press{Action: "yes", Person: ann, Chat: addressOf(s.ann).Chat, Message: id})

	s.failing.Store(true)
	toast, err = s.ann.Click("ann", latest(s.ann).ID, "Approve")
	s.must(err)
	s.assertEqual(toast, "That did not work. Please try again.")
}

func TestReactions(t *testing.T) {
	s := newFixture(t).connect()
	s.awaitProblem("")
	id := s.reply(chat.Reply{Text: "hi"})
	s.ann.React("ann", latest(s.ann).ID, "👍")
	s.ann.React("ann", latest(s.ann).ID, "👎")
	for _, want := range [][]any{{id, "👍", chat.RatedGood, false}, {id, "👍", chat.RatedGood, true}, {id, "👎", chat.RatedBad, false}} {
		r := receiveFrom(s, s.reactions)
		s.assertEqual([]any{r.Message, r.Emoji, r.Rating, r.Removed}, want)
	}
}
