package people

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
)

// Operators see and search the names of groups, and of people who wrote without starting a turn. No turn
// needs those stored, so they are looked up only when an operator's page is about to show or search them.

const (
	// parallelNameLookups is enough to fill one of Feishu's calls for names, and leaves most of the rate limit to turns.
	parallelNameLookups = 10
	// itemsPerScan is how many inbox items one query reads in the search for names that are missing.
	itemsPerScan = 2000
)

// LearnNames stores the names of the senders and groups of some messages, where they are missing or old.
// It waits until ctx ends, and the look-ups go on after that.
func (d *Directory) LearnNames(ctx context.Context, messages []chat.Message) {
	l := d.learning.start(d.lastLearning.Add(1), func(ctx context.Context) (struct{}, error) {
		return struct{}{}, d.learnNames(ctx, messages)
	})
	_, _ = l.wait(ctx) // a row whose name is late shows an id
}

// LearnAllNames is [Directory.LearnNames] for every message in the inbox and for everyone who gave a rating.
// It reports whether it has finished before ctx ended.
func (d *Directory) LearnAllNames(ctx context.Context) (finished bool) {
	const wholeInbox = 0 // a key that LearnNames never uses
	l := d.learning.start(wholeInbox, func(ctx context.Context) (struct{}, error) { return struct{}{}, d.scan(ctx) })
	_, err := l.wait(ctx)
	return err == nil
}

// scan learns the names in what has arrived since the last scan.
func (d *Directory) scan(ctx context.Context) error {
	if err := d.scanRatings(ctx); err != nil {
		return err
	}
	return d.scanInbox(ctx)
}

// scanRatings finds those who pressed a thumb or reacted with one, and may never have written a message.
func (d *Directory) scanRatings(ctx context.Context) error {
	for {
		ratings, err := d.store.Read(ctx).RatingsAfter(d.bot, d.scannedRating, itemsPerScan)
		if err != nil || len(ratings) == 0 {
			return err
		}
		messages := make([]chat.Message, len(ratings))
		for i, rating := range ratings {
			messages[i].Sender.ID = rating.Person
		}
		if err := d.learnNames(ctx, messages); err != nil {
			return err
		}
		d.scannedRating = ratings[len(ratings)-1].ID
	}
}

func (d *Directory) scanInbox(ctx context.Context) error {
	for {
		items, err := d.store.Read(ctx).LatestPerSender(d.bot, d.scannedItem, itemsPerScan)
		if err != nil || len(items) == 0 {
			return err
		}
		messages := make([]chat.Message, len(items))
		for i, item := range items {
			messages[i] = item.Message
		}
		if err := d.learnNames(ctx, messages); err != nil {
			return err
		}
		d.scannedItem = items[len(items)-1].ID
	}
}

// learnNames goes on after a look-up fails, and returns the first error.
func (d *Directory) learnNames(ctx context.Context, messages []chat.Message) error {
	var lookups errgroup.Group
	lookups.SetLimit(parallelNameLookups)
	for _, name := range d.namesIn(messages) {
		stored, err := d.store.Read(ctx).Name(d.bot, name.ID)
		if err != nil {
			return cmp.Or(lookups.Wait(), err)
		}
		inDirectory := stored.Text != "" && stored.LookedUp.IsZero() // the person's own requests refresh it
		if !inDirectory && d.isDue(stored.Text, stored.LookedUp) {
			lookups.Go(func() error { return d.learnName(ctx, name) })
		}
	}
	return lookups.Wait()
}

// namesIn lists the senders and groups of messages once each, with the name that a message gives them, if any.
func (d *Directory) namesIn(messages []chat.Message) []store.Name {
	var names []store.Name
	places := map[string]int{}
	add := func(kind store.NameKind, id, text string) {
		if at, seen := places[id]; seen {
			names[at].Text = cmp.Or(text, names[at].Text)
			return
		}
		places[id] = len(names)
		names = append(names, store.Name{Bot: d.bot, ID: id, Kind: kind, Text: text})
	}
	for _, m := range messages {
		if m.Sender.ID == "" || m.Sender.ID.IsOperator() { // erased, or made up by the gateway
			continue
		}
		if isOnPlatform(m.Sender) || m.Sender.Name != "" {
			add(store.PersonName, string(m.Sender.ID), m.Sender.Name)
		}
		if !m.Direct && m.Chat != "" {
			add(store.GroupName, string(m.Chat), m.ChatName)
		}
	}
	return names
}

// learnName asks the platform for a name, if it can be asked, and stores the outcome.
func (d *Directory) learnName(ctx context.Context, name store.Name) error {
	var found string
	var err error
	if namer, ok := d.adapter.(chat.Namer); ok && name.Kind == store.PersonName {
		found, err = namer.NameOf(ctx, chat.UserID(name.ID))
	}
	if namer, ok := d.adapter.(chat.ChatNamer); ok && name.Kind == store.GroupName {
		found, err = namer.ChatName(ctx, chat.ChatID(name.ID))
	}
	if err != nil {
		return err
	}
	name.Text = CleanName(cmp.Or(found, name.Text))
	return d.save(ctx, func(tx *store.Tx) error { return tx.SaveLookedUpName(name) })
}

// isDue reports whether a name that was looked up at some time is to be looked up again.
func (d *Directory) isDue(name string, lookedUp time.Time) bool {
	life := profileLife
	if name == "" {
		life = namelessProfileLife
	}
	return d.store.Now().Sub(lookedUp).Abs() >= life // the clock may have been set back
}
