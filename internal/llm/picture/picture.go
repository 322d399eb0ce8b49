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

// A picture's copy holds one of three things: the converted JPEG, nothing if the original
// can be sent unchanged, or the key of one of these verdicts.
var verdicts = map[string]error{
	"damaged":    documents.ErrDamaged,
	"too costly": documents.ErrTooCostly,
}

// signatures gives the media type of a file that a model can be sent, by its first bytes.
var signatures = map[string]string{"\x89PNG": "image/png", "\xff\xd8": "image/jpeg"}

// Picture refers to a PNG or JPEG file of at most 2000 pixels a side and 1.5 MiB.
type Picture struct {
	MediaType string
	Workspace string
	Name      string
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
	n, err := io.CopyN(w, file, p.Size)
	if errors.Is(err, io.EOF) {
		return n, ErrMissing
	}
	return n, err
}

// Load returns the picture for the named image of a workspace. The format is taken from the content, not from the name.
func Load(ctx context.Context, decoders *documents.Pool, workspacePath, name string) (Picture, error) {
	dir, err := workspace.OpenExisting(workspacePath)
	if err != nil {
		return Picture{}, ErrMissing
	}
	defer dir.Close()
	file, info, err := dir.OpenRegular(name)
	if err != nil {
		return Picture{}, ErrMissing
	}
	defer file.Close()

	o := original{dir: dir, name: name, file: file, info: info}
	p, err := o.fromCopy()
	if errors.Is(err, ErrMissing) {
		return o.convert(ctx, decoders)
	}
	return p, err
}

// An original is an open image file.
type original struct {
	dir  workspace.Dir
	name string
	file *os.File
	info fs.FileInfo
}

// fromCopy returns the result of an earlier conversion, or ErrMissing if there is none that can be used.
func (o original) fromCopy() (Picture, error) {
	file, info, err := o.dir.OpenPictureCopy(o.name, o.info.ModTime())
	if err != nil {
		return Picture{}, ErrMissing
	}
	defer file.Close()
	if info.Size() == 0 {
		return o.unchanged()
	}
	head := readHead(file)
	if verdict := verdicts[string(head)]; verdict != nil {
		return Picture{}, verdict
	}
	return o.describe(workspace.PictureCopyName(o.name), head, info.Size())
}

// convert converts the image and stores the result. A verdict is stored too, so that a bad file costs its time only once.
func (o original) convert(ctx context.Context, decoders *documents.Pool) (Picture, error) {
	converted, err := decoders.ConvertPicture(ctx, o.file)
	if err != nil {
		for key, verdict := range verdicts {
			if errors.Is(err, verdict) {
				_ = o.dir.SavePictureCopy(o.name, o.info.ModTime(), []byte(key)) // without it, the next request finds the same
			}
		}
		return Picture{}, err
	}
	err = o.dir.SavePictureCopy(o.name, o.info.ModTime(), converted)
	if len(converted) == 0 {
		return o.unchanged()
	}
	if err != nil {
		return Picture{}, ErrNotStored
	}
	return o.describe(workspace.PictureCopyName(o.name), converted, int64(len(converted)))
}

func (o original) unchanged() (Picture, error) {
	return o.describe(o.name, readHead(o.file), o.info.Size())
}

// describe returns the picture for a file of the workspace. It checks the type and the size, because tools can change any file there.
func (o original) describe(name string, head []byte, size int64) (Picture, error) {
	for signature, mediaType := range signatures {
		if bytes.HasPrefix(head, []byte(signature)) && size <= documents.MaxPictureBytes {
			return Picture{MediaType: mediaType, Workspace: o.dir.Name(), Name: name, Size: size}, nil
		}
	}
	return Picture{}, ErrMissing
}

// readHead returns a file's first bytes, which are enough for a signature or a verdict.
func readHead(file io.ReaderAt) []byte {
	head := make([]byte, 16)
	n, _ := file.ReadAt(head, 0) // a short head matches nothing that it should not
	return head[:n]
}
