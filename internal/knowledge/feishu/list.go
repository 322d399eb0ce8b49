package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
	"time"

	"gatewayd/internal/knowledge"
	"gatewayd/internal/platforms/feishu/drive"
)

const (
	// maxItems bounds the documents and folders of one source, whose list is held in memory during a sync.
	maxItems = 200_000
	// maxGaps is how many failures end a listing, since in an outage every further call would wait in vain.
	maxGaps = 10
	// recentEdit is the age below which an edit may yet be followed by another with the same time, which
	// Feishu gives in seconds. It allows for a difference between Feishu's clock and this machine's.
	recentEdit = time.Minute

	accessAdvice = "put the bot in a group, and give that group access to the wiki space or the folder"
)

var (
	errTooManyItems = fmt.Errorf("it holds more than %d documents and folders; list smaller parts", maxItems)
	errEmptySpace   = errors.New("the app sees no page in it; " + accessAdvice)
)

// A place is an item with the titles of the folders or pages above it.
type place struct {
	drive.Item
	above string // empty, or ending in a slash
}

func (p place) title() string { return cmp.Or(strings.TrimSpace(p.Title), "Untitled") }

// isDocument reports whether the item has text of its own. A shortcut's is kept elsewhere, perhaps outside the source.
func (p place) isDocument() bool { return !p.Shortcut && p.Ref.Type != drive.Folder }

// List lists the documents, a level at a time. Any failure below the top is a gap that
// covers the whole source, because a missing document may have been moved into that part.
func (s Source) List(ctx context.Context, _ string) (knowledge.Listing, error) {
	queue, err := s.top(ctx)
	if err != nil {
		return knowledge.Listing{}, err
	}
	var listing knowledge.Listing
	for i := 0; i < len(queue); i++ {
		current := queue[i]
		if current.isDocument() {
			listing.Entries = append(listing.Entries, s.entryOf(current))
		}
		if len(listing.Gaps) == maxGaps {
			continue
		}
		name := current.above + current.title()
		children, err := s.children(ctx, current.Item, name+"/")
		if err != nil {
			err = fmt.Errorf("what is below %s could not be listed, and no document leaves the index until it can: %w", name, err)
			listing.Gaps = append(listing.Gaps, knowledge.Gap{Err: err})
		}
		queue = append(queue, children...)
		if len(queue) > maxItems {
			return knowledge.Listing{}, errTooManyItems
		}
	}
	return listing, ctx.Err()
}

// Probe lists only the top level, and returns how many items that has. Listing all of a large wiki takes many minutes.
func (s Source) Probe(ctx context.Context) (int, error) {
	top, err := s.top(ctx)
	return len(top), err
}

// top returns what is directly in a space or a folder, or else the page or the document that the link names.
func (s Source) top(ctx context.Context) ([]place, error) {
	root, err := drive.ParseLink(s.Link)
	if err != nil {
		return nil, err
	}
	client := drive.Client{Caller: s.Caller}
	var top []place
	var item drive.Item
	switch root.Type {
	case drive.Space, drive.Folder:
		top, err = s.children(ctx, drive.Item{Ref: root, HasChildren: true}, "")
	case drive.Wiki:
		item, err = client.Resolve(ctx, root)
		item.Shortcut = false // the operator has asked for what it points to
		top = []place{{Item: item}}
	default:
		item, err = client.Stat(ctx, root)
		top = []place{{Item: item}}
	}
	switch {
	case drive.IsDenied(err):
		return nil, fmt.Errorf("the app may not open it; %s (%w)", accessAdvice, err)
	case drive.IsGone(err):
		return nil, fmt.Errorf("it does not exist, or was deleted; correct or remove its link (%w)", err)
	case err != nil:
		return nil, err
	case root.Type == drive.Space && len(top) == 0: // Feishu leaves out, with no error, the pages that the app may not see
		return nil, errEmptySpace
	}
	return top, nil
}

func (s Source) children(ctx context.Context, parent drive.Item, above string) ([]place, error) {
	items, err := drive.Client{Caller: s.Caller}.Children(ctx, parent)
	if err != nil {
		return nil, err
	}
	places := make([]place, len(items))
	for i, item := range items {
		places[i] = place{Item: item, above: above}
	}
	return places, nil
}

func (s Source) entryOf(p place) knowledge.Entry {
	entry := knowledge.Entry{
		Key: keyOf(p.Ref), Version: strconv.FormatInt(p.Edited.Unix(), 10),
		Path: p.above + p.title(), Title: p.title(), Link: p.Link(drive.Site(s.Link)),
	}
	if p.Ref.Type == drive.File {
		entry.Title = strings.TrimSuffix(entry.Title, path.Ext(entry.Title))
	}
	if time.Since(p.Edited) < recentEdit {
		entry.Version += " recent" // so a later sync reads it once more
	}
	return entry
}
