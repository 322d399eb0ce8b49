package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
)

// Feishu's error codes for a call that is made with a person's token.
const (
	// CodeAppLacksScope means that an administrator must give the app a scope.
	CodeAppLacksScope = codeScopeMissing
	// CodeUserLacksScope means that the person must consent to a scope.
	CodeUserLacksScope = 99991679
)

// IsUserTokenRefused reports whether Feishu refused a person's access token as invalid or expired.
func IsUserTokenRefused(err error) bool { return HasCode(err, 99991668, 99991677) }

// UserRequest is a call that is made as a person.
type UserRequest struct {
	Method string
	Path   string // after /open-apis, and already escaped
	Query  url.Values
	Body   any // sent as JSON, unless it is nil
}

// CallAsUser makes a call with a person's access token, and decodes the "data" field of the response into data, unless that is nil.
func (c *Client) CallAsUser(ctx context.Context, token string, r UserRequest, data any) error {
	resp, err := c.sendAsUser(ctx, OpUserCall, token, r, readJSON)
	if err != nil {
		return err
	}
	return decodeData(resp, data)
}

// decodeData decodes the "data" field of a response into data, unless that is nil, and closes the body.
func decodeData(resp *http.Response, data any) error {
	defer resp.Body.Close()
	if data == nil {
		return nil
	}
	result := struct {
		Data any `json:"data"`
	}{data}
	return json.NewDecoder(resp.Body).Decode(&result)
}

// DownloadAsUser streams a file to w with a person's access token. It writes at most
// limit bytes, and returns [chat.ErrTooLarge] for a larger file.
func (c *Client) DownloadAsUser(ctx context.Context, token string, r UserRequest, w io.Writer, limit int64) error {
	resp, err := c.sendAsUser(ctx, OpUserDownload, token, r, copyTo(w, limit))
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (c *Client) sendAsUser(ctx context.Context, op Operation, token string, r UserRequest, read bodyReader) (*http.Response, error) {
	req, err := c.pacedRequest(ctx, op, r)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	return c.send(op, req, read)
}

// pacedRequest builds a request without a token, and waits until the rate limits allow it.
func (c *Client) pacedRequest(ctx context.Context, op Operation, r UserRequest) (*http.Request, error) {
	var body []byte
	if r.Body != nil {
		encoded, err := json.Marshal(r.Body)
		if err != nil {
			return nil, &unsentError{err}
		}
		body = encoded
	}
	address := c.app.OpenURL + "/open-apis" + r.Path
	if len(r.Query) > 0 {
		address += "?" + r.Query.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(body))
	if err != nil {
		return nil, &unsentError{err}
	}
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	// Feishu counts each API apart, so that the reading of a long document need not hold up anyone's calendar.
	service, _, _ := strings.Cut(strings.TrimPrefix(r.Path, "/"), "/")
	if err := c.pacers.perOperation.Wait(ctx, string(op)+"/"+service); err != nil {
		return nil, &unsentError{err}
	}
	return req, nil
}

// UserScopes returns the scopes that the app may ask a person for. Feishu tells them only to an app that may read its own settings.
func (c *Client) UserScopes(ctx context.Context) ([]string, error) {
	var data struct {
		App struct {
			Scopes []struct {
				Name       string   `json:"scope"`
				TokenTypes []string `json:"token_types"`
			} `json:"scopes"`
		} `json:"app"`
	}
	err := c.Get(ctx, OpAppInfo, "/open-apis/application/v6/applications/:id", c.app.ID, larkcore.QueryParams{"lang": {"en_us"}}, &data)
	if err != nil {
		return nil, fmt.Errorf("read the app's scopes: %w", err)
	}
	var names []string
	for _, scope := range data.App.Scopes {
		if len(scope.TokenTypes) == 0 || slices.Contains(scope.TokenTypes, "user") {
			names = append(names, scope.Name)
		}
	}
	return names, nil
}
