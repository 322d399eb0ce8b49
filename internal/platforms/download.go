package platforms

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"gatewayd/internal/chat"
)

// CopyAtMost copies a file to w. It writes at most limit bytes, and returns [chat.ErrTooLarge] for a larger file.
func CopyAtMost(w io.Writer, file io.Reader, limit int64) error {
	if _, err := io.Copy(w, io.LimitReader(file, limit)); err != nil {
		return fmt.Errorf("copy the file: %w", err)
	}
	if _, err := io.CopyN(io.Discard, file, 1); !errors.Is(err, io.EOF) {
		return cmp.Or(err, chat.ErrTooLarge)
	}
	return nil
}
