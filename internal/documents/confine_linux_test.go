//go:build !race

package documents

import (
	"errors"
	"testing"
)

func TestAChildCannotPassItsMemory(t *testing.T) {
	j := testJob(t, "allocate", "")
	if _, err := j.run(t.Context()); !errors.Is(err, ErrTooCostly) {
		t.Errorf("got %v", err)
	}
	j.memory = 260 << 20
	if _, err := j.run(t.Context()); err != nil {
		t.Errorf("with enough memory: %v", err)
	}
}
