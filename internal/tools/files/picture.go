package files

import (
	"fmt"
	"io"
	"io/fs"

	"gatewayd/internal/documents"
	"gatewayd/internal/tools"
	"gatewayd/internal/transcript"
)

// isPicture reports whether a file's content is a picture, even one that cannot be shown.
func isPicture(file io.ReaderAt) bool {
	format, _ := documents.PictureFormat(file)
	return format != ""
}

// readPicture returns a result that shows a picture to the model. The picture is decoded only when a request needs it.
// Its time is in the text, so that a look at a picture that has been drawn again is no repetition of the last look.
func readPicture(name string, file io.ReaderAt, info fs.FileInfo) (tools.Result, error) {
	format, err := documents.PictureFormat(file)
	if err != nil {
		return tools.Result{}, err
	}
	changed := info.ModTime().UTC().Format("2006-01-02 15:04:05 MST")
	return tools.Result{
		Text:   fmt.Sprintf("[%s is a %s picture of %d bytes, last changed %s.]", name, format, info.Size(), changed),
		Images: []transcript.Image{{Path: name, Slices: documents.CountSlices(file, info.Size())}},
	}, nil
}
