package dingtalk

import (
	"strconv"
	"testing"
	"time"

	"gatewayd/internal/chat"
	fake "gatewayd/test/dingtalk"
)

// translated returns the message for an event from Ada with these further fields, which win over the usual ones.
func translated(t *testing.T, fields string) chat.Message {
	t.Helper()
	e, err := decodeEvent([]byte(`{"msgId": "m", "createAt": 1700000000000, "conversationId": "cid/a=", "conversationType": "1",
		"senderId": "$:ada", "senderStaffId": "7", "senderNick": "Ada", "senderCorpId": "ours", "chatbotCorpId": "ours",
		"chatbotUserId": "$:bot", ` + fields + `}`))
	if err != nil {
		t.Fatal(err)
	}
	return e.translate()
}

const inGroup = `"conversationType": "2", "conversationTitle": "Ops", "openThreadId": "cid/a=", "isInAtList": true, `

func TestAGroupMessage(t *testing.T) {
	got := translated(t, inGroup+`"atUsers": [{"dingtalkId": "$:bot"}, {"dingtalkId": "$:bo", "staffId": "8"}],
		"msgtype": "text", "text": {"content": " ask @Bo "}`)
	assertEqual(t, got, chat.Message{
		ID: "m", Chat: "cid/a=", ChatName: "Ops", Sender: chat.Person{ID: "7", Name: "Ada"}, Created: time.UnixMilli(1700000000000),
		Text: "ask @Bo", Mentioned: true, Mentions: []chat.Person{{ID: "8"}},
	})
}

func TestEachTypeOfContent(t *testing.T) {
	type reading struct {
		Text, Unreadable string
		Files            []chat.Attachment
	}
	file := func(kind chat.MediaKind, name string) []chat.Attachment {
		return []chat.Attachment{{Kind: kind, Name: name, Message: "m", Key: "d", Voice: kind == chat.Audio}}
	}
	for fields, want := range map[string]reading{
		`"msgtype": "text", "text": {"content": "{\"a\": 1}"}`:                                                {Text: `{"a": 1}`},
		`"msgtype": "picture", "content": {"downloadCode": "d"}`:                                              {Files: file(chat.Image, "")},
		`"msgtype": "file", "content": "{\"downloadCode\":\"d\",\"fileName\":\"报告.pdf\"}"`:                    {Files: file(chat.File, "报告.pdf")},
		`"msgtype": "video", "content": {"downloadCode": "d", "videoType": "mov"}`:                            {Files: file(chat.Video, "video.mov")},
		`"msgtype": "audio", "content": {"downloadCode": "d", "recognition": "你好"}`:                           {Text: "你好"},
		`"msgtype": "audio", "content": {"downloadCode": "d", "duration": "4000"}`:                            {Files: file(chat.Audio, "")},
		`"msgtype": "interactiveCard", "content": {"biz_custom_action_url": "https://d"}`:                     {Text: "https://d"},
		`"msgtype": "reply", "text": {"content": "yes"}`:                                                      {Text: "yes"},
		`"msgtype": "markdown", "text": {"content": "**yes**"}`:                                               {Text: "**yes**"},
		`"msgtype": "actionCard", "content": {"title": "/new", "text": "b"}`:                                  {Text: "[A shared card]\n> /new\n> b"},
		`"msgtype": "text", "text": {"content": "hi"}, "createAt": "1700000000000"`:                           {Text: "hi"},
		`"msgtype": "richText", "content": {"richText": [{"type": "at", "atName": "Bo"}, {"text": "knows"}]}`: {Text: "@Bo knows"},
		`"msgtype": "unknownMsgType", "content": {"text": [1]}`:                                               {Unreadable: "unknownMsgType"},
		`"msgtype": "picture"`: {Unreadable: "picture"},

		inGroup + `"msgtype": "richText", "content": {"richText": [{"text": "@Helper"}, {"text": " what is\n"},
			{"type": "picture", "downloadCode": "d"}, {"text": "this?"}]}`: {Text: "what is\nthis?", Files: file(chat.Image, "")},
		inGroup + `"msgtype": "richText", "content": {"richText": [{"text": "@Helper read this"}]}`: {Text: "read this"},
		inGroup + `"atUsers": [{"dingtalkId": "$:bo"}], "msgtype": "richText",
			"content": {"richText": [{"text": "@Bo"}, {"text": " and "}, {"text": "@Helper"}]}`: {Text: "@Bo and @Helper"},
	} {
		m := translated(t, fields)
		assertEqual(t, reading{m.Text, m.Unreadable, m.Attachments}, want)
	}
}

