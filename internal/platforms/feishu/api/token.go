package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/platforms"
)

// maxTokenSeconds is the longest lifetime that Feishu gives a token.
const maxTokenSeconds = 7200

// CheckCredentials returns nil if the client has a valid access token or can fetch one.
func (c *Client) CheckCredentials(ctx context.Context) error {
	_, err := c.tokens.Get(ctx)
	return err
}

// TryCredentials returns nil if Feishu accepts the app's id and secret now, whatever token the client has.
func (c *Client) TryCredentials(ctx context.Context) error {
	_, err := c.fetchToken(ctx)
	return err
}

func (c *Client) fetchToken(ctx context.Context) (platforms.Token, error) {
	req := &larkcore.ApiReq{
		HttpMethod: http.MethodPost,
		ApiPath:    larkcore.TenantAccessTokenInternalUrlPath,
		Body:       larkcore.SelfBuiltTenantAccessTokenReq{AppID: c.app.ID, AppSecret: c.app.Secret},
	}
	var result struct {
		Token   string `json:"tenant_access_token"`
		Seconds int    `json:"expire"`
	}
	if err := c.Call(ctx, OpToken, req, &result); err != nil {
		return platforms.Token{}, err
	}
	if result.Token == "" || result.Seconds <= 0 {
		return platforms.Token{}, errors.New("the answer holds no token")
	}
	return platforms.Token{Value: result.Token, Lifetime: time.Duration(min(result.Seconds, maxTokenSeconds)) * time.Second}, nil
}
