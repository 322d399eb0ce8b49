package api

import (
	"context"
	"encoding/json"
	"net/http"

	"gatewayd/internal/platforms"
)

// Upload posts a form to a path of the open platform, and decodes the whole response into result.
// It does without the SDK, which would hold the form's file in memory.
func (c *Client) Upload(ctx context.Context, path string, form platforms.Body, result any) error {
	req, err := form.NewRequest(ctx, http.MethodPost, c.app.OpenURL+path)
	if err != nil {
		return &unsentError{err}
	}
	resp, err := c.sendWithToken(OpUpload, req, readJSON)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return json.NewDecoder(resp.Body).Decode(result)
}
