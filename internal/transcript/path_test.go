package transcript

import (
	"errors"
	"slices"
	"testing"
)

// A pagedReader serves entries a few at a time, and counts how many it has served.
type pagedReader struct {
	entries []Entry
	served  int
}

func (s *pagedReader) head() ID { return ID(len(s.entries)) }

func (s *pagedReader) read(newest, oldest ID) (page []Entry, _ error) {
	const pageSize = 4
	for id := newest; id >= oldest && len(page) < pageSize; id-- {
		page = append(page, s.entries[id-1])
	}
	s.served += len(page)
	return page, nil
}

func answeredTurns(n int) (entries []Entry) {
	for range n {
		entries = append(entries, user("same", 1), says("same"), end(Answered))
	}
	return entries
}

func summaryThrough(id ID) Entry { return Entry{Summary: &Summary{Through: id, Text: "S"}} }
func jumpTo(id ID) Entry         { return Entry{Jump: &Jump{To: id}} }

// A damaged conversation can name any head.
func TestRecentFindsNothingBeforeTheFirstEntry(t *testing.T) {
	s := &pagedReader{entries: numbered(answeredTurns(1)...)}
	for _, head := range []ID{0, -1} {
		if entries, err := Recent(s.read, head); len(entries) != 0 || err != nil {
			t.Errorf("head %d gave %d entries (%v)", head, len(entries), err)
		}
	}
}

func TestRecent(t *testing.T) {
	midway := []Entry{user("go", 2), calls("a"), result("a", "A"), calls("b"), result("b", "B"), summaryThrough(6)}
	summarised := []Entry{user("go", 2), summaryThrough(3), says("done"), end(Answered)}
	for name, c := range map[string]struct {
		after []Entry // one answered turn, with ids 1 to 3
		want  []ID
	}{
		"everything without a summary": {[]Entry{user("go", 2)}, []ID{1, 2, 3, 4}},
		"what the summary leaves":      {summarised, []ID{4, 5, 6, 7}},
		"the whole of an open turn":    {midway, []ID{4, 5, 6, 7, 8, 9}},
		"but not of one that ended":    {append(slices.Clone(midway), end(Stopped)), []ID{7, 8, 9, 10}},
		"only the last summary counts": {append(slices.Clone(summarised), user("on", 3), summaryThrough(7)), []ID{8, 9}},
		"nothing before a new start":   {[]Entry{jumpTo(0), user("go", 2)}, []ID{4, 5}},
		"an undone summary hides none": {append(slices.Clone(summarised), jumpTo(3)), []ID{1, 2, 3, 8}},
		"a resumed one does again":     {append(slices.Clone(summarised), jumpTo(0), jumpTo(7)), []ID{4, 5, 6, 7, 9}},
		"no jump leads forward":        {[]Entry{jumpTo(9)}, []ID{1, 2, 3, 4}},
	} {
		s := &pagedReader{entries: numbered(append(answeredTurns(1), c.after...)...)}
		entries, err := Recent(s.read, s.head())
		var got []ID
		for _, e := range entries {
			got = append(got, e.ID)
		}
		if err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestReadingCostsTheSameAtAnyLength(t *testing.T) {
	cost := func(turns int) int {
		s := &pagedReader{entries: numbered(append(answeredTurns(turns), user("go", 2), summaryThrough(ID(3*(turns-2))))...)}
		_, recentErr := Recent(s.read, s.head())
		_, lastErr := LastRequests(s.read, s.head(), 3)
		if err := errors.Join(recentErr, lastErr); err != nil {
			t.Fatal(err)
		}
		return s.served
	}
	if short, long := cost(10), cost(10_000); short != long {
		t.Errorf("read %d entries of a short conversation and %d of a long one", short, long)
	}
}

func TestLastRequestsSkipsWhatWasUndoneOrAskedNothing(t *testing.T) {
	s := &pagedReader{entries: numbered(append(answeredTurns(3),
		jumpTo(6), Entry{User: &User{Compress: true}}, summaryThrough(10), end(Compressed), user("open", 2), user("too", 3))...)}
	for n, want := range map[int][]ID{1: {14}, 2: {14, 4}, 9: {14, 4, 1}} {
		turns, err := LastRequests(s.read, s.head(), n)
		var got []ID
		for _, turn := range turns {
			got = append(got, turn[0].ID)
		}
		if err != nil || !slices.Equal(got, want) || len(turns[0].Requests()) != 2 {
			t.Errorf("the last %d begin at %v, %v; want %v", n, got, err, want)
		}
	}
}

func TestFailedReadIsNotTakenForTheStart(t *testing.T) {
	s := &pagedReader{entries: numbered(answeredTurns(3)...)}
	broken := errors.New("broken")
	read := func(newest, oldest ID) ([]Entry, error) {
		if newest < s.head() {
			return nil, broken
		}
		return s.read(newest, oldest)
	}
	if entries, err := Recent(read, s.head()); entries != nil || !errors.Is(err, broken) {
		t.Errorf("Recent: %v, %v", entries, err)
	}
	if turns, err := LastRequests(read, s.head(), 3); turns != nil || !errors.Is(err, broken) {
		t.Errorf("LastRequests: %v, %v", turns, err)
	}
}
