package fulltext

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// These constants, the terms and their hash are the stored format. A change to any of them needs a
// migration that deletes all segments, which are then built again.
const (
	bucketBits = 11
	// itemsBucket lists a segment's items: for each, the rise of its id and its length in terms, as uvarints.
	// Every other bucket lists terms. A term is its hash, in eight bytes, then the number of its postings and
	// their size in bytes, then the postings: the rise of the item's position, and how often it has the term.
	itemsBucket = 1 << bucketBits
)

// segmentSize is the number of postings at which a segment is full. It bounds the memory
// of a [Builder] to about 40 MB, and the work that one deleted item causes.
const segmentSize = 1_200_000

// Item is a text to index.
type Item struct {
	ID   int64
	Text string
	// Wildcard makes the item match every [SubstringQuery], whatever its text.
	Wildcard bool
}

// Segment describes one part of an index.
type Segment struct {
	ID int64
	// First and Last are the ids of its first and last item.
	First, Last int64
	// Size is the number of its postings.
	Size int
	// Stale means that it has to be built again.
	Stale bool
}

// Bucket is one stored row of a segment.
type Bucket struct {
	Segment int64
	Number  int
	Data    []byte
}

// bySegment returns the data of buckets, by their segment and then by their number.
func bySegment(buckets []Bucket) map[int64]map[int][]byte {
	segments := map[int64]map[int][]byte{}
	for _, bucket := range buckets {
		if segments[bucket.Segment] == nil {
			segments[bucket.Segment] = map[int][]byte{}
		}
		segments[bucket.Segment][bucket.Number] = bucket.Data
	}
	return segments
}

// A posting says how often an item, given by its position in the segment, has a term.
type posting struct {
	hash     uint64
	position uint32
	count    uint32
}

// Builder builds segments, one after the other. The zero value is ready for use.
type Builder struct {
	// Substrings makes the terms substrings instead of words.
	Substrings bool

	tokenizer tokenizer
	segment   Segment
	items     []byte
	itemCount uint32
	postings  []posting
	hashes    []uint64 // of one item's terms
}

// Add adds an item, whose id must be above those before it.
func (b *Builder) Add(item Item) {
	length := b.hashTerms(item)
	slices.Sort(b.hashes)
	for i, hash := range b.hashes {
		if i == 0 || hash != b.hashes[i-1] {
			b.postings = append(b.postings, posting{hash: hash, position: b.itemCount})
		}
		b.postings[len(b.postings)-1].count++
	}
	b.items = binary.AppendUvarint(b.items, uint64(item.ID-b.segment.Last))
	b.items = binary.AppendUvarint(b.items, uint64(length))
	if b.Empty() {
		b.segment.First = item.ID
	}
	b.segment.Last = item.ID
	b.itemCount++
}

// hashTerms sets b.hashes to those of an item's terms. It returns the item's length, which only ranking needs.
func (b *Builder) hashTerms(item Item) (length int) {
	b.hashes = b.hashes[:0]
	if b.Substrings {
		b.hashes = appendSubstrings(b.hashes, item)
		return 0
	}
	for term := range b.tokenizer.terms(item.Text) {
		b.hashes = append(b.hashes, xxhash.Sum64String(term.text))
		if !term.partial {
			length++
		}
	}
	return length
}

// Empty reports whether the segment has no item yet.
func (b *Builder) Empty() bool { return b.itemCount == 0 }

// Full reports whether the segment should be finished before another item is added.
func (b *Builder) Full() bool { return len(b.postings) >= segmentSize }

// Finish returns the segment, which has no ID yet, and its buckets. The builder then begins a new one.
func (b *Builder) Finish() (Segment, []Bucket) {
	slices.SortFunc(b.postings, func(x, y posting) int {
		if x.hash != y.hash {
			return cmp.Compare(x.hash, y.hash)
		}
		return cmp.Compare(x.position, y.position)
	})
	var buckets []Bucket
	for rest := b.postings; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count].hash == rest[0].hash {
			count++
		}
		number := bucketOf(rest[0].hash)
		if len(buckets) == 0 || buckets[len(buckets)-1].Number != number {
			buckets = append(buckets, Bucket{Number: number})
		}
		last := &buckets[len(buckets)-1]
		last.Data = appendTerm(last.Data, rest[:count])
		rest = rest[count:]
	}
	buckets = append(buckets, Bucket{Number: itemsBucket, Data: b.items})
	segment := b.segment
	segment.Size = len(b.postings)
	*b = Builder{Substrings: b.Substrings, tokenizer: b.tokenizer, postings: b.postings[:0]}
	return segment, buckets
}

func bucketOf(hash uint64) int { return int(hash >> (64 - bucketBits)) }

// appendTerm appends the postings of one term to a bucket's data.
func appendTerm(data []byte, postings []posting) []byte {
	packed := make([]byte, 0, 64)
	previous := uint32(0)
	for _, p := range postings {
		packed = binary.AppendUvarint(packed, uint64(p.position-previous))
		packed = binary.AppendUvarint(packed, uint64(p.count))
		previous = p.position
	}
	data = binary.BigEndian.AppendUint64(data, postings[0].hash)
	data = binary.AppendUvarint(data, uint64(len(postings)))
	data = binary.AppendUvarint(data, uint64(len(packed)))
	return append(data, packed...)
}

// A decoder reads a bucket's data. Once the data has proved damaged, it gives zeros.
type decoder struct {
	data    []byte
	offset  int
	damaged bool
}

func (d *decoder) more() bool { return d.offset < len(d.data) }

func (d *decoder) fail() { *d = decoder{damaged: true} }

func (d *decoder) uvarint() uint64 {
	value, size := binary.Uvarint(d.data[d.offset:])
	if size <= 0 {
		d.fail()
		return 0
	}
	d.offset += size
	return value
}

// pair returns the next two uvarints. Most of a search is spent here, and nearly always each is one byte.
func (d *decoder) pair() (first, second uint64) {
	if rest := d.data[d.offset:]; len(rest) >= 2 && rest[0]|rest[1] < 0x80 {
		d.offset += 2
		return uint64(rest[0]), uint64(rest[1])
	}
	return d.uvarint(), d.uvarint()
}

func (d *decoder) bytes(size uint64) []byte {
	if size > uint64(len(d.data)-d.offset) {
		d.fail()
		return nil
	}
	d.offset += int(size)
	return d.data[d.offset-int(size) : d.offset]
}

// findTerm returns the number of a term's postings, and the postings, or zero if the bucket lacks the term.
func (d *decoder) findTerm(hash uint64) (count int, postings []byte) {
	for d.more() {
		stored := d.bytes(8)
		count, size := d.pair()
		postings := d.bytes(size)
		if count > uint64(len(postings)) {
			d.fail()
		}
		if !d.damaged && binary.BigEndian.Uint64(stored) == hash {
			return int(count), postings
		}
	}
	return 0, nil
}
