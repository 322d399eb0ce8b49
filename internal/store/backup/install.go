package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// install moves the existing names of dataDir aside, and the contents of draft into their place.
// The directory itself stays, since it may be a mount point. If a move fails, install undoes the earlier ones:
// a daemon that found no database there would start with an empty one.
func install(draft, dataDir string, existing []string) (Restored, error) {
	names, err := dataNames(draft)
	if err != nil {
		return Restored{}, err
	}
	var restored Restored
	if len(existing) > 0 {
		restored.Replaced, err = os.MkdirTemp(dataDir, ownPrefix+"replaced-"+time.Now().Format(time.DateOnly)+"-")
		if err != nil {
			return Restored{}, err
		}
	}

	moves := slices.Concat(movesOf(existing, dataDir, restored.Replaced), movesOf(names, draft, dataDir))
	for i, m := range moves {
		err := os.Rename(m.from, m.to)
		if err == nil {
			continue
		}
		if undoErr := undo(moves[:i]); undoErr != nil {
			return Restored{}, fmt.Errorf("%w; do not start the daemon, since data_dir could not be put back as it was: %w", err, undoErr)
		}
		_ = os.Remove(restored.Replaced) // it is empty again, or there is none
		return Restored{}, fmt.Errorf("data_dir is unchanged, because %s cannot be moved (is it a mount point, or another user's?): %w", m.from, err)
	}

	for _, name := range names {
		if strings.HasPrefix(name, sharedWorkspaces) {
			restored.Workspaces = append(restored.Workspaces, filepath.Join(dataDir, name))
		}
	}
	return restored, nil
}

// A move renames a file or a folder.
type move struct{ from, to string }

func movesOf(names []string, fromDir, toDir string) []move {
	var moves []move
	for _, name := range names {
		moves = append(moves, move{from: filepath.Join(fromDir, name), to: filepath.Join(toDir, name)})
	}
	return moves
}

func undo(moves []move) error {
	for _, m := range slices.Backward(moves) {
		if err := os.Rename(m.to, m.from); err != nil {
			return err
		}
	}
	return nil
}
