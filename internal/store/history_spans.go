package store

import (
	"iter"
	"math"
	"strings"

	"gatewayd/internal/fulltext"
	"gatewayd/internal/transcript"
)

// The history index covers what people and the bot have said. It only tells a search which entries it need not
// read: the search still decides what matches, and who may see it. What the index lacks is simply read.
const (
	// spanEntries is the most entries in a span. Larger spans make a smaller index, which rules out less.
	spanEntries = 16
	// maxSpanBytes is the most text of a span that is indexed. Every search reads a span that has more.
	maxSpanBytes = 256 << 10
)

var historyIndex = textIndex{name: "history", substrings: true, items: historyItems}

// An entryRange is the entries of a conversation with ids from first to last.
type entryRange struct{ first, last transcript.ID }

// A span is one item of the history index.
type span struct {
	id, conversation int64
	entryRange
}

const spanColumns = `id, conversation, first_entry, last_entry`

func scanSpan(s *span) []any { return []any{&s.id, &s.conversation, &s.first, &s.last} }

// lastSpanned is the expression for the last entry of a conversation that is in a span, or zero.
const lastSpanned = `coalesce((SELECT max(s.last_entry) FROM history_spans s WHERE s.conversation = conversations.id), 0)`

func historyItems(q Queries, after, through int64) iter.Seq2[fulltext.Item, error] {
	spans := paged(func(last span) ([]span, error) {
		return queryAll(q, scanSpan, `SELECT `+spanColumns+` FROM history_spans WHERE id > $1 AND id <= $2 ORDER BY id LIMIT 256`,
			max(after, last.id), through)
	})
	return func(yield func(fulltext.Item, error) bool) {
		for s, err := range spans {
			var entries []transcript.Entry
			if err == nil {
				entries, err = q.entriesWithoutResults(s.conversation, s.entryRange)
			}
			if !yield(spanItem(s.id, entries), err) || err != nil {
				return
			}
		}
	}
}

// spanItem returns the item for a span's entries. A span that undoes
// earlier entries matches every query, because a search must learn to skip those.
func spanItem(id int64, entries []transcript.Entry) fulltext.Item {
	var text strings.Builder
	for _, e := range entries {
		undoes := previousToSearch(e) != e.ID-1
		if undoes || text.Len()+len(e.Said()) > maxSpanBytes {
			return fulltext.Item{ID: id, Wildcard: true}
		}
		text.WriteString(e.Said())
		text.WriteByte('\n')
	}
	return fulltext.Item{ID: id, Text: text.String()}
}

// entriesWithoutResults returns a range of entries, newest first. It leaves out tool results, which are most of a
// transcript and are never searched. Text cannot match the patterns, since its quotes are escaped, but an answer
// may embed a provider's own JSON.
func (q Queries) entriesWithoutResults(conversation int64, r entryRange) ([]transcript.Entry, error) {
	return queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries WHERE conversation = $1 AND id >= $2 AND id <= $3
		AND (body NOT LIKE '%"result":{%' OR body LIKE '%"assistant":{%') ORDER BY id DESC`, conversation, r.first, r.last)
}

// historyFilter returns the filter for the spans that contain every word of text.
func (q Queries) historyFilter(text string) (fulltext.Filter, error) {
	query := fulltext.ParseSubstringQuery(text)
	buckets, err := q.indexBuckets(historyIndex.name, query.Buckets())
	return query.Filter(buckets), err
}

// candidates says which entries of a conversation a search has to read. The zero value stands for all of them.
type candidates struct {
	// spanned is the last entry that is in a span. All later ones are candidates.
	spanned transcript.ID
	// ranges are the earlier candidates, newest first.
	ranges []entryRange
}

// newestFirst returns the ranges of all candidates.
func (c candidates) newestFirst() []entryRange {
	return append([]entryRange{{first: c.spanned + 1, last: math.MaxInt64}}, c.ranges...)
}

// findCandidates returns the candidates in some conversations, by their ids.
func (q Queries) findCandidates(filter fulltext.Filter, conversations []int64) (map[int64]candidates, error) {
	found := map[int64]candidates{}
	if len(conversations) == 0 {
		return found, nil
	}
	list, args := parameterList(conversations)
	spans, err := queryAll(q, scanSpan, `SELECT `+spanColumns+` FROM history_spans WHERE conversation IN (`+list+`)
		ORDER BY conversation DESC, last_entry DESC`, args...)
	if err != nil {
		return nil, err
	}
	for _, s := range spans {
		c := found[s.conversation]
		c.spanned = max(c.spanned, s.last)
		if filter.MayMatch(s.id) {
			c.ranges = appendOlder(c.ranges, s.entryRange)
		}
		found[s.conversation] = c
	}
	return found, nil
}

// appendOlder adds a range to newer ones, and joins it to the last of them if they touch.
func appendOlder(ranges []entryRange, older entryRange) []entryRange {
	last := len(ranges) - 1
	if last < 0 || ranges[last].first > older.last+1 {
		return append(ranges, older)
	}
	ranges[last].first = min(ranges[last].first, older.first)
	return ranges
}
