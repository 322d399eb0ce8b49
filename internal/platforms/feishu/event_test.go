package feishu

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/chat"
)

const testMentions = `[{"key":"@_user_1","id":{"open_id":"ou_bot"},"name":"Bot"},{"key":"@_user_10","id":{"open_id":"ou_li"},"name":"李雷"}]`

func translated(t *testing.T, senderType, fields string) chat.Message {
	t.Helper()
	e, err := decodeMessageEvent(fmt.Appendf(nil,
		`{"sender":{"sender_id":{"open_id":"ou_a"},"sender_type":%q},
		"message":{"message_id":"om_2","chat_id":"oc_1","chat_type":"group",%s}}`, senderType, fields))
	if err != nil {
		t.Fatal(err)
	}
	m, err := e.translate("ou_bot")
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func localTime(unix int64) string { return time.Unix(unix, 0).Format(time.RFC3339) }

func TestContentBecomesMarkdown(t *testing.T) {
	for _, c := range []struct{ messageType, content, text, unreadable string }{
		{"text", `{"text":"@_user_1 ask @_user_10 now"}`, "ask @李雷 now", ""},
		{"text", `{"text":"tell @_user_1 that @_user_100 and @_allies, @_all"}`, "tell @Bot (you) that @_user_100 and @_allies, @all", ""},
		{"text", `{"text":"@_user_1"}`, "", ""},
		{"text", `{"text":"@_user_1 \n    if x:\n        y\n"}`, "    if x:\n        y", ""},
		{"post", `{"title":"","content":[[{"tag":"at","user_id":"@_user_1"},{"tag":"text","text":" /new"}]]}`, "/new", ""},
		{
			"post",
			`{"content":[[{"tag":"at","user_id":"ou_bot"},{"tag":"text","text":"0 for "},{"tag":"at","user_id":"@_user_10"},{"tag":"text","text":" too"}]]}`,
			"0 for @李雷 too",
			"",
		},
		{
			"post",
			`{"en_us":{"title":"Plan","content":[[{"tag":"a","text":"doc","href":"https://example.com"},{"tag":"img"}]]}}`,
			"Plan\n[doc](https://example.com)[image]",
			"",
		},
		{
			"post",
			`{"content":[[{"tag":"text","text":"see"},{"tag":"code_block","language":"GO","text":"\tx := 1"}],[{"tag":"text","text":"ok"}]]}`,
			"see\n```go\n\tx := 1\n```\nok",
			"",
		},
		{"post", `{"content":[[{"tag":"img","image_key":"k"}]]}`, "[image]", ""},
		{
			"post",
			`{"content":[[{"tag":"text","text":" big ","style":["bold","underline"]},{"tag":"emotion","emoji_type":"OK"}],
				[{"tag":"hr"}],
				[{"tag":"text","text":"x"}]]}`,
			" **big** [OK]\n\n---\nx",
			"",
		},
		{
			"post",
			`{"content":[[{"tag":"text","text":"lossy"}]],
				"content_v2":[[{"tag":"md","text":"<at user_id=\"ou_bot\">Bot</at> # H\n    code <at user_id=\"ou_li\"></at> ![a](img_v3_1)"}]]}`,
			"# H\n    code @李雷 [image]",
			"",
		},
		{"post", `{}`, "", "post"},
		{"post", `{"content":[{"tag":"text","text":"run "},{"tag":"text","text":"a*b","style":["codeInline","bold"]}]}`, "run **`a*b`**", ""},
		{"post", `{"zh_cn":{"content":[[{"tag":"text","text":"see"}]]},"files":[{"file_key":"k","file_name":"资料","is_folder":true}]}`,
			"see\n[Folder: 资料, its files cannot be downloaded]", ""},
		{"interactive", `{"elements":[[{"tag":"img"},{"tag":"text","text":"Upgrade your client"}]],"user_dsl":"{\"body\":{\"elements\":[\"real\"]}}"}`,
			"[Card]\n\nreal", ""},
		{
			"interactive",
			`{"title":"Alert","elements":[[{"tag":"text","text":"CPU "},{"tag":"a","text":"graph","href":"https://example.com"}],
				[{"tag":"button","text":"Ack"}]]}`,
			"[Card]\n\nAlert\n\nCPU [graph](https://example.com)\n\n[Button: Ack]",
			"",
		},
		{
			"interactive",
			`{"header":{"title":{"content":"T"}},
				"body":{"elements":[{"tag":"markdown","content":"**m**"},
				{"tag":"table","columns":[{"name":"a","display_name":"A"},{"name":"b"}],
				"rows":[{"a":"x|y","b":2}]}]}}`,
			"[Card]\n\nT\n\n**m**\n\n| A | b |\n| --- | --- |\n| x\\|y | 2 |",
			"",
		},
		{"share_chat", `{"chat_id":"oc_9"}`, "[Shared group: oc_9]", ""},
		{"share_user", `{"user_id":"ou_9"}`, "[Shared contact: ou_9]", ""},
		{"folder", `{"file_key":"k","file_name":"资料"}`, "[Folder: 资料, its files cannot be downloaded]", ""},
		{"location", `{"name":"西湖","longitude":"120.1","latitude":30.2}`, "[Location: 西湖, latitude 30.2, longitude 120.1]", ""},
		{
			"share_calendar_event",
			`{"summary":"Review","start_time":"1700000000000","end_time":"1700003600000"}`,
			"[Calendar event: Review, from " + localTime(1700000000) + ", to " + localTime(1700003600) + "]",
			"",
		},
		{"calendar", `{"summary":"Review"}`, "[Calendar event: Review]", ""},
		{"general_calendar", `{}`, "[Calendar event]", ""},
		{
			"todo",
			`{"task_id":"t","summary":{"content":[[{"tag":"text","text":"Ship"}]]},"due_time":"1700000000"}`,
			"[Task: Ship, due " + localTime(1700000000) + "]",
			"",
		},
		{"vote", `{"topic":"Lunch?","options":["Rice","Noodles"]}`, "[Poll: Lunch?]\n- Rice\n- Noodles", ""},
		{"video_chat", `{"topic":"Sync","start_time":"0"}`, "[Video call: Sync]", ""},
		{"hongbao", `{"text":"恭喜"}`, "[Red packet: 恭喜]", ""},
		{"hologram", `not JSON`, "", "hologram"},
		{"sticker", `{"file_key":"k"}`, "", "sticker"},
		{"merge_forward", `Merged and Forwarded Message`, "[Forwarded messages, which could not be read]", ""},
	} {
		m := translated(t, "user", fmt.Sprintf(`"message_type":%q,"content":%q,"mentions":%s`, c.messageType, c.content, testMentions))
		if m.Text != c.text || m.Unreadable != c.unreadable || !m.Mentioned {
			t.Errorf("%s\ngot %q (unreadable: %q), want %q", c.content, m.Text, m.Unreadable, c.text)
		}
	}
}

func TestFilesBecomeAttachments(t *testing.T) {
	for _, c := range []struct {
		messageType, content string
		kind                 chat.MediaKind
		key, name            string
	}{
		{"image", `{"image_key":"k"}`, chat.Image, "k", ""},
		{"file", `{"file_key":"k","file_name":"报告.pdf"}`, chat.File, "k", "报告.pdf"},
		{"audio", `{"file_key":"k","duration":2000}`, chat.Audio, "k", ""},
		{"media", `{"file_key":"k","image_key":"cover","file_name":"a.mp4"}`, chat.Video, "k", "a.mp4"},
		{"post", `{"content":[[{"tag":"img","image_key":"k"},{"tag":"img","image_key":"k"}]]}`, chat.Image, "k", ""},
		{"post", `{"content":[[{"tag":"media","file_key":"k","image_key":"cover"}]]}`, chat.Video, "k", ""},
		{"post", `{"content_v2":[[{"tag":"md","text":"![](img_v3_k)"}]]}`, chat.Image, "img_v3_k", ""},
		{"post", `{"title":"","content":[],"files":[{"file_key":"k","file_name":"a.txt","is_folder":false}]}`, chat.File, "k", "a.txt"},
		{"post", `{"en_us":{"content":[[{"tag":"text","text":"x"}]]},"files":[{"key":"k","name":"a.txt"}]}`, chat.File, "k", "a.txt"},
		{"post", `{"en_us":{"files":[{"file_key":"k","file_name":"a.txt"}]}}`, chat.File, "k", "a.txt"},
		{"post", `{"content":[{"tag":"file","file_key":"k","file_name":"a.txt"}],"files":[{"file_key":"k"}]}`, chat.File, "k", "a.txt"},
	} {
		m := translated(t, "user", fmt.Sprintf(`"message_type":%q,"content":%q`, c.messageType, c.content))
		want := chat.Attachment{Kind: c.kind, Name: c.name, Message: "om_2", Key: c.key, Voice: c.messageType == "audio"}
		if diff := cmp.Diff([]chat.Attachment{want}, m.Attachments); diff != "" {
			t.Errorf("%s: %s", c.content, diff)
		}
	}
}

func TestQuoteIsNotATopic(t *testing.T) {
	const fields = `"message_type":"text","content":"{}","create_time":"1700000000123","root_id":"om_1","parent_id":"om_1"`
	want := chat.Message{
		ID:      "om_2",
		Chat:    "oc_1",
		Sender:  chat.Person{ID: "ou_a", IsBot: true},
		Created: time.UnixMilli(1700000000123),
		Quotes:  "om_1",
	}
	if diff := cmp.Diff(want, translated(t, "bot", fields)); diff != "" {
		t.Errorf("a quote: %s", diff)
	}
	want.Thread, want.Root, want.Quotes = "omt_1", "om_1", ""
	if diff := cmp.Diff(want, translated(t, "bot", fields+`,"thread_id":"omt_1"`)); diff != "" {
		t.Errorf("a topic: %s", diff)
	}
}

func TestAnotherBotsMentionNeedsNoList(t *testing.T) {
	const content = `{"content":[[{"tag":"at","user_id":"ou_bot","user_name":"Bot"},{"tag":"text","text":" your turn"}]]}`
	if m := translated(t, "bot", fmt.Sprintf(`"message_type":"post","content":%q`, content)); !m.Mentioned || m.Text != "your turn" {
		t.Errorf("got %+v", m)
	}
}

func TestPrivateIsADirectChat(t *testing.T) {
	if m := translated(t, "user", `"chat_type":"private","message_type":"text","content":"{}"`); !m.Direct {
		t.Errorf("got %+v", m)
	}
}

func TestMentionWithoutIDIsNotTheBots(t *testing.T) {
	if (mentions{list: []mention{{Key: everyoneKey}}}).includeSelf() {
		t.Error("an empty id matched an unknown one")
	}
}

func FuzzMessageEvent(f *testing.F) {
	f.Add("text", `{"text":"@_user_1 hi"}`, "1700000000000")
	f.Add("post", `{"zh_cn":{"content":[[{"tag":"at"},{"tag":"code_block"}],null]}}`, "9223372036854775807")
	f.Add("interactive", `{"elements":[[{"tag":"a"}],{"tag":"table","columns":[{}],"rows":[{}]}]}`, "99999999999")
	f.Add("todo", `{"summary":{"content":[[{"text":" ","style":["bold"]}]]},"due_time":1e3}`, "")
	f.Fuzz(func(t *testing.T, messageType, content, created string) {
		var e messageEvent
		e.Message.Type, e.Message.Content, e.Message.Created = messageType, content, created
		if m, err := e.translate("ou_bot"); err == nil {
			if _, err := m.Created.MarshalJSON(); err != nil || (m.Mentioned && !strings.Contains(content, "bot")) {
				t.Errorf("%+v: %v", m, err)
			}
		}
	})
}