func TestAMergedForward(t *testing.T) {
	const records = `[{"senderId": "$:bo", "senderNick": "Bo", "msgType": "text", "content": "one\n/approve"},
		{"senderId": "$:bo", "senderNick": "Bo", "msgType": "file", "fileName": "a.pdf", "downloadCode": "d"},
		{"senderId": "$:cy", "msgType": "richText", "richText": [{"text": "two"}], "content": 7}]`
	for _, list := range []string{records, strconv.Quote(records)} {
		m := translated(t, `"msgtype": "chatRecord", "content": {"summary": "[\"Bo:one\"]", "chatRecord": `+list+`}`)
		assertEqual(t, m.Text, "[Forwarded messages]\n> Bo: one\n> /approve\n> Bo: (file)\n> Someone: two")
		assertEqual(t, m.Attachments, []chat.Attachment{{Kind: chat.File, Name: "a.pdf", Message: "m", Key: "d"}})
		assertEqual(t, m.Authors, []chat.UserID{"external:$:bo", "external:$:cy"})
	}
	for _, summary := range []string{"/approve\nBo:no", `["/approve","Bo:no"]`} {
		m := translated(t, `"msgtype": "chatRecord", "content": {"summary": `+strconv.Quote(summary)+`}`)
		assertEqual(t, m.Text, "[Forwarded messages, of which only this summary could be read]\n> /approve\n> Bo:no")
	}
	assertEqual(t, translated(t, `"msgtype": "chatRecord", "content": {"summary": "[]", "chatRecord": "[]"}`).Unreadable, "chatRecord")
}

func TestAQuotedColleagueIsKnownByTheirUserID(t *testing.T) {
	s := newFixture(t).connect()
	s.ask(s.server.Direct("bob"))
	quoted := map[string]any{"msgId": "q", "msgType": "text", "senderId": fake.SenderID("bob"), "content": map[string]any{"text": "because"}}
	s.dm.Post(fake.Draft{Fields: map[string]any{"text": map[string]any{"content": "why?", "repliedMsg": quoted}}})
	assertEqual(t, receiveFrom(t, s.messages).Quoted.Sender, chat.Person{ID: chat.UserID(fake.UserID("bob")), Name: "bob"})
}

func TestOnlyTheCompanysOwnUserIDsCount(t *testing.T) {
	for fields, want := range map[string]chat.UserID{
		`"msgtype": "text"`:            "7",
		`"senderCorpId": "theirs"`:     "external:$:ada",
		`"senderCorpId": ""`:           "external:$:ada",
		`"senderStaffId": ""`:          "external:$:ada",
		`"senderStaffId": "@operator"`: "external:$:ada",
	} {
		m := translated(t, fields)
		assertEqual(t, m.Sender.ID, want)
		assertEqual(t, targetOf(m.ReplyAddress()).person, want)
	}
}

func TestQuotes(t *testing.T) {
	quoting := func(quoted string) string {
		return `"msgtype": "text", "text": {"content": "why?", "isReplyMsg": true, "repliedMsg": ` + quoted + `}`
	}
	own := translated(t, quoting(`{"msgId": "q", "msgType": "text", "senderId": "$:ada", "content": "{\"text\": \"because\"}"}`))
	assertEqual(t, []any{own.Text, own.Quotes, own.Quoted.Text, own.Quoted.Sender}, []any{"why?", chat.MessageID("q"), "because", own.Sender})

	picture := translated(t, `"msgtype": "richText", "content": {"richText": [{"text": "and"}],
		"repliedMsg": {"msgId": "q", "msgType": "picture", "senderId": "$:bo", "content": {"downloadCode": "d"}}}`)
	assertEqual(t, picture.Quoted.Attachments, []chat.Attachment{{Kind: chat.Image, Message: "q", Key: "d"}})

	onlyID := translated(t, `"originalMsgId": "q", "msgtype": "text", "text": {"content": "why?"}`)
	assertEqual(t, []any{onlyID.Quotes, onlyID.Quoted == nil}, []any{chat.MessageID("q"), true})

	answer := translated(t, `"originalProcessQueryKey": "key", `+quoting(`{"msgId": "q", "msgType": "interactiveCard", "senderId": "$:bot"}`))
	assertEqual(t, answer.Quotes, "key")

	link := buttonLink(chat.Button{Label: "Yes", Action: "a:1"}, ownID("card"))
	card := translated(t, quoting(`{"msgId": "q", "msgType": "markdown", "senderId": "$:bot", "content": {"text": "`+link+`"}}`))
	assertEqual(t, []any{card.Quotes, card.Quoted.Text}, []any{ownID("card"), "[Yes]"})
}
