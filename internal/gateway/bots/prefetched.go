package bots

import (
	"crypto/sha256"
	"fmt"

	"gatewayd/internal/chat"
)

// PrefetchedBlob returns the id of the blob that holds an attachment, if it was downloaded ahead of its turn.
func (b *Bot) PrefetchedBlob(a chat.Attachment) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", b.Name, a.Message, a.Key))
	return fmt.Sprintf("attachment-%x", sum[:16])
}
