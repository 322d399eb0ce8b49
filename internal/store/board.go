package store

import (
	"context"
	"errors"

	"gatewayd/internal/chat"
)

// WebChat holds what the web chat shows. Every replica sees the same one.
type WebChat struct{ store *Store }

// WebChat returns the web chat's board.
func (s *Store) WebChat() WebChat { return WebChat{s} }

const postColumns = `id, post_key, at, body`

func scanPost(p *chat.Post) []any { return []any{&p.ID, &p.Key, (*millis)(&p.At), document{p}} }

// Add stores a post with the content of its file, unless the chat has one with
// that key, and returns the one that is stored. With it goes the draft that it ends, if any.
func (b WebChat) Add(ctx context.Context, in chat.ChatID, p chat.Post, file []byte, ends chat.PreviewState) (stored chat.Post, err error) {
	err = b.store.Write(ctx, func(tx *Tx) error {
		// Ids must become visible in order, or a reader would pass one by.
		if err := tx.serialize("board " + string(in)); err != nil {
			return err
		}
		err := errors.Join(tx.endDraft(in, ends), tx.exec(`INSERT INTO posts (chat, post_key, at, body, file) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (chat, post_key) DO NOTHING`, in, p.Key, millis(tx.now), document{p}, file))
		if err == nil {
			stored, err = one(tx.Queries, scanPost, `SELECT `+postColumns+` FROM posts WHERE chat = $1 AND post_key = $2`, in, p.Key)
		}
		return err
	})
	return stored, err
}

// Posts returns up to limit of a chat's posts with ids above after, in order.
func (b WebChat) Posts(ctx context.Context, in chat.ChatID, after int64, limit int) ([]chat.Post, error) {
	return all(b.store.Read(ctx), scanPost, `SELECT `+postColumns+` FROM posts WHERE chat = $1 AND id > $2 ORDER BY id LIMIT $3`, in, after, limit)
}

// Rewind returns the id after which a chat's latest n posts come.
func (b WebChat) Rewind(ctx context.Context, in chat.ChatID, n int) (int64, error) {
	return optional(one(b.store.Read(ctx), scanValue[int64], `SELECT id FROM posts WHERE chat = $1 ORDER BY id DESC LIMIT 1 OFFSET $2`, in, n))
}

// File returns the name and content of a post's file.
func (b WebChat) File(ctx context.Context, in chat.ChatID, id int64) (chat.Upload, error) {
	var post chat.Post
	file, err := one(b.store.Read(ctx), func(u *chat.Upload) []any { return []any{document{&post}, &u.Data} },
		`SELECT body, file FROM posts WHERE chat = $1 AND id = $2`, in, id)
	if file.Name = post.FileName; err == nil && file.Name == "" {
		err = ErrNotFound
	}
	return file, err
}

// SaveDraft makes d the chat's draft.
func (b WebChat) SaveDraft(ctx context.Context, in chat.ChatID, d chat.Draft) error {
	return b.store.Write(ctx, func(tx *Tx) error {
		tx.notify(Notice{Board: in})
		return tx.exec(`INSERT INTO drafts (chat, id, body) VALUES ($1, $2, $3)
			ON CONFLICT (chat) DO UPDATE SET id = excluded.id, body = excluded.body`, in, d.ID, document{d})
	})
}

// Draft returns a chat's draft, which has no ID if there is none.
func (b WebChat) Draft(ctx context.Context, in chat.ChatID) (chat.Draft, error) {
	return optional(one(b.store.Read(ctx), func(d *chat.Draft) []any { return []any{&d.ID, document{d}} },
		`SELECT id, body FROM drafts WHERE chat = $1`, in))
}

// EndDraft removes a chat's draft, unless a later one has taken its place.
func (b WebChat) EndDraft(ctx context.Context, in chat.ChatID, id chat.PreviewState) error {
	return b.store.Write(ctx, func(tx *Tx) error { return tx.endDraft(in, id) })
}

func (tx *Tx) endDraft(in chat.ChatID, id chat.PreviewState) error {
	tx.notify(Notice{Board: in})
	return tx.exec(`DELETE FROM drafts WHERE chat = $1 AND id = $2`, in, id)
}

// Watch hints at each change to a chat, by any replica, until cancel is called. fn must not block.
func (b WebChat) Watch(fn func(chat.ChatID)) (cancel func()) {
	return b.store.Subscribe(func(n Notice) {
		if n.Board != "" {
			fn(n.Board)
		}
	})
}
