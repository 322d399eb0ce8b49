package knowledge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"gatewayd/internal/documents"
)

// maxFiles bounds the files of one folder, whose list is held in memory during a sync.
const maxFiles = 200_000

var (
	errTooManyFiles = fmt.Errorf("it holds more than %d files; list smaller folders", maxFiles)
	errUnmounted    = errors.New("it is empty, and is not the folder that was read before; mount it, or put any file in it")
)

// Folder is a source that reads the files in a folder and below it. It follows no link that leads out of the folder.
type Folder struct {
	Path string
	// LinkURL, unless empty, is what a file's path is added to in order to make its link.
	LinkURL string
	Reader  *documents.Reader
}

// Name returns the folder's path.
func (f Folder) Name() string { return filepath.Clean(f.Path) }

// List lists the files. A key is a file's path, escaped as in a URL, since a file's name need not be UTF-8.
func (f Folder) List(ctx context.Context, memo string) (Listing, error) {
	return detached(ctx, func(ctx context.Context) (Listing, error) { return f.list(ctx, memo) })
}

func (f Folder) list(ctx context.Context, memo string) (Listing, error) {
	root, err := os.OpenRoot(f.Path)
	if err != nil {
		return Listing{}, withoutPath(err)
	}
	defer root.Close()
	w := folderWalk{Folder: f, root: root, mounts: map[string]folderIdentity{}}
	_ = json.Unmarshal([]byte(memo), &w.mounts) // the first listing has no memo
	if err := w.visit(ctx, "", folderIdentity{}); err != nil {
		return Listing{}, err
	}
	mounts, err := json.Marshal(w.mounts)
	w.listing.Memo = string(mounts)
	return w.listing, err
}

// A folderIdentity tells a folder from another that has taken its path.
type folderIdentity struct{ Device, Inode uint64 }

type folderWalk struct {
	Folder
	root    *os.Root
	listing Listing
	// mounts has, by key, the identities of the top folder and of the mount points in it. A file system that is not
	// mounted looks like an empty folder, and only its identity tells it from one whose files were all deleted.
	mounts map[string]folderIdentity
}

// visit lists the folder whose path is dir, which is empty or ends in a slash.
func (w *folderWalk) visit(ctx context.Context, dir string, parent folderIdentity) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, identity, err := w.readFolder(dir)
	before, wasMount := w.mounts[keyOf(dir)]
	if err == nil && len(entries) == 0 && wasMount && before != identity {
		err = errUnmounted
	}
	switch {
	case err != nil && dir == "":
		return err
	case err != nil:
		w.addGap(dir, err)
		return nil
	case dir == "" || identity.Device != parent.Device:
		w.mounts[keyOf(dir)] = identity
	default:
		delete(w.mounts, keyOf(dir))
	}
	for _, entry := range entries {
		switch {
		case isHidden(entry.Name()):
		case entry.IsDir():
			if err := w.visit(ctx, dir+entry.Name()+"/", identity); err != nil {
				return err
			}
		case len(w.listing.Entries) == maxFiles:
			return errTooManyFiles
		default:
			w.addFile(dir + entry.Name())
		}
	}
	return nil
}

func (w *folderWalk) readFolder(dir string) ([]fs.DirEntry, folderIdentity, error) {
	folder, err := w.root.Open(path.Clean(dir))
	if err != nil {
		return nil, folderIdentity{}, withoutPath(err)
	}
	defer folder.Close()
	info, err := folder.Stat()
	if err != nil {
		return nil, folderIdentity{}, withoutPath(err)
	}
	entries, err := folder.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, identityOf(info), withoutPath(err)
}

func (w *folderWalk) addFile(name string) {
	info, err := w.root.Stat(name)
	if err != nil { // it may be a link that leads nowhere or outside, which Read then reports
		info, err = w.root.Lstat(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	if err != nil {
		w.addGap(name, withoutPath(err))
		return
	}
	shown := strings.ToValidUTF8(name, "\uFFFD")
	entry := Entry{
		Key:     keyOf(name),
		Version: fmt.Sprintf("%d %d", info.ModTime().UnixNano(), info.Size()),
		Path:    shown,
		Title:   strings.TrimSuffix(path.Base(shown), path.Ext(shown)),
	}
	if w.LinkURL != "" {
		entry.Link = w.LinkURL + "/" + entry.Key
	}
	w.listing.Entries = append(w.listing.Entries, entry)
}

func (w *folderWalk) addGap(name string, err error) {
	w.listing.Gaps = append(w.listing.Gaps, Gap{Prefix: keyOf(name), Err: fmt.Errorf("%s: %w", name, err)})
}

func keyOf(name string) string {
	parts := strings.Split(name, "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}

// isHidden reports whether a file or folder is one that programs keep beside people's documents.
func isHidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") ||
		slices.Contains([]string{"Thumbs.db", "desktop.ini", "__MACOSX", "@eaDir", "#recycle", "$RECYCLE.BIN", "lost+found", "node_modules"}, name)
}

// withoutPath returns the cause of an error about a file, for a message that names the file already.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
