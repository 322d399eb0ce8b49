// Package knowledge keeps an index of the company's documents, and searches it.
//
// A [Base] is a set of sources. A [Service] syncs each base in the background: it lists the sources, reads the
// documents that have changed, cuts them into chunks and indexes those. A [Library] searches what was stored.
package knowledge

import "context"

// Source is a place that holds documents, such as a folder. It is safe for concurrent use.
type Source interface {
	// Name identifies the source within its base, in the store and in messages. A source with a new name is read afresh.
	Name() string
	// List lists every document. It is given the Memo of its last listing. A document that
	// is not listed leaves the index, unless List fails or the document is in one of the gaps.
	List(ctx context.Context, memo string) (Listing, error)
	// Read returns a document as Markdown. It returns a [documents.Refusal] if this version
	// can never be read. After any other error the next sync tries again.
	Read(ctx context.Context, entry Entry) (string, error)
}

// GuardedSource is a source that decides who may see each of its documents.
type GuardedSource interface {
	Source
	// MayOpen returns those of the keys whose documents a person may open. An error withholds all of them.
	MayOpen(ctx context.Context, asker Asker, keys []string) ([]string, error)
}

// Listing is what a source holds.
type Listing struct {
	Entries []Entry
	Gaps    []Gap
	// Memo is stored for the next listing, on whichever replica that runs.
	Memo string
}

// Entry describes a document without reading it.
type Entry struct {
	// Key identifies the document within its source. It is valid UTF-8.
	Key string
	// Version changes whenever the document does, as its edit time does.
	Version string
	// Path tells people where the document is within the source.
	Path  string
	Title string
	// Link is a URL at which people can open the document, or empty.
	Link string
}

// Gap is a part of a source that could not be listed.
type Gap struct {
	// Prefix begins the key of every document that may be in the gap. Empty means any document.
	Prefix string
	Err    error
}
