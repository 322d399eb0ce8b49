package transcript

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func randomText(r *rand.Rand) string {
	pieces := []string{"a", "é", "字", "🙂", " word ", steerHeading}
	var text strings.Builder
	for size := r.IntN(1 << (8 + r.IntN(6))); text.Len() < size; {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

// randomRevisedTurn returns an open turn whose results are shrunk, clipped and summarised at random.
func randomRevisedTurn(r *rand.Rand) []Entry {
	entries := []Entry{user("go", 1)}
	var summarised ID
	for range 8 {
		entries = append(entries, calls("a"), result("a", randomText(r)))
		last := ID(len(entries))
		switch r.IntN(6) {
		case 0:
			entries = append(entries, Entry{Shrink: &Shrink{Through: ID(r.IntN(len(entries)))}})
		case 1, 2:
			clip := Clip{Of: last, Bytes: 1 + r.IntN(2000)}
			entries = append(entries, Entry{Clip: &clip}, Entry{Clip: &Clip{Of: last, Bytes: 1 + r.IntN(clip.Bytes)}})
		case 3:
			summarised = max(summarised, last-2)
			entries = append(entries, summaryThrough(summarised))
		}
	}
	return numbered(entries...)
}

func TestTrimmingLeavesTheViewAsItIs(t *testing.T) {
	for seed := range uint64(100) {
		whole := randomRevisedTurn(rand.New(rand.NewPCG(seed, 0)))
		var running []Entry
		for i, e := range whole {
			running = append(running, e)
			TrimResults(running)
			if !reflect.DeepEqual(ModelView(running), ModelView(whole[:i+1])) {
				t.Fatalf("seed %d: after entry %d, trimming has changed the view", seed, e.ID)
			}
		}
		reader := pagedReader{entries: whole}
		loaded, err := Recent(reader.read, reader.head())
		if err != nil || !reflect.DeepEqual(ModelView(loaded), ModelView(whole)) {
			t.Fatalf("seed %d: loading has changed the view (%v)", seed, err)
		}
	}
}

func TestResultsThatAreNotShownAreNotHeld(t *testing.T) {
	for name, revision := range map[string]Entry{
		"shrunk":     {Shrink: &Shrink{Through: 3}},
		"clipped":    {Clip: &Clip{Of: 3, Bytes: 500}},
		"summarised": summaryThrough(3),
	} {
		whole := numbered(user("go", 1), calls("a"), result("a", strings.Repeat("text ", 6000)), revision)
		reader := pagedReader{entries: whole}
		loaded, err := Recent(reader.read, reader.head())
		running := slices.Clone(whole)
		TrimResults(running)
		if err != nil || Bytes(loaded) > 3000 || Bytes(running) > 3000 || whole[2].Result.IsTrimmed() {
			t.Errorf("%s: %d bytes after loading and %d after trimming, of %d (%v)", name, Bytes(loaded), Bytes(running), Bytes(whole), err)
		}
	}
}

// A later turn does not see a private turn's clip, and so is shown the whole of the public result that it cut.
func TestWithheldClipTrimsNothing(t *testing.T) {
	clip := Entry{Clip: &Clip{Of: 3, Bytes: 500}, Privacy: Private}
	reader := pagedReader{entries: numbered(user("go", 1), calls("a"), result("a", strings.Repeat("text ", 6000)), clip, end(Answered))}
	loaded, err := Recent(reader.read, reader.head())
	if err != nil || loaded[2].Result.IsTrimmed() {
		t.Errorf("the result is trimmed, or cannot be read: %v", err)
	}
}
