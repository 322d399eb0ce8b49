package workspace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const megabyte = 1 << 20

// newDisk returns limits on a disk of 100 MB that holds only one private workspace, and that workspace's path.
func newDisk(t *testing.T, config DiskConfig) (*Disk, string) {
	root := t.TempDir()
	d := NewDisk(config, root, prometheus.NewRegistry())
	d.space = func(string) (free, total int64, err error) { return 100*megabyte - sizeOf(root), 100 * megabyte, nil }
	return d, filepath.Join(root, "bot", "conversation")
}

func expectLimit(t *testing.T, err error, want DiskLimit) {
	t.Helper()
	full, refused := errors.AsType[*FullError](err)
	if (want == "" && err != nil) || (want != "" && (!refused || full.Limit != want)) {
		t.Fatalf("got %v, want the limit %q", err, want)
	}
}

func TestQuotaRefusesGrowthButNotShortening(t *testing.T) {
	d, path := newDisk(t, DiskConfig{WorkspaceQuotaMB: 2, SharedWorkspaceQuotaMB: 4})
	expectLimit(t, d.Save(path, "a", make([]byte, 2*megabyte)), "")
	expectLimit(t, d.Save(path, "b", []byte("x")), Quota)
	dir, err := d.Open(path)
	must(t, err)
	defer dir.Close()
	_, err = dir.SaveOutput([]byte("output"))
	expectLimit(t, err, Quota)
	expectLimit(t, d.Save(path+"-other", "b", []byte("x")), "")
	expectLimit(t, d.Save(t.TempDir(), "shared", make([]byte, 3*megabyte)), "")

	expectLimit(t, d.Save(path, "a", make([]byte, megabyte)), "")
	expectLimit(t, d.Save(path, "b", make([]byte, 2*megabyte)), Quota)
	expectLimit(t, d.Save(path, "b", make([]byte, megabyte/2)), "")
}

func TestQuotaHoldsAmongConcurrentWriters(t *testing.T) {
	d, path := newDisk(t, DiskConfig{WorkspaceQuotaMB: 1})
	var writers sync.WaitGroup
	for n := range 16 {
		writers.Go(func() { _ = d.Save(path, fmt.Sprint(n), make([]byte, megabyte/4)) })
	}
	writers.Wait()
	if size := sizeOf(path); size == 0 || size > megabyte {
		t.Errorf("the workspace holds %d bytes", size)
	}
}

func TestReserveIsKeptAndNamedWhateverTheWriterReturns(t *testing.T) {
	d, path := newDisk(t, DiskConfig{ReserveMB: 512}) // a quarter of this disk is 25 MB
	dir, err := d.Open(path)
	expectLimit(t, err, "")
	defer dir.Close()
	expectLimit(t, dir.Replace("sparse", nil), "")
	expectLimit(t, os.Truncate(filepath.Join(path, "sparse"), 74*megabyte), "")
	err = dir.ReplaceFunc("video", func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 2*megabyte))
		return errors.New("an error that hides its cause")
	})
	expectLimit(t, err, Reserve)
	expectLimit(t, d.CheckReserve(2*megabyte), Reserve)
	expectLimit(t, dir.Replace("note", []byte("small")), "")
	if entries, _ := dir.ReadDir("."); len(entries) != 2 {
		t.Errorf("the workspace holds %v", entries)
	}
}

func TestCommandIsStoppedOnlyForGrowingPastALimit(t *testing.T) {
	for limit, config := range map[DiskLimit]DiskConfig{Quota: {WorkspaceQuotaMB: 75}, Reserve: {ReserveMB: 25}} {
		synctest.Test(t, func(t *testing.T) {
			d, path := newDisk(t, config)
			expectLimit(t, d.Save(path, "big", nil), "")
			resize := func(megabytes int64) { expectLimit(t, os.Truncate(filepath.Join(path, "big"), megabytes*megabyte), "") }
			resize(80)
			watch := d.WatchCommand(path)
			stopped := make(chan error, 1)
			go func() { stopped <- watch.Wait(t.Context()) }()
			time.Sleep(time.Minute)
			if len(stopped) > 0 {
				t.Fatal("a command that wrote nothing was stopped")
			}
			resize(82)
			expectLimit(t, <-stopped, limit)
			expectLimit(t, watch.Full(), limit)
			resize(1)
			expectLimit(t, watch.Full(), "")
		})
	}
}
