package fulltext

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// A change that fails this test changes the stored format.
func TestTerms(t *testing.T) {
	for text, want := range map[string]string{
		"Booked HOTELS, policies!": "book hotel polici",
		"公司年假":                     "公司 司年 年假",
		"ＶＰＮ密码 3天":                 "vpn 密码 3 天",
		"サーバー":                     "サー ーバ バー",
		"\xff' OR *":               "or",
	} {
		var got []string
		for term := range new(tokenizer).terms(text) {
			if !term.partial {
				got = append(got, term.text)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

// build indexes texts, with ids from 1, in segments of so many items.
func build(perSegment int, texts ...string) (all []Bucket) {
	var b Builder
	for i, text := range texts {
		b.Add(Item{ID: int64(i + 1), Text: text})
		if (i+1)%perSegment != 0 && i+1 < len(texts) {
			continue
		}
		segment, buckets := b.Finish()
		for _, bucket := range buckets {
			bucket.Segment = segment.First
			all = append(all, bucket)
		}
	}
	return all
}

func TestScoreIsBM25HoweverTheIndexIsCut(t *testing.T) {
	// The term is in one of four items, twice in a length of three. The average length is two.
	want := math.Log(3.5/1.5) * 2 * 2.2 / (2 + 1.2*(0.25+0.75*3/2))
	for perSegment := 1; perSegment <= 4; perSegment++ {
		matches, damaged := ParseQuery("tea").Rank(build(perSegment, "cake", "milk jug", "tea for teas", "a pot"), 5)
		if len(matches) != 1 || matches[0].ID != 3 || math.Abs(matches[0].Score-want) > 1e-9 || damaged != nil {
			t.Errorf("in segments of %d: got %v and the damage %v, want %v", perSegment, matches, damaged, want)
		}
	}
}

func TestOneCharacterMatchesInsideAWord(t *testing.T) {
	matches, _ := ParseQuery("税").Rank(build(9, "年假制度", "个人所得税率"), 5)
	if len(matches) != 1 || matches[0].ID != 2 {
		t.Errorf("got %v", matches)
	}
}

func TestDamagedSegmentCostsNoOtherItsMatches(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		buckets := build(2, "tea", "tea pot", "tea cup", "cake")
		victim := buckets[random.IntN(3)].Data
		victim[random.IntN(len(victim))] = byte(random.Uint32())
		matches, damaged := ParseQuery("tea pot").Rank(buckets, 5)
		if !slices.ContainsFunc(matches, func(m Match) bool { return m.ID == 3 }) || slices.Contains(damaged, 3) {
			t.Fatalf("got %v and the damage %v", matches, damaged)
		}
	}
}

func TestPlans(t *testing.T) {
	segments := []Segment{
		{ID: 1, First: 1, Last: 9, Size: segmentSize},
		{ID: 2, First: 10, Last: 19, Size: segmentSize, Stale: true},
		{ID: 3, First: 20, Last: 29, Size: 1},
		{ID: 4, First: 35, Last: 39, Size: 1},
	}
	got := append(PlanCompaction(segments), PlanAppend(segments), PlanAppend(segments[:1]))
	want := []Rebuild{
		{After: 9, Through: 19, Replaces: []int64{2}},
		{After: 19, Through: 39, Replaces: []int64{3, 4}},
		{After: 34, Through: math.MaxInt64, Replaces: []int64{4}},
		{After: 9, Through: math.MaxInt64, Replaces: nil}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
