package erasure

import (
	"context"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
)

// Counts says what an erasure removes.
type Counts struct {
	// Found is false if nothing is stored under the person's id.
	Found bool `json:"found"`
	// Conversations counts the person's own conversations, which are deleted whole with their private workspaces.
	Conversations int `json:"conversations"`
	// Turns and Summaries count what is deleted from conversations that other people share.
	Turns     int `json:"turns"`
	Summaries int `json:"summaries"`
	// Quotes counts other people's requests and tool results that quote or forward the person's words, and are blanked.
	Quotes int `json:"quotes"`
	// Answers counts other people's turns in which what the bot wrote is blanked, because it had the person's words in view.
	Answers int `json:"answers"`
	// Tasks counts other people's tasks that had those words in view, and lose their results and files.
	Tasks int `json:"tasks"`
	// Messages counts the inbox items of which only the id is left, so that a redelivery is still recognised.
	Messages int `json:"messages"`
	// Memories counts the facts that the person had the bot remember, in any scope, and those that blanked answers stored.
	Memories  int `json:"memories"`
	Schedules int `json:"schedules"`
	// SchedulesKept counts other people's jobs that blanked answers added. They stay, although their prompts may repeat the words.
	SchedulesKept int `json:"schedules_kept"`
}

// Report says what an erasure has removed.
type Report struct {
	Counts
	// Replies counts the replies that were deleted before they had been delivered.
	Replies int `json:"replies"`
	// Files counts the files deleted from workspaces that other people share.
	Files int `json:"files"`
	// Overwritten means that the database's files no longer hold the erased bytes. It is never set on PostgreSQL.
	Overwritten bool `json:"overwritten"`
}

// Preview counts what [Erase] would remove now. It changes nothing.
func Preview(ctx context.Context, db *store.Store, bot *bots.Bot, person chat.UserID) (Counts, error) {
	e := newEraser(db, bot, person)
	if err := e.findConversations(ctx); err != nil {
		return Counts{}, err
	}
	if err := e.findQuotesElsewhere(ctx); err != nil {
		return Counts{}, err
	}
	rows, err := db.Read(ctx).CountPersonalRows(bot.Name, person, e.directChats...)
	if err != nil {
		return Counts{}, err
	}
	counts := Counts{Found: rows.Others, Messages: rows.Messages, Memories: rows.Facts, Schedules: rows.Jobs}
	for _, in := range e.chats {
		cp, err := e.planChat(ctx, in)
		if err != nil {
			return Counts{}, err
		}
		cp.addTo(&counts)
	}
	counts.Found = counts != Counts{}
	return counts, nil
}
