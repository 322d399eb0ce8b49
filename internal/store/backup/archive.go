package backup

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"gatewayd/internal/store"
)

// An archive is a .tar.gz that is being written from folders whose files may change meanwhile.
type archive struct {
	ctx      context.Context
	tar      *tar.Writer
	close    func() error
	excluded []fs.FileInfo // folders to skip wherever they turn up: the temporary folder, the cache and the data directory
	report   Report
}

func newArchive(ctx context.Context, out io.Writer) *archive {
	buffered := bufio.NewWriterSize(out, 1<<16)
	zipped := gzip.NewWriter(buffered)
	a := &archive{ctx: ctx, tar: tar.NewWriter(zipped), report: Report{Moved: map[string]string{}}}
	a.close = func() error {
		return cmp.Or(a.tar.Close(), zipped.Close(), buffered.Flush())
	}
	return a
}

func (a *archive) warn(format string, args ...any) {
	a.report.Warnings = append(a.report.Warnings, fmt.Sprintf(format, args...))
}

// addSnapshot adds the database in tempDir. Its owner is that of the data directory, whoever runs the backup.
func (a *archive) addSnapshot(tempDir, dataDir string) error {
	root, err := os.OpenRoot(tempDir)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(".")
	if err != nil {
		return err
	}
	a.excluded = append(a.excluded, info)
	if dataDirInfo, err := os.Stat(dataDir); err == nil { // a replica may have no data directory yet
		if header, err := tar.FileInfoHeader(dataDirInfo, ""); err == nil {
			_ = root.Chown(store.SQLiteFile, header.Uid, header.Gid) // needs root, as does restoring owners
		}
	}
	return a.addFile(root, store.SQLiteFile, store.SQLiteFile)
}

// addTree adds the folder dir under archiveName, which is empty for the data directory.
func (a *archive) addTree(dir, archiveName string) error {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := root.Stat(".")
	if err != nil {
		return err
	}
	if archiveName == "" {
		a.excluded = append(a.excluded, info)
	}
	if err := a.addFolder(root, ".", archiveName); err != nil {
		return fmt.Errorf("back up %s: %w", dir, err)
	}
	return nil
}

func (a *archive) addFolder(root *os.Root, name, archiveName string) error {
	folder, info, err := openNonblocking(root, name)
	if err != nil {
		return err
	}
	children, err := folder.Readdirnames(-1)
	folder.Close()
	if err != nil {
		return err
	}
	if archiveName != "" {
		if err := a.writeHeader(tar.Header{Typeflag: tar.TypeDir, Name: archiveName + "/"}, info); err != nil {
			return err
		}
	}
	slices.Sort(children)
	for _, child := range children {
		childName := path.Join(archiveName, child)
		err := a.add(root, path.Join(name, child), childName)
		switch {
		case errors.Is(err, fs.ErrNotExist): // deleted meanwhile
		case errors.Is(err, fs.ErrPermission) && archiveName != "":
			// An agent must not be able to stop all backups by making a file unreadable.
			// A file at the top of the data directory may be a key, so there the backup fails instead.
			a.warn("left out %q, which cannot be read", childName)
		case err != nil:
			return err
		}
	}
	return nil
}

func (a *archive) add(root *os.Root, name, archiveName string) error {
	if err := a.ctx.Err(); err != nil {
		return err
	}
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	switch {
	case store.IsSQLiteFile(archiveName): // the snapshot takes the place of the live database
		return nil
	case strings.HasPrefix(archiveName, ownPrefix):
		return nil
	case slices.ContainsFunc(a.excluded, func(other fs.FileInfo) bool { return os.SameFile(info, other) }):
		return nil
	case info.IsDir():
		return a.addFolder(root, name, archiveName)
	case info.Mode().IsRegular():
		err := a.addFile(root, name, archiveName)
		if err == nil {
			a.report.Files++
		}
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		return a.writeHeader(tar.Header{Typeflag: tar.TypeSymlink, Name: archiveName, Linkname: target}, info)
	}
	a.warn("left out %q, which is not a file, folder or link", archiveName)
	return nil
}

// openNonblocking opens a file, and does not hang if it has just been replaced by a named pipe.
func openNonblocking(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func (a *archive) addFile(root *os.Root, name, archiveName string) error {
	file, info, err := openNonblocking(root, name)
	if err != nil {
		return err
	}
	defer file.Close()
	stop := context.AfterFunc(a.ctx, func() { file.Close() }) // interrupts the copy of a large file
	defer stop()
	if err := a.writeHeader(tar.Header{Typeflag: tar.TypeReg, Name: archiveName, Size: info.Size()}, info); err != nil {
		return err
	}
	// The header already states the size, so a file that shrinks meanwhile is padded with zeros.
	if _, err := io.CopyN(a.tar, io.MultiReader(file, zeroReader{}), info.Size()); err != nil {
		return cmp.Or(a.ctx.Err(), err)
	}
	if now, err := file.Stat(); err == nil && (now.Size() != info.Size() || !now.ModTime().Equal(info.ModTime())) {
		a.warn("%q changed while it was read", archiveName)
	}
	return nil
}

// writeHeader writes h with the file's owner, time and permissions, but no setuid or setgid bit.
func (a *archive) writeHeader(h tar.Header, info fs.FileInfo) error {
	if header, err := tar.FileInfoHeader(info, ""); err == nil {
		h.Uid, h.Gid = header.Uid, header.Gid
		h.Uname, h.Gname = header.Uname, header.Gname
	}
	h.Mode = int64(info.Mode().Perm())
	h.ModTime = info.ModTime().Truncate(time.Second)
	return a.tar.WriteHeader(&h)
}

type zeroReader struct{}

func (zeroReader) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}
