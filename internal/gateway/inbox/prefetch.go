package inbox

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

const (
	// maxPrefetches bounds the attachments that one bot downloads ahead of their turns at any moment.
	maxPrefetches = 8
	// prefetchLifetime is how long the store keeps an attachment whose turn has not come.
	prefetchLifetime = 24 * time.Hour
)

// A prefetcher copies attachments into the store right after their message is committed, for a platform
// whose links expire. Their turn then finds them however long it waits, and on whichever replica it runs.
type prefetcher struct {
	store *store.Store
	// ctx ends when the sink is closed.
	ctx   context.Context
	slots chan struct{}

	mu      sync.Mutex // orders start and wait
	running sync.WaitGroup
}

func newPrefetcher(ctx context.Context, s *store.Store) *prefetcher {
	return &prefetcher{store: s, ctx: ctx, slots: make(chan struct{}, maxPrefetches)}
}

// start begins to copy the attachments of a message and of the one that it quotes, if the bot's links expire.
func (p *prefetcher) start(bot *bots.Bot, conversation int64, m chat.Message) {
	downloader, expires := bot.Adapter.(chat.ExpiringDownloader)
	if !expires {
		return
	}
	attachments := m.Attachments
	if m.Quoted != nil {
		attachments = slices.Concat(attachments, m.Quoted.Attachments)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return
	}
	for _, a := range attachments {
		p.running.Go(func() {
			err := p.copy(bot, downloader, conversation, a)
			log := bot.Log.With(zap.String("message", string(m.ID)))
			if err == nil {
				log.Debug("downloaded an attachment ahead of its turn")
			} else if !errors.Is(err, chat.ErrTooLarge) && p.ctx.Err() == nil {
				log.Warn("cannot download an attachment ahead of its turn", zap.Error(err))
			}
		})
	}
}

func (p *prefetcher) copy(bot *bots.Bot, downloader chat.ExpiringDownloader, conversation int64, a chat.Attachment) error {
	ctx, cancel := context.WithTimeout(p.ctx, downloader.LinkLifetime())
	defer cancel()
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	limit := int64(bot.Config.MaxAttachmentMB) << 20
	return p.store.SaveBlob(ctx, conversation, bot.PrefetchedBlob(a), prefetchLifetime, func(w io.Writer) error {
		return downloader.Download(ctx, a, reserveKeeper{w, bot.Disk}, limit)
	})
}

// A reserveKeeper refuses a write that would reach into the disk's reserve, since the store may be on that disk.
type reserveKeeper struct {
	w    io.Writer
	disk *workspace.Disk
}

func (k reserveKeeper) Write(p []byte) (int, error) {
	if err := k.disk.CheckReserve(int64(len(p))); err != nil {
		return 0, err
	}
	return k.w.Write(p)
}

// wait waits for every download. Call it once the prefetcher's context has ended.
func (p *prefetcher) wait() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running.Wait()
}
