package wecom

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
	emulator "gatewayd/test/wecom"
)

func TestEachKindOfMessageIsTranslated(t *testing.T) {
	f := start(t)
	type summary struct{ Text, Attachments, Quoted string }
	summarise := func(m chat.Message) (s summary) {
		s.Text = m.Text
		if m.Quoted != nil {
			s.Quoted = m.Quoted.Text
			m.Attachments = append(m.Attachments, m.Quoted.Attachments...)
		}
		for _, a := range m.Attachments {
			s.Attachments += string(a.Kind) + " " + a.Name
		}
		return s
	}
	report := &emulator.File{Name: "100% 报告; \"终\".pdf", Data: []byte("%PDF")}
	for _, c := range []struct {
		draft emulator.Draft
		want  summary
	}{
		{emulator.Draft{Voice: "你好"}, summary{Text: "你好"}},
		{emulator.Draft{File: report}, summary{Attachments: "file " + report.Name}},
		{emulator.Draft{File: &emulator.File{Type: "video", Name: "a.mp4"}}, summary{Attachments: "video a.mp4"}},
		{emulator.Draft{File: &emulator.File{Type: "image"}}, summary{Attachments: "image "}},
		{emulator.Draft{Text: "look", File: &emulator.File{Type: "image"}}, summary{Text: "look", Attachments: "image "}},
		{emulator.Draft{Text: "why?", Quote: &emulator.Draft{Voice: "said"}}, summary{Text: "why?", Quoted: "said"}},
		{emulator.Draft{Text: "this", Quote: &emulator.Draft{File: report}}, summary{Text: "this", Attachments: "file " + report.Name}},
	} {
		f.dm.Post(c.draft)
		f.assertEqual("the message", summarise(next(f, f.sink.messages)), c.want)
	}
}

func TestOddFramesCostOnlyThemselves(t *testing.T) {
	f := start(t)
	const head = `{"cmd": "aibot_msg_callback", "headers": {"req_id": "r"}, "body": {"msgid": "m", "from": {"userid": "u"}, `
	for _, malformed := range []string{`not JSON`, head + `"text": 7}}`, head + `"chattype": "group"}}`} {
		f.server.SendRaw([]byte(malformed))
		_ = next(f, f.sink.malformed)
	}
	f.server.SendRaw([]byte(`{"cmd": "aibot_new_callback"}`))
	f.server.SendRaw([]byte(head + `"msgtype": "location"}}`))
	f.assertEqual("an unknown type", next(f, f.sink.messages).Unreadable, "location")
	f.server.SendRaw([]byte(head + "\"msgtype\": \"text\", \"text\": {\"content\": \"a\x01b\\nc\"}}}"))
	f.assertEqual("a text with a raw control character", next(f, f.sink.messages).Text, "ab\nc")
}

func TestOnlyAMentionThatAddressesTheBotIsRemoved(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"Help Desk", "@Help Desk /new", "/new"},
		{"小助手", "@小助手\u2005你好", "你好"},
		{"小助手", "/stop @小助手", "/stop"},
		{"Bot", "@Botanist please ask @Bot about it", "@Botanist please ask @Bot (you) about it"},
		{"", "@Bot /new", "/new"},
		{"", "hello @Bot", "hello @Bot"},
	} {
		got := strings.TrimSpace(platforms.ResolveOwnMentions(markOwnMentions(c.text, c.name), c.name))
		if got != c.want {
			t.Errorf("for a bot named %q, %q became %q, want %q", c.name, c.text, got, c.want)
		}
	}
}

func TestFilesOfEverySizeAreDecrypted(t *testing.T) {
	f := start(t)
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{0, 1, 15, 16, 31, 32, decryptBytes - 1, decryptBytes, decryptBytes + 1, decryptBytes + 32, 1 << 20} {
		data := make([]byte, size)
		_, _ = random.Read(data) // it never fails
		f.dm.Post(emulator.Draft{File: &emulator.File{Data: data}})
		var got bytes.Buffer
		f.must(f.Download(t.Context(), next(f, f.sink.messages).Attachments[0], &got, int64(size)))
		if !bytes.Equal(got.Bytes(), data) {
			t.Errorf("a file of %d bytes came as %d others", size, got.Len())
		}
	}
}

func TestAFailedDownloadSaysWhyAndHidesItsLink(t *testing.T) {
	f := start(t)
	f.dm.Post(emulator.Draft{File: &emulator.File{Data: []byte("content")}})
	attachment := next(f, f.sink.messages).Attachments[0]
	f.server.Configure(func(s *emulator.Settings) { s.LinkLifetime = 0 })
	err := f.Download(t.Context(), attachment, io.Discard, 100)
	if err == nil || !strings.Contains(err.Error(), "five minutes") || strings.Contains(err.Error(), "sign=") {
		t.Errorf("an expired link gives %v", err)
	}
	for _, size := range []int{0, 17, 32} {
		plain, err := newDecrypter(bytes.NewReader(make([]byte, size)), make([]byte, 32))
		f.must(err)
		if _, err := io.ReadAll(plain); !errors.Is(err, errUndecryptable) {
			t.Errorf("%d bytes that are no file give %v", size, err)
		}
	}
}

func TestAPersonWhoHasNeverWrittenIsWelcomed(t *testing.T) {
	f := start(t)
	f.dm.Enter()
	opening := next(f, f.sink.openings)
	f.reply(chat.Reply{Key: "welcome", To: chat.Address{Chat: opening.Chat, Direct: true}, Text: "**Hello**"}, "")
	f.expectChat("Hello")
}

func TestWeComsOwnThumbsRateAnAnswer(t *testing.T) {
	f := start(t)
	part := f.answerPart(f.ask(), "")
	part.Thumbs = "turn-1"
	_, err := f.Send(t.Context(), part)
	f.must(err)
	for kind, rating := range map[int]chat.Rating{1: chat.RatedGood, 2: chat.RatedBad, 3: chat.Unrated} {
		f.dm.Rate("alice", f.lastMessage(), kind, "a reason")
		press := next(f, f.sink.presses)
		f.assertEqual("the press", []string{press.Action, press.Reason}, []string{part.Thumbs.Action(rating), "a reason"})
	}
}

func TestAStreamAsksForThumbsInItsFirstFrame(t *testing.T) {
	f := start(t)
	save := func(context.Context, chat.PreviewState) error { return nil }
	preview := f.Preview(chat.PreviewOptions{To: f.ask(), Streaming: true, Thumbs: "turn-1", Save: save})
	f.must(preview.Show(t.Context(), chat.Frame{Text: "half"}))
	f.assertEqual("the feedback id", f.lastMessage().FeedbackID, "turn-1")
}

func TestAFileNameIsReadFromAnyFormOfItsHeader(t *testing.T) {
	for disposition, want := range map[string]string{
		`attachment; filename="%E6%8A%A5%E5%91%8A%20a.pdf"`:                    "报告 a.pdf",
		`attachment;filename=%E6%8A%A5%E5%91%8A(1).pdf`:                        "报告(1).pdf",
		`attachment; filename="_.pdf"; filename*=UTF-8''%E6%8A%A5(1).pdf; a=b`: "报(1).pdf",
		`attachment; filename=报告 100%.pdf`:                                     "报告 100%.pdf",
		`inline`:                                                               "",
	} {
		if got := fileName(disposition); got != want {
			t.Errorf("%s gives %q, want %q", disposition, got, want)
		}
	}
}
