package store

import (
	"strings"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

func TestRepeatedPostKeepsOnlyItsFirstAttachmentsUntilItExpires(t *testing.T) {
	s := open(t)
	chats := s.WebChat()
	var post chat.Post
	for _, content := range []string{"first", "again"} {
		blob, err := chats.Stage(t.Context(), strings.NewReader(content))
		check(t, err)
		post, err = chats.Add(t.Context(), "c", chat.Post{Key: "k", Attachments: []chat.PostAttachment{{Name: "a", Size: 5, Blob: blob}}}, "", "")
		check(t, err)
	}
	check(t, s.PurgeBlobs(t.Context()))
	expectRows(t, s, `SELECT id FROM blobs`, post.Attachments[0].Blob)
	file, err := chats.Attachment(t.Context(), "c", post.ID, 0)
	check(t, err)
	expectContent(t, file.Content, []byte("first"))

	_, err = s.ExpirePosts(t.Context(), s.Now().Add(time.Hour))
	check(t, err)
	check(t, s.PurgeBlobs(t.Context()))
	expectRows(t, s, `SELECT id FROM blobs UNION ALL SELECT blob_id FROM blob_pieces`)
}
