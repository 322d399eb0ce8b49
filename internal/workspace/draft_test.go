package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

func TestConcurrentCreatorsReadTheSameContentAndLeaveOneFile(t *testing.T) {
	dir := t.TempDir()
	got := make([]string, 8)
	var creators sync.WaitGroup
	for i := range got {
		creators.Go(func() {
			content, err := ReadOrCreate(filepath.Join(dir, "key"), []byte{'a' + byte(i)})
			if err != nil {
				t.Error(err)
			}
			got[i] = string(content)
		})
	}
	creators.Wait()
	files, err := os.ReadDir(dir)
	must(t, err)
	got = slices.Compact(got)
	if len(got) != 1 || got[0] == "" || len(files) != 1 {
		t.Errorf("they read %q, and left %v", got, files)
	}
}

func TestPublishDraftOverwritesNothing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	publish := func(content string) error {
		draft, err := WriteDraft(path, []byte(content))
		must(t, err)
		return PublishDraft(draft, path)
	}
	must(t, publish("first"))
	if err := publish("second"); !errors.Is(err, fs.ErrExist) {
		t.Errorf("publishing over a file gave %v", err)
	}
	if content, _ := os.ReadFile(path); string(content) != "first" {
		t.Errorf("the file holds %q", content)
	}
}
