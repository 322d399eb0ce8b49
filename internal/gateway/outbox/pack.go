package outbox

import (
	"crypto/rand"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/markdown"
	"gatewayd/internal/store"
)

const (
	// maxTextParts is how many messages a reply's text may take. The rest goes as one file.
	maxTextParts = 10
	// maxStoppedParts is maxTextParts for what a turn had written when a person stopped it.
	maxStoppedParts = 2
	// firstTrialBytes is how much of a text is split first, to learn whether it takes too many parts.
	firstTrialBytes = 64 << 10
)

var (
	restInFile = i18n.Phrase{
		English: "(This is too long for the chat. The rest is in the file that follows.)",
		Chinese: "（内容太长，其余部分见随后的文件。）",
	}
	restFileName = i18n.Phrase{English: "rest-of-the-answer.md", Chinese: "回答的其余部分.md"}
)

// Pack redacts a reply and splits it into parts, ready for [store.Tx.Enqueue]. A reply with no key is given a random one.
func (o *Outbox) Pack(conversation int64, r chat.Reply) store.OutboxReply {
	return o.pack(conversation, r, maxTextParts)
}

// PackStopped is [Outbox.Pack] for the last reply of a turn that a person has stopped, who wants few more messages.
func (o *Outbox) PackStopped(conversation int64, r chat.Reply) store.OutboxReply {
	return o.pack(conversation, r, maxStoppedParts)
}

// Post packs and enqueues a control reply, which goes before any answer. It is for replies short enough to be split inside a transaction.
func (o *Outbox) Post(tx *store.Tx, conversation int64, r chat.Reply) error {
	reply := o.Pack(conversation, r)
	reply.Urgent = true
	return tx.Enqueue(reply)
}

func (o *Outbox) pack(conversation int64, r chat.Reply, maxParts int) store.OutboxReply {
	if r.Key == "" {
		r.Key = rand.Text()
	}
	r.Text = o.options.Redact(r.Text)
	if r.Card != nil {
		r.Card = new(*r.Card)
		r.Card.Text = o.options.Redact(r.Card.Text)
	}
	parts := withThumbs(withMentions(o.split(r, maxParts), r.Mentions), r.Thumbs)
	if r.Card != nil {
		markRequired(parts)
	}
	return store.OutboxReply{
		Bot:          o.options.Bot,
		Lane:         laneOf(r.To),
		Key:          r.Key,
		Conversation: conversation,
		Language:     r.Language,
		Parts:        parts,
	}
}

func markRequired(parts []chat.Part) {
	for i := range parts {
		parts[i].Required = true
	}
}

// withMentions gives the people whom a reply mentions to each of its parts that has text.
func withMentions(parts []chat.Part, people []chat.UserID) []chat.Part {
	for i := range parts {
		if parts[i].Text != "" {
			parts[i].Mentions = people
		}
	}
	return parts
}

// withThumbs gives a reply's thumbs to the last of its parts that has text, and to no other.
func withThumbs(parts []chat.Part, thumbs chat.Thumbs) []chat.Part {
	for i := len(parts) - 1; i >= 0; i-- {
		parts[i].Thumbs = ""
		if parts[i].Text != "" {
			parts[i].Thumbs = thumbs
			thumbs = ""
		}
	}
	return parts
}

// split returns a reply's parts, of which at most maxParts show its text. What does not fit in those
// goes as a file. Trials of growing size keep the cost in proportion to the text that the chat will show.
func (o *Outbox) split(r chat.Reply, maxParts int) []chat.Part {
	if r.File != nil { // a reply has one file at most
		return o.options.Sender.Split(r)
	}
	for size := firstTrialBytes; ; size *= 4 {
		trial := r
		trial.Text, _ = markdown.Cut(r.Text, size)
		parts := o.options.Sender.Split(trial)
		if count := countText(parts); count > maxParts {
			return o.splitWithFile(r, len(trial.Text)*maxParts/count, maxParts)
		}
		if size >= len(r.Text) {
			return parts
		}
	}
}

// splitWithFile shows at most size bytes of a reply's text, or fewer if those take more than maxParts, and puts the rest in a file.
func (o *Outbox) splitWithFile(r chat.Reply, size, maxParts int) []chat.Part {
	for {
		head, rest := markdown.Cut(r.Text, max(size, 1))
		short := r
		short.Text = i18n.Paragraphs(head, restInFile.In(r.Language))
		short.File = &chat.Upload{Name: restFileName.In(r.Language), Blob: rand.Text(), Content: strings.NewReader(rest)}
		parts := o.options.Sender.Split(short)
		if countText(parts) <= maxParts || size == 0 {
			return parts
		}
		size = size * 9 / 10
	}
}

func countText(parts []chat.Part) (count int) {
	for _, part := range parts {
		if part.Text != "" {
			count++
		}
	}
	return count
}
