package picture

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/gif"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"gatewayd/internal/documents"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/workspace"
)

func TestMain(m *testing.M) {
	documents.RunChildIfAsked(nil)
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// smallImages returns a PNG, which can be sent unchanged, and a GIF, which cannot.
func smallImages(t *testing.T) (asPNG, asGIF []byte) {
	var first, second bytes.Buffer
	m := image.NewGray(image.Rect(0, 0, 8, 8))
	must(t, png.Encode(&first, m))
	must(t, gif.Encode(&second, m, nil))
	return first.Bytes(), second.Bytes()
}

func load(ctx context.Context, folder, name string) (Picture, error) {
	pictures, err := Load(ctx, documents.NewPool(memlimit.Unlimited()), folder, name)
	if err != nil {
		return Picture{}, err
	}
	return pictures[0], nil
}

// cancelled returns a context under which no conversion can succeed.
func cancelled(t *testing.T) context.Context {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	return ctx
}

func TestAnImageIsConvertedOnceUntilItChanges(t *testing.T) {
	asPNG, asGIF := smallImages(t)
	folder := t.TempDir()
	for i, c := range []struct {
		content         []byte
		mediaType, sent string
		err             error
	}{
		{asPNG, "image/png", "photo", nil},
		{asGIF, "image/jpeg", workspace.PictureCopyName("photo"), nil},
		{asPNG[:len(asPNG)-20], "", "", documents.ErrDamaged},
	} {
		must(t, noLimits.Save(folder, "photo", c.content))
		must(t, os.Chtimes(filepath.Join(folder, "photo"), time.Time{}, time.Unix(int64(1000+i), 0)))
		if _, err := load(cancelled(t), folder, "photo"); !errors.Is(err, context.Canceled) {
			t.Errorf("content %d: before its conversion, got %v", i, err)
		}
		for _, ctx := range []context.Context{t.Context(), cancelled(t)} {
			if p, err := load(ctx, folder, "photo"); p.MediaType != c.mediaType || p.Name != c.sent || !errors.Is(err, c.err) {
				t.Errorf("content %d: got %+v, %v", i, p, err)
			}
		}
	}
}

func TestASpoiltCopyIsMadeAgain(t *testing.T) {
	_, asGIF := smallImages(t)
	dir, err := workspace.Open(t.TempDir())
	must(t, err)
	defer dir.Close()
	must(t, dir.Replace("photo", asGIF))
	info, err := dir.Stat("photo")
	must(t, err)
	for _, spoilt := range []string{"", "something else", "SLICES", "SLICES\x00\x00\x00\x09\xff\xd8"} {
		must(t, dir.SavePictureCopy("photo", info.ModTime(), []byte(spoilt)))
		if p, err := load(t.Context(), dir.Name(), "photo"); p.MediaType != "image/jpeg" || err != nil {
			t.Errorf("after %q, got %+v, %v", spoilt, p, err)
		}
	}
}

func TestALongImageIsSlicedOnce(t *testing.T) {
	var file bytes.Buffer
	must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, 50, 5000))))
	folder := t.TempDir()
	must(t, noLimits.Save(folder, "screenshot", file.Bytes()))
	for _, ctx := range []context.Context{t.Context(), cancelled(t)} {
		pictures, err := Load(ctx, documents.NewPool(memlimit.Unlimited()), folder, "screenshot")
		if err != nil || len(pictures) != 3 {
			t.Fatalf("got %+v, %v", pictures, err)
		}
		for _, p := range pictures {
			var sent bytes.Buffer
			_, err := p.WriteTo(&sent)
			must(t, err)
			if slice, _, err := image.Decode(&sent); err != nil || slice.Bounds().Dx() != 50 {
				t.Errorf("the slice at %d is not whole: %v", p.Offset, err)
			}
		}
	}
}

func TestMissingFiles(t *testing.T) {
	asPNG, _ := smallImages(t)
	folder := t.TempDir()
	must(t, noLimits.Save(folder, "folder/photo", asPNG))
	for _, name := range []string{"folder", "gone", "../photo"} {
		if _, err := load(t.Context(), folder, name); !errors.Is(err, ErrMissing) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	p, err := load(t.Context(), folder, "folder/photo")
	must(t, err)
	must(t, noLimits.Save(folder, "folder/photo", asPNG[:10]))
	if _, err := p.WriteTo(io.Discard); !errors.Is(err, ErrMissing) {
		t.Errorf("a file that became shorter gave %v", err)
	}
}

var noLimits *workspace.Disk
