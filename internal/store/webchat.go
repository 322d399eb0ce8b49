package store

import (
	"bytes"
	"context"

	"gatewayd/internal/chat"
)

// WebChat stores the posts and drafts that the web chats show. All replicas share them.
type WebChat struct{ store *Store }

// WebChat returns the storage of the web chats.
func (s *Store) WebChat() WebChat { return WebChat{s} }

const postColumns = `id, post_key, at, body`

func scanPost(p *chat.Post) []any { return []any{&p.ID, &p.Key, (*millis)(&p.At), jsonColumn{p}} }

// Add stores a post, unless the chat already has a post with that key,
// and returns the stored post. The blobs of its file and its attachments then last as long as the post.
// Add also removes the chat's draft if that has the id draft.
func (w WebChat) Add(ctx context.Context, in chat.ChatID, p chat.Post, blob string, draft chat.PreviewState) (chat.Post, error) {
	return writeAndReturn(ctx, w.store, func(tx *Tx) (chat.Post, error) {
		// A chat's posts must commit in the order of their ids, or a reader that asks for later ids would miss one.
		if err := tx.serialize("board " + string(in)); err != nil {
			return chat.Post{}, err
		}
		if err := tx.endDraft(in, draft); err != nil {
			return chat.Post{}, err
		}
		err := tx.exec(`INSERT INTO posts (chat, post_key, at, body) VALUES ($1, $2, $3, $4)
			ON CONFLICT (chat, post_key) DO NOTHING`, in, p.Key, millis(tx.now), jsonColumn{p})
		if err != nil {
			return chat.Post{}, err
		}
		stored, err := queryOne(tx.Queries, scanPost, `SELECT `+postColumns+` FROM posts WHERE chat = $1 AND post_key = $2`, in, p.Key)
		if err != nil {
			return chat.Post{}, err
		}
		if err := tx.settleAttachments(p, stored); err != nil {
			return chat.Post{}, err
		}
		if blob == "" {
			return stored, nil
		}
		return stored, tx.keepBlobWithPost(blob, stored.ID)
	})
}

func (tx *Tx) keepBlobWithPost(blob string, post int64) error {
	return tx.exec(`UPDATE blobs SET post = $2, conversation = 0, expires_at = NULL WHERE id = $1`, blob, post)
}

// deletePost deletes a post, and makes the blobs of its files expire.
func (tx *Tx) deletePost(id int64) error {
	if err := tx.exec(`UPDATE blobs SET post = NULL, expires_at = 0 WHERE post = $1`, id); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM posts WHERE id = $1`, id)
}

// Posts returns up to limit of a chat's posts with ids above after, in order.
func (w WebChat) Posts(ctx context.Context, in chat.ChatID, after int64, limit int) ([]chat.Post, error) {
	return queryAll(w.store.Read(ctx), scanPost, `SELECT `+postColumns+` FROM posts
		WHERE chat = $1 AND id > $2 ORDER BY id LIMIT $3`, in, after, limit)
}

// PostsBefore returns up to limit of a chat's posts with ids below before, the latest first.
func (w WebChat) PostsBefore(ctx context.Context, in chat.ChatID, before int64, limit int) ([]chat.Post, error) {
	return queryAll(w.store.Read(ctx), scanPost, `SELECT `+postColumns+` FROM posts
		WHERE chat = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, in, before, limit)
}

// Has reports whether a chat has a post with this id.
func (w WebChat) Has(ctx context.Context, in chat.ChatID, id int64) (bool, error) {
	found, err := optional(queryOne(w.store.Read(ctx), scanValue[int64], `SELECT id FROM posts WHERE chat = $1 AND id = $2`, in, id))
	return found != 0, err
}

// Rewind returns the id to give Posts in order to get a chat's latest n posts.
func (w WebChat) Rewind(ctx context.Context, in chat.ChatID, n int) (int64, error) {
	return optional(queryOne(w.store.Read(ctx), scanValue[int64],
		`SELECT id FROM posts WHERE chat = $1 ORDER BY id DESC LIMIT 1 OFFSET $2`, in, n))
}

// File returns the name and content of a post's file. The content can be read for as long as ctx lasts.
func (w WebChat) File(ctx context.Context, in chat.ChatID, id int64) (chat.Upload, error) {
	var post chat.Post
	var whole []byte // the content of a file that schema 8 stored
	q := w.store.Read(ctx)
	file, err := queryOne(q, func(u *chat.Upload) []any { return []any{jsonColumn{&post}, &whole, &u.Blob} },
		`SELECT body, file, coalesce((SELECT min(id) FROM blobs WHERE post = $2), '') FROM posts WHERE chat = $1 AND id = $2`, in, id)
	if err != nil {
		return chat.Upload{}, err
	}
	file.Name = post.FileName
	switch {
	case post.FileName == "":
		err = ErrNotFound
	case file.Blob != "":
		file.Content, err = q.Blob(file.Blob)
	case len(whole) != post.FileSize:
		err = ErrNotFound
	default:
		file.Content = bytes.NewReader(whole)
	}
	return file, err
}

// SaveDraft replaces the chat's draft with d.
func (w WebChat) SaveDraft(ctx context.Context, in chat.ChatID, d chat.Draft) error {
	return w.store.Write(ctx, func(tx *Tx) error {
		tx.notify(Notice{WebChat: in})
		return tx.exec(`INSERT INTO drafts (chat, id, body) VALUES ($1, $2, $3)
			ON CONFLICT (chat) DO UPDATE SET id = excluded.id, body = excluded.body`, in, d.ID, jsonColumn{d})
	})
}

// Draft returns a chat's draft. The result has no ID if there is none.
func (w WebChat) Draft(ctx context.Context, in chat.ChatID) (chat.Draft, error) {
	return optional(queryOne(w.store.Read(ctx), func(d *chat.Draft) []any { return []any{&d.ID, jsonColumn{d}} },
		`SELECT id, body FROM drafts WHERE chat = $1`, in))
}

// EndDraft removes a chat's draft, unless another has replaced it.
func (w WebChat) EndDraft(ctx context.Context, in chat.ChatID, id chat.PreviewState) error {
	return w.store.Write(ctx, func(tx *Tx) error { return tx.endDraft(in, id) })
}

func (tx *Tx) endDraft(in chat.ChatID, id chat.PreviewState) error {
	tx.notify(Notice{WebChat: in})
	return tx.exec(`DELETE FROM drafts WHERE chat = $1 AND id = $2`, in, id)
}

// Watch calls fn when any replica changes a chat, until cancel is called. A call may be lost or repeated. fn must not block.
func (w WebChat) Watch(fn func(chat.ChatID)) (cancel func()) {
	return w.store.Subscribe(func(n Notice) {
		if n.WebChat != "" {
			fn(n.WebChat)
		}
	})
}
