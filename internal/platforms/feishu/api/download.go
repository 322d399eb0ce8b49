package api

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms"
)

// Download streams an attachment to w. It writes at most limit bytes, and returns [chat.ErrTooLarge] for a larger file.
func (c *Client) Download(ctx context.Context, file chat.Attachment, w io.Writer, limit int64) error {
	kind := "file"
	if file.Kind == chat.Image {
		kind = "image"
	}
	req := newGetRequest("/open-apis/im/v1/messages/:id/resources/:key",
		larkcore.PathParams{"id": string(file.Message), "key": file.Key}, larkcore.QueryParams{"type": {kind}})
	streaming := httpClientFunc(func(req *http.Request) (*http.Response, error) {
		return c.sendWithToken(OpDownload, req, copyTo(w, limit))
	})
	_, err := larkcore.Request(ctx, req, c.sdkConfig(streaming))
	if HasCode(err, codeFileTooLarge) {
		return fmt.Errorf("%w: %w", chat.ErrTooLarge, err)
	}
	return err
}

// copyTo returns a [bodyReader] that copies a file to w and keeps none of it in memory.
func copyTo(w io.Writer, limit int64) bodyReader {
	return func(resp *http.Response) ([]byte, error) {
		if resp.StatusCode != http.StatusOK {
			_, err := readJSON(resp)
			return nil, err
		}
		body := bufio.NewReader(resp.Body)
		if err := refusalInPlaceOfFile(resp, body); err != nil {
			return nil, err
		}
		if resp.ContentLength > limit {
			return nil, chat.ErrTooLarge
		}
		return nil, platforms.CopyAtMost(w, body, limit)
	}
}

// refusalInPlaceOfFile returns the refusal in a download that came with HTTP 200. It returns nil for a real file, even one in JSON.
func refusalInPlaceOfFile(resp *http.Response, body *bufio.Reader) error {
	if resp.Header.Get("Content-Disposition") != "" || !strings.Contains(resp.Header.Get("Content-Type"), "json") {
		return nil
	}
	start, _ := body.Peek(body.Size()) // an error will come again when the body is read
	if refusal, ok := errors.AsType[*Error](checkResponse(resp, start)); ok && refusal.Code != 0 {
		return refusal
	}
	return nil
}
