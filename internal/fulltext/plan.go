package fulltext

import "math"

// Rebuild is one step in bringing an index up to date: new segments are built
// from the items whose ids are above After and at most Through.
type Rebuild struct {
	After, Through int64
	// Replaces lists the segments that cover those items now.
	Replaces []int64
	// CoverAtLeast, unless it is zero, ends the step early: with the first full segment that reaches this id.
	CoverAtLeast int64
}

// EndsWith reports whether the step ends early, once the builder's segment is stored.
func (r Rebuild) EndsWith(b *Builder) bool {
	return r.CoverAtLeast != 0 && b.Full() && b.segment.Last >= r.CoverAtLeast
}

// PlanAppend returns the step that indexes the items behind an index's segments, which must be in the order of
// their items. It replaces the last segment unless that is full, so that new items do not leave many small ones.
func PlanAppend(segments []Segment) Rebuild {
	step := Rebuild{Through: math.MaxInt64}
	if len(segments) == 0 {
		return step
	}
	last := segments[len(segments)-1]
	step.After = last.Last
	if last.Size < segmentSize {
		step.After = last.First - 1
		step.Replaces = []int64{last.ID}
	}
	return step
}

// PlanCompaction returns the steps that rebuild stale segments, and that join neighbours which fit in one.
func PlanCompaction(segments []Segment) []Rebuild {
	var steps []Rebuild
	for len(segments) > 0 {
		first := segments[0]
		step := Rebuild{After: first.First - 1, Through: first.Last, Replaces: []int64{first.ID}}
		size := first.Size
		for _, next := range segments[1:] {
			size += next.Size
			if size >= segmentSize {
				break
			}
			step.Through = next.Last
			step.Replaces = append(step.Replaces, next.ID)
		}
		if first.Stale || len(step.Replaces) > 1 {
			steps = append(steps, step)
		}
		segments = segments[len(step.Replaces):]
	}
	return steps
}
