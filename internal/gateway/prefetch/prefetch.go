// Package prefetch copies attachments into the store right after their message is committed, for a platform whose
// links expire. Their turn then finds them however long it waits, and on whichever replica it runs or resumes.
package prefetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

const (
	// maxAhead bounds the downloads of one bot that no turn is waiting for yet.
	maxAhead = 8
	// maxAttempts is how often a download is tried.
	maxAttempts = 3
)

var backoff = outbound.Backoff{First: 500 * time.Millisecond, Max: 2 * time.Second}

// Options configure a [Fetcher].
type Options struct {
	Bot     chat.BotID
	Adapter chat.Adapter
	Store   *store.Store
	Disk    *workspace.Disk
	Log     *zap.Logger
}

// Fetcher copies one bot's attachments. It implements [chat.Downloader].
type Fetcher struct {
	options Options
	source  chat.ExpiringDownloader
	// ctx ends at Stop.
	ctx     context.Context
	cancel  context.CancelFunc
	slots   chan struct{}
	running sync.WaitGroup

	mu        sync.Mutex
	transfers map[string]*transfer // by blob
}

// A transfer is the copying of one attachment, from before its message's commit until it has succeeded or failed.
type transfer struct {
	attachment chat.Attachment
	target     store.AttachmentCopy
	limit      int64
	// wanted has a signal once a turn is waiting for the attachment.
	wanted chan struct{}
	ended  chan struct{}
}

// New returns a fetcher, or nil if the adapter's links do not expire. Only Stop ends it; ctx does not.
func New(ctx context.Context, options Options) *Fetcher {
	source, expires := options.Adapter.(chat.ExpiringDownloader)
	if !expires {
		return nil
	}
	f := &Fetcher{options: options, source: source, slots: make(chan struct{}, maxAhead), transfers: map[string]*transfer{}}
	f.ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
	return f
}

// Stop ends the downloads and waits for them. It does nothing on a nil Fetcher.
func (f *Fetcher) Stop() {
	if f == nil {
		return
	}
	f.mu.Lock()
	f.cancel()
	f.mu.Unlock()
	f.running.Wait()
}

// Expect announces the attachments of a message and of the one that it quotes, each of up to limit bytes.
// Call it before the message's commit, which may start its turn. Call decide once after that commit: it starts
// the downloads if the message was accepted.
func (f *Fetcher) Expect(m chat.Message, limit int64) (decide func(accepted bool)) {
	attachments := m.Attachments
	if m.Quoted != nil {
		attachments = slices.Concat(attachments, m.Quoted.Attachments)
	}
	var transfers []*transfer
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, a := range attachments {
		target := store.AttachmentCopy{Blob: f.blobOf(a), Bot: f.options.Bot, Message: m.ID, Quota: f.options.Disk.PrivateQuota()}
		if f.transfers[target.Blob] == nil {
			t := &transfer{attachment: a, target: target, limit: limit, wanted: make(chan struct{}, 1), ended: make(chan struct{})}
			f.transfers[target.Blob] = t
			transfers = append(transfers, t)
		}
	}
	return func(accepted bool) {
		f.mu.Lock()
		defer f.mu.Unlock()
		for _, t := range transfers {
			if accepted && f.ctx.Err() == nil {
				f.running.Go(func() { f.run(t) })
			} else {
				f.endLocked(t)
			}
		}
	}
}

// Download reads the store's copy of an attachment, and first waits for it if this process is making it.
// Without a copy it tries the platform's link.
func (f *Fetcher) Download(ctx context.Context, a chat.Attachment, w io.Writer, limit int64) error {
	blob := f.blobOf(a)
	if err := f.await(ctx, blob); err != nil {
		return err
	}
	content, err := f.options.Store.Read(ctx).Blob(blob)
	if err != nil {
		return f.source.Download(ctx, a, w, limit)
	}
	if content.Size() > limit {
		return chat.ErrTooLarge
	}
	_, err = io.Copy(w, io.NewSectionReader(content, 0, content.Size()))
	return err
}

// blobOf returns the id of the blob for an attachment. It is a storage format.
func (f *Fetcher) blobOf(a chat.Attachment) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %s", f.options.Bot, a.Message, a.Key))
	return fmt.Sprintf("attachment-%x", sum[:16])
}

// await waits for the transfer to a blob, if there is one, and lets it start without a slot.
func (f *Fetcher) await(ctx context.Context, blob string) error {
	f.mu.Lock()
	t := f.transfers[blob]
	f.mu.Unlock()
	if t == nil {
		return nil
	}
	select {
	case t.wanted <- struct{}{}:
	default:
	}
	select {
	case <-t.ended:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *Fetcher) run(t *transfer) {
	err := f.copy(t)
	log := f.options.Log.With(zap.String("message", string(t.target.Message)))
	switch {
	case err == nil:
		log.Debug("downloaded an attachment ahead of its turn")
	case errors.Is(err, chat.ErrTooLarge), errors.Is(err, store.ErrCopyNotNeeded), f.ctx.Err() != nil:
	default:
		log.Warn("cannot download an attachment ahead of its turn", zap.Error(err))
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.endLocked(t)
}

func (f *Fetcher) endLocked(t *transfer) {
	delete(f.transfers, t.target.Blob)
	close(t.ended)
}

// copy downloads an attachment into the store, as soon as there is a slot or a turn wants it.
func (f *Fetcher) copy(t *transfer) error {
	ctx, cancel := context.WithTimeout(f.ctx, f.source.LinkLifetime())
	defer cancel()
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-t.wanted:
	case <-ctx.Done():
		return ctx.Err()
	}
	for attempt := 1; ; attempt++ {
		err := f.options.Store.SaveAttachmentCopy(ctx, t.target, func(w io.Writer) error {
			return f.source.Download(ctx, t.attachment, reserveWriter{w, f.options.Disk}, t.limit)
		})
		if !worthRetrying(err) || attempt == maxAttempts {
			return err
		}
		if !outbound.Sleep(ctx, backoff.After(attempt)) {
			return err
		}
	}
}

func worthRetrying(err error) bool {
	_, diskFull := errors.AsType[*workspace.FullError](err)
	overLimit := diskFull || errors.Is(err, chat.ErrTooLarge) || errors.Is(err, store.ErrCopiesOverQuota)
	return err != nil && !overLimit && !errors.Is(err, store.ErrCopyNotNeeded)
}

// A reserveWriter refuses a write that would reach into the disk's reserve, since the store may be on that disk.
type reserveWriter struct {
	w    io.Writer
	disk *workspace.Disk
}

func (r reserveWriter) Write(p []byte) (int, error) {
	if err := r.disk.CheckReserve(int64(len(p))); err != nil {
		return 0, err
	}
	return r.w.Write(p)
}
