package workspace

import (
	"io/fs"
	"os"
	"path"
	"time"
)

const pictureCopySuffix = ".picture"

// PictureCopyName returns the name of the hidden file, beside a picture, that holds its conversion for models.
func PictureCopyName(original string) string {
	return path.Join(path.Dir(original), "."+path.Base(original)+pictureCopySuffix)
}

// SavePictureCopy stores the conversion of a picture that was last changed at the given time. The copy is given that
// time, and its folder keeps the time that it had, so that the copy expires with its original and does not delay that.
func (d Dir) SavePictureCopy(original string, changed time.Time, content []byte) error {
	folder, err := d.Stat(path.Dir(original))
	if err != nil {
		return err
	}
	name := PictureCopyName(original)
	if err := d.Replace(name, content); err != nil {
		return err
	}
	_ = d.Chtimes(path.Dir(original), time.Time{}, folder.ModTime()) // a folder of another owner is not the gateway's to expire
	return d.Chtimes(name, time.Time{}, changed)
}

// OpenPictureCopy opens the conversion of a picture that was last changed at the given
// time. It fails with [fs.ErrNotExist] if there is none, or only that of an earlier content.
func (d Dir) OpenPictureCopy(original string, changed time.Time) (*os.File, fs.FileInfo, error) {
	file, info, err := d.OpenRegular(PictureCopyName(original))
	if err != nil {
		return nil, nil, err
	}
	if !info.ModTime().Equal(changed) {
		file.Close()
		return nil, nil, fs.ErrNotExist
	}
	return file, info, nil
}
