// Package picture finds, for an image in a workspace, a file that any vision model accepts. Every request of a
// conversation sends its pictures again, so each is converted once and the result is kept beside the original.
package picture

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"gatewayd/internal/documents"
	"gatewayd/internal/workspace"
)

// These errors, and those of [documents], say why a file gives no picture. Their texts are written to be shown to a model.
var (
	ErrMissing   = errors.New("the file cannot be read")
	ErrNotStored = errors.New("there is no room to store it in a size that can be shown")
)

// A picture's copy holds one of three things: the result of its conversion, nothing if the original
// can be sent unchanged, or the key of one of these verdicts.
var verdicts = map[string]error{
	"damaged":    documents.ErrDamaged,
	"too costly": documents.ErrTooCostly,
}

// signatures gives the media type of a file that a model can be sent, by its first bytes.
var signatures = map[string]string{"\x89PNG": "image/png", "\xff\xd8": "image/jpeg"}

// Picture refers to a PNG or JPEG, within a file, of at most 2000 pixels a side and 1.5 MiB.
type Picture struct {
	MediaType string
	Workspace string
	Name      string
	Offset    int64
	Size      int64
}

// WriteTo copies the picture's Size bytes to w. It returns [ErrMissing] if the file has gone or become shorter.
func (p Picture) WriteTo(w io.Writer) (int64, error) {
	dir, err := workspace.OpenExisting(p.Workspace)
	if err != nil {
		return 0, ErrMissing
	}
	defer dir.Close()
	file, _, err := dir.OpenRegular(p.Name)
	if err != nil {
		return 0, ErrMissing
	}
	defer file.Close()
	n, err := io.CopyN(w, io.NewSectionReader(file, p.Offset, p.Size), p.Size)
	if errors.Is(err, io.EOF) {
		return n, ErrMissing
	}
	return n, err
}

// Load returns the picture for the named image of a workspace, or the slices of a long one from top to bottom.
// The format is taken from the content, not from the name.
func Load(ctx context.Context, decoders *documents.Pool, workspacePath, name string) ([]Picture, error) {
	dir, err := workspace.OpenExisting(workspacePath)
	if err != nil {
		return nil, ErrMissing
	}
	defer dir.Close()
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return nil, ErrMissing
	}
	defer file.Close()

	o := original{dir: dir, name: name, file: file, info: info}
	pictures, err := o.fromCopy()
	if errors.Is(err, ErrMissing) {
		return o.convert(ctx, decoders)
	}
	return pictures, err
}

// An original is an open image file.
type original struct {
	dir  workspace.Dir
	name string
	file *os.File
	info fs.FileInfo
}

// fromCopy returns the result of an earlier conversion, or ErrMissing if there is none that can be used.
func (o original) fromCopy() ([]Picture, error) {
	file, info, err := o.dir.OpenPictureCopy(o.name, o.info.ModTime())
	if err != nil {
		return nil, ErrMissing
	}
	defer file.Close()
	if info.Size() == 0 {
		return o.unchanged()
	}
	if verdict := verdicts[string(readHead(file))]; verdict != nil {
		return nil, verdict
	}
	return o.describe(workspace.PictureCopyName(o.name), file, info.Size())
}

// convert converts the image and stores the result. A verdict is stored too, so that a bad file costs its time only once.
func (o original) convert(ctx context.Context, decoders *documents.Pool) ([]Picture, error) {
	converted, err := decoders.ConvertPicture(ctx, o.file)
	if err != nil {
		for key, verdict := range verdicts {
			if errors.Is(err, verdict) {
				_ = o.dir.SavePictureCopy(o.name, o.info.ModTime(), []byte(key)) // without it, the next request finds the same
			}
		}
		return nil, err
	}
	err = o.dir.SavePictureCopy(o.name, o.info.ModTime(), converted)
	if len(converted) == 0 {
		return o.unchanged()
	}
	if err != nil {
		return nil, ErrNotStored
	}
	return o.describe(workspace.PictureCopyName(o.name), bytes.NewReader(converted), int64(len(converted)))
}

func (o original) unchanged() ([]Picture, error) {
	return o.describe(o.name, o.file, o.info.Size())
}

// describe returns the pictures in a file of the workspace. It checks their types and sizes, because tools can change any file there.
func (o original) describe(name string, content io.ReaderAt, size int64) ([]Picture, error) {
	var pictures []Picture
	for _, span := range documents.SplitPictures(content, size) {
		mediaType := mediaTypeOf(readHead(io.NewSectionReader(content, span.Offset, span.Size)))
		if mediaType == "" || span.Size > documents.MaxPictureBytes {
			return nil, ErrMissing
		}
		pictures = append(pictures, Picture{MediaType: mediaType, Workspace: o.dir.Name(), Name: name, Offset: span.Offset, Size: span.Size})
	}
	if pictures == nil {
		return nil, ErrMissing
	}
	return pictures, nil
}

// mediaTypeOf returns the media type of a file that a model can be sent, and "" for any other.
func mediaTypeOf(head []byte) string {
	for signature, mediaType := range signatures {
		if bytes.HasPrefix(head, []byte(signature)) {
			return mediaType
		}
	}
	return ""
}

// readHead returns a file's first bytes, which are enough for a signature or a verdict.
func readHead(file io.ReaderAt) []byte {
	head := make([]byte, 16)
	n, _ := file.ReadAt(head, 0) // a short head matches nothing that it should not
	return head[:n]
}
