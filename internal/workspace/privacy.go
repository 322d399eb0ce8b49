package workspace

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"sync"
)

var errReserved = errors.New("the gateway keeps this name for the files that it saves; choose another")

// Restrict returns a view of a shared workspace for one conversation. Of the files that the gateway itself saved,
// such as attachments, the view has only those that list names, and whatever lies beside such an attachment.
// Stat, Lstat, OpenRegular and ReadDir find no others, and Replace refuses their names.
// The view calls list at most once, and only if it meets such a file.
func (d Dir) Restrict(list func() ([]string, error)) Dir {
	d.owned = sync.OnceValues(func() (map[string]bool, error) {
		names, err := list()
		owned := map[string]bool{}
		for _, name := range names {
			owned[savedEntry(name)] = true
		}
		return owned, err
	})
	return d
}

func (d Dir) unrestricted() Dir {
	d.owned = nil
	return d
}

// savedEntry returns the entry of one of the gateway's folders that is name or holds it. It returns "" for a
// name that the gateway did not generate. It ignores case, as the file systems of macOS and Windows do.
func savedEntry(name string) string {
	folder, rest, _ := strings.Cut(strings.ToLower(path.Clean(name)), "/")
	entry, _, _ := strings.Cut(rest, "/")
	generated := generatedNames[folder]
	if generated == nil {
		return ""
	}
	if generated.MatchString(entry) || strings.HasPrefix(entry, statelessPrefix) || strings.HasPrefix(entry, draftPrefix) {
		return path.Join(folder, entry)
	}
	return ""
}

// checkVisible returns [fs.ErrNotExist] for a name that a restricted view leaves out.
func (d Dir) checkVisible(name string) error {
	if d.owned == nil {
		return nil
	}
	entry := savedEntry(name)
	if entry == "" {
		return nil
	}
	owned, err := d.owned()
	if err != nil {
		return err
	}
	if !owned[entry] {
		return fs.ErrNotExist
	}
	return nil
}

// Stat is like [os.Root.Stat], and keeps to a restricted view.
func (d Dir) Stat(name string) (fs.FileInfo, error) {
	if err := d.checkVisible(name); err != nil {
		return nil, err
	}
	return d.Root.Stat(name)
}

// Lstat is like [os.Root.Lstat], and keeps to a restricted view.
func (d Dir) Lstat(name string) (fs.FileInfo, error) {
	if err := d.checkVisible(name); err != nil {
		return nil, err
	}
	return d.Root.Lstat(name)
}

// visibleEntries returns those of a folder's entries that a restricted view has.
func (d Dir) visibleEntries(folder string, entries []fs.DirEntry) (visible []fs.DirEntry, _ error) {
	for _, entry := range entries {
		err := d.checkVisible(path.Join(folder, entry.Name()))
		if err == nil {
			visible = append(visible, entry)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return visible, nil
}

// checkWritable refuses a name that a restricted view leaves out.
func (d Dir) checkWritable(name string) error {
	err := d.checkVisible(name)
	if errors.Is(err, fs.ErrNotExist) {
		return errReserved
	}
	return err
}
