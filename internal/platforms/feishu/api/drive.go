package api

import (
	"context"
	"io"
	"net/http"
)

// CallAsApp is [Client.CallAsUser] with the app's own token, for the documents that have been shared with the app.
func (c *Client) CallAsApp(ctx context.Context, r UserRequest, data any) error {
	resp, err := c.sendAsApp(ctx, OpDrive, r, readJSON)
	if err != nil {
		return err
	}
	return decodeData(resp, data)
}

// DownloadAsApp is [Client.DownloadAsUser] with the app's own token.
func (c *Client) DownloadAsApp(ctx context.Context, r UserRequest, w io.Writer, limit int64) error {
	resp, err := c.sendAsApp(ctx, OpDriveFile, r, copyTo(w, limit))
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (c *Client) sendAsApp(ctx context.Context, op Operation, r UserRequest, read bodyReader) (*http.Response, error) {
	req, err := c.pacedRequest(ctx, op, r)
	if err != nil {
		return nil, err
	}
	return c.sendWithToken(op, req, read)
}
