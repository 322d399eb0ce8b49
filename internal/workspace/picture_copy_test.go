package workspace

import (
	"io/fs"
	"os"
	"path"
	"testing"
	"time"
)

func TestAPictureCopyGoesWithItsOriginal(t *testing.T) {
	old := time.Now().Add(-48 * time.Hour)
	names := []string{"attachments/0123456789ab/photo.png", MCPFileName([]byte("x"), "png")}
	for how, remove := range map[string]func(string) (int, error){
		"retention": func(root string) (int, error) { return Expire(root, old.Add(time.Hour)) },
		"erasure":   func(root string) (int, error) { return RemoveFiles(root, names) },
	} {
		dir, err := Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		defer dir.Close()
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		for _, name := range names {
			must(dir.Replace(name, []byte("original")))
			must(dir.Chtimes(name, old, old))
			must(dir.Chtimes(path.Dir(name), old, old))
			must(dir.SavePictureCopy(name, old, []byte("copy")))
		}
		_, err = remove(dir.Name())
		must(err)
		must(fs.WalkDir(os.DirFS(dir.Name()), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				t.Errorf("%s left %s", how, name)
			}
			return err
		}))
	}
}
