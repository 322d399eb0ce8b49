package scenarios

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/rig"
)

// prompted checks how often the prompt that asked question n holds each text.
func (s *scene) prompted(n int, want map[string]int) {
	s.t.Helper()
	prompt := s.promptFor(n)
	for text, times := range want {
		if got := strings.Count(prompt, text); got != times {
			s.t.Errorf("the prompt holds %q %d times, want %d:\n%s", text, got, times, prompt)
		}
	}
}

// acked waits until the gateway has stored these events.
func (s *scene) acked(events []*feishu.Event) {
	s.t.Helper()
	for _, e := range events {
		if !eventually(patience, e.Acked) {
			s.t.Fatalf("an event was not acknowledged: %v", e.Acks())
		}
	}
}

func (s *scene) modelCalls(want int) {
	s.t.Helper()
	if got := len(s.Model.Requests()); got != want {
		s.t.Errorf("%d model calls, want %d", got, want)
	}
}

func upload(from, name, content string) feishu.Draft {
	return feishu.Draft{From: from, File: &feishu.File{Name: name, Data: []byte(content)}}
}

func TestAttachmentsWaitForTheirText(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.batch_window": "1m", "bots.main.max_attachment_mb": 1, "models.main.vision": true}})
	var picture bytes.Buffer
	s.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	for _, draft := range []feishu.Draft{
		{Image: picture.Bytes()},
		upload("", "../../报告.txt", "\xd6\xd0\xce\xc4\xc4\xda\xc8\xdd"), // GBK
		upload("", "wide.txt", "\xff\xfeW\x00I\x00D\x00E\x00"),
		upload("", "huge.bin", strings.Repeat("x", 1<<20+1)),
	} {
		s.acked(s.dm.Post(draft).Events)
	}
	s.ask(1)
	s.modelCalls(1)
	s.prompted(1, map[string]int{`"../../报告.txt"`: 1, "中文内容": 1, "WIDE": 1, "over the limit of 1 MB": 1})
	images := 0
	for _, m := range s.Model.Requests()[0].Messages {
		images += m.Images
	}
	saved, err := filepath.Glob(filepath.Join(s.Workspace(), "attachments", "*", "[^.]*")) // a converted picture is hidden
	s.must(err)
	if images != 1 || len(saved) != 3 {
		t.Errorf("the model saw %d images, and the workspace holds %q", images, saved)
	}
}

func TestAttachmentWithoutTextIsAnswered(t *testing.T) {
	s := start(t, rig.Options{})
	s.dm.Post(upload("", "question.txt", question(1)))
	s.await(s.dm, 1, patience)
	saved, _ := filepath.Glob(filepath.Join(s.Workspace(), "attachments", "*", "question.txt"))
	if len(saved) != 1 {
		t.Fatalf("the workspace holds %q", saved)
	}
	if content, err := os.ReadFile(saved[0]); string(content) != question(1) {
		t.Errorf("the saved file holds %q (error: %v)", content, err)
	}
}

func TestUnreadableMessageGetsAPoliteAnswer(t *testing.T) {
	s := start(t, rig.Options{})
	s.dm.Post(feishu.Draft{Type: "sticker", Content: `{"file_key":"k"}`})
	s.awaitWords(s.dm, "cannot read this kind of message")
	s.modelCalls(0)
}

func TestUploadsComeWithALaterMention(t *testing.T) {
	s := start(t, rig.Options{})
	group := s.Feishu.NewGroup("alice", s.App)
	for _, draft := range []feishu.Draft{
		upload("alice", "a.txt", "FIRST"), upload("alice", "b.txt", "SECOND"), upload("bob", "c.txt", "BOBS"), upload("alice", "d.txt", "THIRD"),
	} {
		s.acked(group.Post(draft).Events)
	}
	s.killAndRestart()
	group.Post(feishu.Draft{Text: question(1), Mention: s.App})
	s.await(group, 1, patience)
	s.modelCalls(1)
	s.prompted(1, map[string]int{"FIRST": 1, "SECOND": 1, "THIRD": 1, "BOBS": 0})
}

func TestQuotesReachTheModel(t *testing.T) {
	s := start(t, rig.Options{})
	group := s.Feishu.NewGroup("alice", s.App)
	bobs := group.Post(feishu.Draft{From: "bob", Text: "the build is red"})
	group.Post(feishu.Draft{Text: question(1), Mention: s.App, ReplyTo: bobs.ID})
	s.await(group, 1, patience)
	s.prompted(1, map[string]int{"> bob: the build is red": 1, `"alice's chat"`: 1})

	const fetch = "GET /open-apis/im/v1/messages/{id}"
	s.awaitMetric(0, "gatewayd_outbox_oldest_age_seconds") // the answer's id is stored
	group.Post(feishu.Draft{Text: question(2), Mention: s.App, ReplyTo: fromBot(group)[0].ID})
	s.await(group, 2, patience)
	s.prompted(2, map[string]int{"> You: Here you are: " + answer(1): 1})
	if fetches := s.Feishu.Calls()[fetch]; fetches != 1 {
		t.Errorf("%d messages were fetched; the bot's own is in its store", fetches)
	}
}

func TestTopicBringsItsFirstMessageAndNoOtherTopic(t *testing.T) {
	s := start(t, rig.Options{})
	group := s.Feishu.NewTopicGroup("alice", s.App)
	group.Post(feishu.Draft{Text: question(1), Mention: s.App})
	s.await(group, 1, patience)
	topic := group.Post(feishu.Draft{From: "bob", Text: "the disk is full"})
	group.Post(feishu.Draft{Text: question(2), Mention: s.App, ReplyTo: topic.ID, OmitThreadID: true})
	s.await(group, 2, patience)
	s.prompted(2, map[string]int{"> bob: the disk is full": 1, question(1): 0})
}

func TestGroupContext(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{
		"bots.main.group_context": 2, "bots.main.allow_users": []string{feishu.OpenID("alice"), feishu.OpenID("bob")},
	}})
	group := s.Feishu.NewGroup("alice", s.App)
	for _, draft := range []feishu.Draft{
		{From: "bob", Text: "oldest"}, {From: "bob", Text: "lunch at noon"}, {From: "carol", Text: "unlisted"}, {From: "alice", Text: "or at one"},
	} {
		s.acked(group.Post(draft).Events)
	}
	group.Post(feishu.Draft{Text: question(1), Mention: s.App})
	s.await(group, 1, patience)
	s.prompted(1, map[string]int{
		") bob: lunch at noon\n> (": 1, ") alice: or at one": 1, "earlier ones are left out": 1, "oldest": 0, "unlisted": 0,
	})
}
