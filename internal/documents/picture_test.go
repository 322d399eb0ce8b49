package documents

import (
	"bufio"
	"bytes"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"gatewayd/internal/memlimit"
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

func TestMain(m *testing.M) {
	addTestDecoders()
	RunChildIfAsked(nil)
	goleak.VerifyTestMain(m)
}

func fileWith(t *testing.T, data []byte) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), "photo.jpg"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	if _, err := file.Write(data); err != nil {
		t.Fatal(err)
	}
	return file
}

func convert(t *testing.T, data []byte) ([]byte, error) {
	return NewPool(memlimit.Unlimited()).ConvertPicture(t.Context(), fileWith(t, data))
}

// convertAndDecode returns what a model would see of a file, and whether that is the file itself.
func convertAndDecode(t *testing.T, data []byte) (m image.Image, untouched bool) {
	converted, err := convert(t, data)
	if err != nil {
		t.Fatal(err)
	}
	untouched = len(converted) == 0
	if !untouched {
		data = converted
	}
	m, format, err := image.Decode(bytes.NewReader(data))
	if err != nil || (!untouched && format != "jpeg") || len(data) > MaxPictureBytes {
		t.Fatalf("%d bytes decode as %s: %v", len(data), format, err)
	}
	return m, untouched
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
		"a thread":              {encoded(t, png.Encode, canvas(9000, 1)), image.Pt(2000, 1), false},
		"too heavy":             {encoded(t, png.Encode, noise), image.Pt(700, 700), false},
	} {
		if m, untouched := convertAndDecode(t, tt.file); m.Bounds().Size() != tt.size || untouched != tt.untouched {
			t.Errorf("%s: got %v, untouched: %t", name, m.Bounds(), untouched)
		}
	}
	for _, width := range []int{2001, 5000} {
		if m, _ := convertAndDecode(t, encoded(t, png.Encode, canvas(width, 8))); !bright(m.At(0, 0)) {
			t.Errorf("transparency did not become white at a width of %d", width)
		}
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
		m, _ := convertAndDecode(t, slices.Concat(file[:2], exif, file[2:]))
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
		"empty":           {nil, ErrDamaged},
		"text":            {[]byte("<svg/>"), ErrDamaged},
		"HEIC":            {[]byte("\x00\x00\x00\x18ftypheic\x00\x00\x00\x00"), ErrPictureFormat},
		"cut short":       {whole[:len(whole)-30], ErrDamaged},
		"too many pixels": {[]byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"), ErrPictureTooLarge},
		"too many bytes":  {make([]byte, maxPictureFile+1), ErrPictureTooLarge},
	} {
		if _, err := convert(t, tt.file); !errors.Is(err, tt.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestThinStrokesSurviveALargeReduction(t *testing.T) {
	page := image.NewGray(image.Rect(0, 0, 8000, 64))
	draw.Draw(page, page.Bounds(), image.White, image.Point{}, draw.Src)
	for i := range 4 {
		draw.Draw(page, image.Rect(1001*i+400, 0, 1001*i+401, 64), image.Black, image.Point{}, draw.Src)
	}
	shrunk := shrink(page, maxSide)
	for i := range 4 {
		if x := (1001*i + 400) / 4; bright(shrunk.At(x, 8)) {
			t.Errorf("the stroke at %d is gone", x)
		}
	}
}

func TestAPictureBeyondTheMemoryLimitIsNotDecoded(t *testing.T) {
	file := fileWith(t, []byte("GIF89a\x00\x20\x00\x20\x00\x00\x00")) // 8192 pixels a side
	if _, err := NewPool(memlimit.New(128<<20)).ConvertPicture(t.Context(), file); !errors.Is(err, ErrNoRoom) {
		t.Errorf("got %v", err)
	}
}

func TestJPEGFrame(t *testing.T) {
	const thumbnail = "\xff\xe1\x00\x06\xff\xc2\x00\x02" // a frame's marker inside another segment
	for file, want := range map[string]pictureHeader{
		string(encoded(t, asJPEG, image.NewRGBA(image.Rect(0, 0, 8, 8)))):                          {samplesPerFour: 6},
		"\xff\xd8" + thumbnail + "\xff\xc0\x00\x0b\x08\x00\x08\x00\x08\x01\x01\x11\x00":            {samplesPerFour: 4},
		"\xff\xd8\xff\xff\xc2\x00\x11\x08\x00\x08\x00\x08\x03\x01\x11\x00\x02\x11\x01\x03\x11\x01": {samplesPerFour: 12, inPasses: true},
	} {
		progressive, samples, err := readJPEGFrame(bufio.NewReader(strings.NewReader(file)))
		if err != nil || progressive != want.inPasses || samples != want.samplesPerFour {
			t.Errorf("%.20q: got %t, %d, %v", file, progressive, samples, err)
		}
	}
}
