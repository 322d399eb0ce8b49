package workspace

import (
	"io"
	"io/fs"
	"maps"
	"os"
	"sync"
	"time"
)

const (
	// blockBytes is the least that a file or folder counts for, since even an empty one takes room.
	blockBytes = 4 << 10
	// usageLifetime is how long a workspace's measured size is trusted. The daemon's own writes are added meanwhile.
	usageLifetime = 10 * time.Second
	// measuringShare keeps a workspace of very many files from being measured for more than one part in so many of the time.
	measuringShare = 10
	// maxUsages is how many workspaces' sizes are remembered before the unused ones are forgotten.
	maxUsages = 1024
)

// usage is how much one workspace holds.
type usage struct {
	path     string
	lastUsed time.Time // guarded by the Disk's mutex

	mu       sync.Mutex
	bytes    int64
	measured time.Time
	took     time.Duration
}

func (d *Disk) usageOf(path string) *usage {
	d.mu.Lock()
	defer d.mu.Unlock()
	u := d.usages[path]
	if u == nil {
		if len(d.usages) >= maxUsages {
			maps.DeleteFunc(d.usages, func(_ string, u *usage) bool { return time.Since(u.lastUsed) > usageLifetime })
		}
		u = &usage{path: path}
		d.usages[path] = u
	}
	u.lastUsed = time.Now()
	return u
}

// measure returns the workspace's size. It walks the workspace if the last walk is older than maxAge.
func (u *usage) measure(maxAge time.Duration) int64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.measured) >= max(maxAge, measuringShare*u.took) {
		began := time.Now()
		u.bytes = sizeOf(u.path)
		u.measured = time.Now()
		u.took = u.measured.Sub(began)
	}
	return u.bytes
}

// add changes the workspace's known size, and returns the result.
func (u *usage) add(bytes int64) int64 {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.bytes += bytes
	return u.bytes
}

// sizeOf sums the sizes of all that it can reach below a folder. It follows no link.
func sizeOf(path string) (size int64) {
	_ = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // what cannot be read is left out
		}
		if info, err := entry.Info(); err == nil {
			size += max(info.Size(), blockBytes)
		}
		return nil
	})
	return size
}

// A limitedWriter writes one file of a workspace, and fails before it would pass a limit.
type limitedWriter struct {
	out  io.Writer
	disk *Disk
	path string // of the workspace
	// quota is in bytes. If it is zero, usage is nil.
	quota int64
	usage *usage
	// replaced is the size of the file that this one replaces. Up to that size the quota
	// refuses nothing, so that files can be shortened in a workspace that is full.
	replaced int64
	written  int64
	charged  int64 // what has been added to usage
	refusal  error
}

func (d *Disk) newWriter(path string, replaced int64) *limitedWriter {
	w := &limitedWriter{disk: d, path: path, quota: int64(d.quotaMB(path)) << 20, replaced: replaced}
	if w.quota > 0 {
		w.usage = d.usageOf(path)
		w.usage.measure(usageLifetime)
	}
	return w
}

func (w *limitedWriter) Write(p []byte) (int, error) {
	if w.refusal == nil && len(p) > 0 {
		w.refusal = w.admit(int64(len(p)))
	}
	if w.refusal != nil {
		return 0, w.refusal
	}
	return w.out.Write(p)
}

func (w *limitedWriter) admit(size int64) error {
	if w.disk.aboveReserve(w.path) < size {
		return w.disk.refuse(Reserve, w.path)
	}
	w.written += size
	growth := w.written - w.replaced
	if w.usage == nil || growth <= 0 {
		return nil
	}
	total := w.usage.add(growth - w.charged)
	w.charged = growth
	if total > w.quota {
		return w.disk.refuse(Quota, w.path)
	}
	return nil
}

// settle corrects the workspace's known size, once the file has been kept or thrown away.
func (w *limitedWriter) settle(kept bool) {
	switch {
	case w.usage == nil:
	case kept:
		w.usage.add(max(w.written, blockBytes) - w.replaced - w.charged)
	default:
		w.usage.add(-w.charged)
	}
}
