package dingtalk

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"gatewayd/internal/platforms"
)

// maxTokenSeconds is the longest lifetime that DingTalk gives a token.
const maxTokenSeconds = 7200

// withToken makes a call with an access token, and forgets the token if DingTalk refuses it.
func withToken(ctx context.Context, tokens *platforms.TokenSource, call func(token string) error) error {
	token, err := tokens.Get(ctx)
	if err != nil {
		return &tokenError{err}
	}
	err = call(token)
	if err != nil && classify(err).remedy == renewToken {
		tokens.Evict(token)
	}
	return err
}

func (c *client) fetchAPIToken(ctx context.Context) (platforms.Token, error) {
	credentials := struct {
		Key    string `json:"appKey"`
		Secret string `json:"appSecret"`
	}{c.config.ClientID, c.config.ClientSecret}
	var answer struct {
		Token   string `json:"accessToken"`
		Seconds int    `json:"expireIn"`
	}
	address := c.config.apiURL("/v1.0/oauth2/accessToken")
	err := c.do(ctx, request{op: opToken, method: http.MethodPost, url: address, body: jsonBody(credentials), read: readInto(&answer)})
	if err != nil {
		return platforms.Token{}, err
	}
	return newToken(answer.Token, answer.Seconds)
}

func (c *client) fetchOAPIToken(ctx context.Context) (platforms.Token, error) {
	credentials := url.Values{"appkey": {c.config.ClientID}, "appsecret": {c.config.ClientSecret}}
	var answer struct {
		Token   string `json:"access_token"`
		Seconds int    `json:"expires_in"`
	}
	address := c.config.oapiURL("/gettoken?" + credentials.Encode())
	err := c.do(ctx, request{op: opToken, method: http.MethodGet, url: address, read: readInto(&answer)})
	if err != nil {
		return platforms.Token{}, err
	}
	return newToken(answer.Token, answer.Seconds)
}

func newToken(value string, seconds int) (platforms.Token, error) {
	if value == "" {
		return platforms.Token{}, errNotDingTalkResponse
	}
	if seconds <= 0 || seconds > maxTokenSeconds {
		seconds = maxTokenSeconds
	}
	return platforms.Token{Value: value, Lifetime: time.Duration(seconds) * time.Second}, nil
}
