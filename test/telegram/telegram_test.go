package telegram_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"gatewayd/test/telegram"
)

const testTimeout = 30 * time.Second

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func get(url string) (status int, body string) {
	resp, err := http.Get(url)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

// start returns an emulator, a bot on it, and the library's client for that bot.
func start(t *testing.T, options ...bot.Option) (*telegram.Server, *telegram.Bot, *bot.Bot) {
	server := must(telegram.Listen("127.0.0.1:0"))
	t.Cleanup(server.Close)
	b := server.NewBot("helper_bot")
	return server, b, must(bot.New(b.Token, append(options, bot.WithServerURL(server.URL))...))
}

func TestTheClientLibraryWorksAgainstTheEmulator(t *testing.T) {
	updates := make(chan *models.Update)
	server, b, client := start(t, bot.WithDefaultHandler(func(_ context.Context, _ *bot.Bot, u *models.Update) { updates <- u }))
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() { client.Start(ctx); close(stopped) }()
	defer func() { stop(); <-stopped }()

	forum := server.NewForum("ann", b)
	topic := forum.NewTopic("plans")
	<-updates
	forum.Post(telegram.Draft{Text: "look", Mention: b, ThreadID: topic, File: &telegram.File{Name: "a.txt", Data: []byte("abc")}})
	m := (<-updates).Message
	if m.MessageThreadID != topic || m.ReplyToMessage.ForumTopicCreated == nil || m.CaptionEntities[0].Type != "mention" {
		t.Errorf("got %+v", m)
	}
	file := must(client.GetFile(ctx, &bot.GetFileParams{FileID: m.Document.FileID}))
	if _, data := get(client.FileDownloadLink(file)); data != "abc" {
		t.Errorf("downloaded %q", data)
	}

	keys := models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{{{Text: "Go", CallbackData: "go"}}}}
	sent := must(client.SendMessage(ctx, &bot.SendMessageParams{
		ChatID: forum.ID, MessageThreadID: topic, Text: "hi @bobby, a@bc.de", ReplyMarkup: keys,
	}))
	go func() {
		q := (<-updates).CallbackQuery
		answer := &bot.AnswerCallbackQueryParams{CallbackQueryID: q.ID, Text: q.Data + " " + q.From.Username}
		must(client.AnswerCallbackQuery(t.Context(), answer))
		updates <- nil
	}()
	if toast := must(forum.Click("cat", sent.ID, "Go")); toast != "go cat" {
		t.Errorf("toast %q", toast)
	}
	<-updates
	must(client.EditMessageText(ctx, &bot.EditMessageTextParams{ChatID: forum.ID, MessageID: sent.ID, Text: "bye"}))
	upload := &models.InputFileUpload{Filename: "b.txt", Data: bytes.NewReader([]byte("b"))}
	must(client.SendDocument(ctx, &bot.SendDocumentParams{ChatID: forum.ID, Document: upload}))
	seen := forum.Messages()
	got := seen[1]
	if got.Text != "bye" || got.Buttons != nil || !slices.Equal(got.Notified, []string{"@bobby"}) || seen[2].File.Name != "b.txt" {
		t.Errorf("people see %+v", seen)
	}
	if !b.WaitConfirmed(testTimeout) || b.Confirmed() == 0 {
		t.Error("the updates were not confirmed")
	}
}

func TestLimits(t *testing.T) {
	_, b, client := start(t)
	ann := b.Direct("ann")
	entity := func(kind models.MessageEntityType, offset, length int) models.MessageEntity {
		return models.MessageEntity{Type: kind, Offset: offset, Length: length}
	}
	for want, p := range map[string]bot.SendMessageParams{
		"too long":          {Text: strings.Repeat("😀", 2049)},
		"empty":             {Text: " "},
		"after the end":     {Text: "ab", Entities: []models.MessageEntity{entity("bold", 1, 2)}},
		"middle":            {Text: "😀", Entities: []models.MessageEntity{entity("bold", 0, 1)}},
		"nested":            {Text: "abc", Entities: []models.MessageEntity{entity("bold", 0, 3), entity("code", 1, 1)}},
		"thread not found":  {Text: "a", MessageThreadID: 9},
		"replied not found": {Text: "a", ReplyParameters: &models.ReplyParameters{MessageID: 9}},
	} {
		p.ChatID = ann.ID
		if _, err := client.SendMessage(t.Context(), &p); !errors.Is(err, bot.ErrorBadRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestRateLimits(t *testing.T) {
	server, b, client := start(t)
	server.EnforceRateLimits()
	group := server.NewGroup("ann", b)
	var err error
	for i := 0; i <= 20 && err == nil; i++ {
		_, err = client.SendMessage(t.Context(), &bot.SendMessageParams{ChatID: group.ID, Text: "a"})
	}
	if limited, ok := errors.AsType[*bot.TooManyRequestsError](err); !ok || limited.RetryAfter == 0 {
		t.Errorf("got %v", err)
	}
}

func TestANewPollEndsTheOldOne(t *testing.T) {
	server, b, _ := start(t)
	poll := func(timeout string) int {
		status, _ := get(server.URL + "/bot" + b.Token + "/getUpdates?timeout=" + timeout)
		return status
	}
	first := make(chan int)
	go func() { first <- poll("60") }()
	b.WaitPolling(testTimeout)
	secondStatus := poll("0")
	firstStatus := <-first
	if firstStatus != http.StatusConflict || secondStatus != http.StatusOK {
		t.Errorf("the polls got %d and %d", firstStatus, secondStatus)
	}
}

func TestPrivacyModeHidesMentions(t *testing.T) {
	server, b, _ := start(t)
	b.SetPrivacy(true)
	group := server.NewGroup("ann", b)
	group.Post(telegram.Draft{Text: "hi", Mention: b})
	group.Say("/help@helper_bot")
	if n := b.Pending(); n != 1 {
		t.Errorf("%d updates wait", n)
	}
}
