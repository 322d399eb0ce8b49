package wecom

import (
	"bufio"
	"bytes"
	"context"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

const (
	linkLifetime = 5 * time.Minute
	// nameTimeout bounds the look-up of a message's file names, which its commit waits for.
	nameTimeout = 3 * time.Second
	// paddingBlock is the size to which WeCom pads a file, and so the longest padding. It is twice the cipher's block.
	paddingBlock = 32
	// decryptBytes is how much is decrypted at a time.
	decryptBytes = 32 << 10
)

var errUndecryptable = errors.New("the file cannot be decrypted: it is cut short, or its key is wrong")

// A mediaLink says where an encrypted file is, and how to decrypt it.
type mediaLink struct {
	URL    string `json:"url"`
	AESKey string `json:"aeskey"`
}

// key returns the link as the Key of a [chat.Attachment]. It is a storage format.
func (l mediaLink) key() string { return l.AESKey + " " + l.URL }

func linkOf(a chat.Attachment) mediaLink {
	aesKey, address, _ := strings.Cut(a.Key, " ")
	return mediaLink{URL: address, AESKey: aesKey}
}

// LinkLifetime implements [chat.ExpiringDownloader].
func (a *Adapter) LinkLifetime() time.Duration { return linkLifetime }

// Download implements [chat.Downloader]. It needs no socket, so it works on any replica.
func (a *Adapter) Download(ctx context.Context, attachment chat.Attachment, w io.Writer, limit int64) error {
	link := linkOf(attachment)
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(link.AESKey, "="))
	if err != nil {
		return errUndecryptable
	}
	response, err := a.get(ctx, link.URL)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.ContentLength > limit+paddingBlock {
		return chat.ErrTooLarge
	}
	if len(key) == 0 { // a file that comes without a key is not encrypted
		return platforms.CopyAtMost(w, response.Body, limit)
	}
	plain, err := newDecrypter(response.Body, key)
	if err != nil {
		return err
	}
	return platforms.CopyAtMost(w, plain, limit)
}

// get requests a file. Its errors leave out the address, which is signed.
func (a *Adapter) get(ctx context.Context, address string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errors.New("the file's link is malformed")
	}
	response, err := a.HTTP.Do(request)
	if err != nil {
		return nil, fmt.Errorf("download a file: %w", errors.Unwrap(err))
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("download a file, whose link lasts five minutes: %s", response.Status)
	}
	return response, nil
}

// nameFiles fills in the names of a message's files, which only the headers of their
// downloads have. It does not read the files. A file whose name cannot be had keeps none.
func (a *Adapter) nameFiles(ctx context.Context, m chat.Message) {
	ctx, cancel := context.WithTimeout(ctx, nameTimeout)
	defer cancel()
	for message := &m; message != nil; message = message.Quoted {
		for i, attachment := range message.Attachments {
			if attachment.Kind == chat.Image {
				continue
			}
			if response, err := a.get(ctx, linkOf(attachment).URL); err == nil {
				response.Body.Close()
				message.Attachments[i].Name = fileName(response.Header.Get("Content-Disposition"))
			}
		}
	}
}

// fileName reads a Content-Disposition as WeCom's own client does. The name is percent-encoded, and may
// have brackets or Chinese outside quotes, for which package mime would refuse the whole header.
func fileName(disposition string) string {
	_, name, extended := strings.Cut(disposition, "filename*=")
	if extended {
		_, name, _ = strings.Cut(name, "''") // after the character set
	} else {
		_, name, _ = strings.Cut(disposition, "filename=")
	}
	name, _, _ = strings.Cut(name, ";")
	name = strings.Trim(name, `" `)
	if decoded, err := url.PathUnescape(name); err == nil {
		return decoded
	}
	return name
}

// A decrypter reads a file that is encrypted with AES-256-CBC, a piece at a time, and removes its padding.
type decrypter struct {
	source *bufio.Reader
	mode   cipher.BlockMode
	buffer []byte
	plain  []byte // decrypted and not yet read
	ended  bool
}

func newDecrypter(source io.Reader, key []byte) (*decrypter, error) {
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, errUndecryptable
	}
	return &decrypter{
		source: bufio.NewReaderSize(source, decryptBytes+paddingBlock),
		mode:   cipher.NewCBCDecrypter(block, key[:aes.BlockSize]),
	}, nil
}

func (d *decrypter) Read(p []byte) (int, error) {
	for len(d.plain) == 0 {
		if d.ended {
			return 0, io.EOF
		}
		if err := d.decryptPiece(); err != nil {
			return 0, err
		}
	}
	n := copy(p, d.plain)
	d.plain = d.plain[n:]
	return n, nil
}

// decryptPiece looks past the next piece, so that the padding falls wholly within the last one.
func (d *decrypter) decryptPiece() error {
	piece, err := d.source.Peek(decryptBytes + paddingBlock)
	switch {
	case err == nil:
		piece = piece[:decryptBytes]
	case !errors.Is(err, io.EOF):
		return err
	case len(piece) == 0 || len(piece)%aes.BlockSize != 0:
		return errUndecryptable
	default:
		d.ended = true
	}
	d.buffer = slices.Grow(d.buffer[:0], len(piece))[:len(piece)]
	d.mode.CryptBlocks(d.buffer, piece)
	_, _ = d.source.Discard(len(piece)) // these bytes are in the buffer
	if !d.ended {
		d.plain = d.buffer
		return nil
	}
	d.plain, err = unpad(d.buffer)
	return err
}

func unpad(padded []byte) ([]byte, error) {
	size := padded[len(padded)-1]
	plain, found := bytes.CutSuffix(padded, bytes.Repeat([]byte{size}, int(size)))
	if !found || size == 0 || size > paddingBlock {
		return nil, errUndecryptable
	}
	return plain, nil
}
