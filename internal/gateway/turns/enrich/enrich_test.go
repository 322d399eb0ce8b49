package enrich

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
	"gatewayd/test/bottest"
)

func prepare(t *testing.T, f *bottest.Fixture, m chat.Message, earlier ...transcript.Entry) transcript.User {
	item := f.Accept(m)
	c, err := f.Read().Conversation(item.Conversation)
	f.Must(err)
	e := Enricher{Bot: f.Bot, Store: f.Store, Conversation: c, Log: f.Log, NamesDeadline: time.Now().Add(time.Second)}
	return e.Prepare(t.Context(), item, earlier)
}

func file(key string) chat.Attachment {
	return chat.Attachment{Kind: chat.File, Name: key, Message: "m", Key: key}
}

func TestWhatTheModelIsToldOfAnAttachment(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.Platform.Files = map[string]string{
			"small.txt":  "a line with ``` in it",
			"long.txt":   strings.Repeat("x", maxInlineBytes+1),
			"binary.bin": "\x00\x01\x02",
			"empty.txt":  "",
			"photo.dat":  "\x89PNG\r\n\x1a\n",
			"huge.txt":   strings.Repeat("x", 1<<20+1),
		}
		for key, want := range map[string]struct {
			ending        string
			saved, images int
		}{
			"small.txt":  {"small.txt]\n````\na line with ``` in it\n````", 1, 0},
			"long.txt":   {"long.txt]", 1, 0},
			"binary.bin": {"binary.bin]", 1, 0},
			"empty.txt":  {"empty.txt]", 1, 0},
			"photo.dat":  {"photo.dat]", 1, 1},
			"huge.txt":   {"not downloaded, because it is over the limit of 1 MB]", 0, 0},
			"gone.txt":   {"it could not be downloaded]", 0, 0},
		} {
			got := prepare(t, f, chat.Message{Attachments: []chat.Attachment{file(key)}})
			if !strings.HasSuffix(got.Context, want.ending) || len(got.Attachments) != want.saved || len(got.Images) != want.images {
				t.Errorf("%s gave %d files, %d images and %q, want %+v", key, len(got.Attachments), len(got.Images), got.Context, want)
			}
		}
	})
}

func TestAttachmentsComeOnceAndUpToALimit(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		attachments := []chat.Attachment{file("0")}
		for n := range maxAttachments + 2 {
			attachments = append(attachments, file(fmt.Sprint(n)))
		}
		got := prepare(t, f, chat.Message{Attachments: attachments}).Context
		if strings.Count(got, "[Attached") != maxAttachments || strings.Count(got, `"0"`) != 1 || !strings.Contains(got, "2 more attachments") {
			t.Errorf("the context is %s", got)
		}
	})
}

func TestAQuoteCannotPassForTheRequest(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.Platform.Names = map[chat.UserID]string{"bob": "Bob"}
		quoted := chat.Message{ID: "q", Sender: chat.Person{ID: "bob", Name: "Bob\nSmith"}, Text: "one\n\ntwo", Authors: []chat.UserID{"carol"}}
		got := prepare(t, f, chat.Message{Text: "why?", Quotes: "q", Quoted: &quoted})
		if want := "[In reply to]\n> Bob Smith: one\n> \n> two"; got.Context != want || got.Text != "why?" {
			t.Errorf("got %q with %q, want the context %q", got.Text, got.Context, want)
		}
		if people := fmt.Sprint(got.Provenance.Quoted); people != "[bob carol]" {
			t.Errorf("an erasure would find it by %s", people)
		}
	})
}

func TestALongQuoteIsCutBetweenCharacters(t *testing.T) {
	got := formatQuote("", chat.Message{Sender: chat.Person{ID: "bob"}, Text: strings.Repeat("长", maxQuoteLength+1)})
	if got != "> bob: "+strings.Repeat("长", maxQuoteLength)+"… (the rest is left out)" {
		t.Errorf("the quote ends in %q", got[len(got)-40:])
	}
}

func TestTheBotsOwnMessageOpensATopicOnce(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		f.Write(func(tx *store.Tx) error {
			return f.Outbox.Post(tx, 0, chat.Reply{Key: "root", To: chat.Address{Chat: "alice"}, Text: "**News**"})
		})
		f.Sent()
		for _, test := range []struct {
			message chat.Message
			earlier []transcript.Entry
			want    string
		}{
			{chat.Message{Root: "root"}, nil, "[The first message of this topic]\n> You: **News**"},
			{chat.Message{Root: "root"}, []transcript.Entry{{Summary: &transcript.Summary{}}}, ""},
			{chat.Message{Quotes: "unknown"}, nil, "[In reply to: a message that could not be read]"},
		} {
			if got := prepare(t, f, test.message, test.earlier...).Context; got != test.want {
				t.Errorf("the context is %q, want %q", got, test.want)
			}
		}
	})
}
