package picture

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"
)

func asJPEG(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, nil) }
func asGIF(w io.Writer, m image.Image) error  { return gif.Encode(w, m, nil) }

func encoded(t *testing.T, encode func(io.Writer, image.Image) error, m image.Image) []byte {
	var file bytes.Buffer
	if err := encode(&file, m); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func load(data []byte) (Picture, error) {
	return new(Loader).Load(fstest.MapFS{"photo.jpg": {Data: data}}, "photo.jpg")
}

func loadAndDecode(t *testing.T, data []byte) (Picture, image.Image) {
	p, err := load(data)
	if err != nil {
		t.Fatal(err)
	}
	m, format, err := image.Decode(bytes.NewReader(p.Data))
	if err != nil || p.MediaType != "image/"+format || len(p.Data) > maxBytes {
		t.Fatalf("%d bytes of %s decode as %s: %v", len(p.Data), p.MediaType, format, err)
	}
	return p, m
}

func bright(c color.Color) bool { return color.GrayModel.Convert(c).(color.Gray).Y > 200 }

func TestConversion(t *testing.T) {
	noise := image.NewNRGBA(image.Rect(0, 0, 700, 700))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	canvas := func(w, h int) image.Image { return image.NewNRGBA(image.Rect(0, 0, w, h)) }
	for name, tt := range map[string]struct {
		file      []byte
		size      image.Point
		untouched bool
	}{
		"a PNG by another name": {encoded(t, png.Encode, canvas(30, 20)), image.Pt(30, 20), true},
		"a GIF":                 {encoded(t, asGIF, canvas(30, 20)), image.Pt(30, 20), false},
		"too wide":              {encoded(t, png.Encode, canvas(6000, 30)), image.Pt(2000, 10), false},
		"a thread":              {encoded(t, png.Encode, canvas(1, 9000)), image.Pt(1, 2000), false},
		"too heavy":             {encoded(t, png.Encode, noise), image.Pt(700, 700), false},
	} {
		if p, m := loadAndDecode(t, tt.file); m.Bounds().Size() != tt.size || bytes.Equal(p.Data, tt.file) != tt.untouched {
			t.Errorf("%s: got %v in %s", name, m.Bounds(), p.MediaType)
		}
	}
	if _, m := loadAndDecode(t, encoded(t, png.Encode, canvas(2001, 8))); !bright(m.At(0, 0)) {
		t.Error("transparency did not become white")
	}
}

func TestOrientation(t *testing.T) {
	photo := image.NewGray(image.Rect(0, 0, 32, 16))
	draw.Draw(photo, image.Rect(0, 0, 8, 8), image.White, image.Point{}, draw.Src)
	file := encoded(t, asJPEG, photo)
	for orientation, corner := range map[byte]image.Point{1: {0, 0}, 2: {31, 0}, 3: {31, 15}, 4: {0, 15}, 5: {0, 0}, 6: {15, 0},
		7: {15, 31}, 8: {0, 31}} {
		exif := append([]byte("\xff\xe1\x00\x1eExif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00"),
			orientation, 0, 0)
		_, m := loadAndDecode(t, slices.Concat(file[:2], exif, file[2:]))
		if !bright(m.At(corner.X, corner.Y)) || (m.Bounds().Dx() == 16) != (orientation > 4) {
			t.Errorf("orientation %d: the mark is not at %v of %v", orientation, corner, m.Bounds())
		}
	}
}

func TestRefusals(t *testing.T) {
	whole := encoded(t, png.Encode, image.NewGray(image.Rect(0, 0, 99, 99)))
	for name, tt := range map[string]struct {
		file []byte
		want error
	}{
		"empty":           {nil, ErrUnreadable},
		"text":            {[]byte("<svg/>"), ErrUnreadable},
		"cut short":       {whole[:len(whole)-30], ErrUnreadable},
		"too many pixels": {[]byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"), ErrTooLarge},
		"too many bytes":  {make([]byte, maxFile+1), ErrTooLarge},
	} {
		if _, err := load(tt.file); !errors.Is(err, tt.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := new(Loader).Load(fstest.MapFS{"folder/a": {}}, "folder"); !errors.Is(err, ErrMissing) {
		t.Errorf("a folder gave %v", err)
	}
}

func TestCacheIsBounded(t *testing.T) {
	var l Loader
	big := conversion{Picture: Picture{Data: make([]byte, maxBytes)}}
	for i := range byte(100) {
		l.addToCache(sha256.Sum256([]byte{i}), big)
	}
	if _, newest := l.cached(sha256.Sum256([]byte{99})); !newest || len(l.cache)*maxBytes > cacheSize {
		t.Errorf("holds %d entries; the newest: %t", len(l.cache), newest)
	}
}
