package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const (
	userTokenPath     = "/open-apis/authen/v2/oauth/token"
	codeOAuthTryAgain = 20050
)

// OAuth obtains and refreshes the tokens with which an app acts for a person.
// Its methods return an [OAuthError] for a refusal, and any other error if the same call may work later.
type OAuth struct {
	App  App
	HTTP *http.Client // must follow no redirect, which would carry the app's secret elsewhere
}

// OAuthError is a refusal of an [OAuth] call. Feishu words it in OAuth's terms, in its own, or in both.
type OAuthError struct {
	Name        string `json:"error"` // such as "authorization_pending"
	Description string `json:"error_description"`
	Code        int    `json:"code"`
	Msg         string `json:"msg"`
}

func (e OAuthError) Error() string {
	words := strings.Fields(e.Name + " " + e.Description + " " + e.Msg)
	return fmt.Sprintf("refused by Feishu with code %d: %s", e.Code, strings.Join(words, " "))
}

// InvalidGrant reports whether the refresh token is unknown, expired, revoked or already used, or its owner may no longer use the app.
func (e OAuthError) InvalidGrant() bool {
	return e.Name == "invalid_grant" || slices.Contains([]int{20010, 20026, 20037, 20064, 20073}, e.Code)
}

// DeviceAuthorization is the start of a device flow. Feishu may leave out either duration.
type DeviceAuthorization struct {
	DeviceCode      string `json:"device_code"`
	Link            string `json:"verification_uri_complete"` // for the person to open
	LifetimeSeconds int    `json:"expires_in"`
	IntervalSeconds int    `json:"interval"` // the least time between two polls
}

// UserToken is a person's access token, with the single-use token that renews it.
type UserToken struct {
	Access                 string `json:"access_token"`
	Refresh                string `json:"refresh_token"`
	LifetimeSeconds        int    `json:"expires_in"`
	RefreshLifetimeSeconds int    `json:"refresh_token_expires_in"`
	// Scope lists, with spaces between, all that the person has granted so far. Feishu may grant less than was asked.
	Scope string `json:"scope"`
}

// StartDeviceFlow asks for a link at which a person can grant the scopes.
func (o OAuth) StartDeviceFlow(ctx context.Context, scopes []string) (DeviceAuthorization, error) {
	form := url.Values{"client_id": {o.App.ID}, "scope": {strings.Join(scopes, " ")}}
	req, err := newFormRequest(ctx, o.App.AccountsURL+"/oauth/v1/device_authorization", form)
	if err != nil {
		return DeviceAuthorization{}, err
	}
	req.SetBasicAuth(o.App.ID, o.App.Secret)
	var device DeviceAuthorization
	if err := o.send(req, &device); err != nil {
		return DeviceAuthorization{}, err
	}
	if device.DeviceCode == "" || device.Link == "" {
		return DeviceAuthorization{}, errors.New("the answer from Feishu holds no link")
	}
	return device, nil
}

// RedeemDeviceCode polls once for the token of a device flow. Success uses up the code.
func (o OAuth) RedeemDeviceCode(ctx context.Context, code string) (UserToken, error) {
	return o.requestToken(ctx, url.Values{"grant_type": {"urn:ietf:params:oauth:grant-type:device_code"}, "device_code": {code}})
}

// Refresh exchanges a refresh token for new tokens. Success uses up the old one.
func (o OAuth) Refresh(ctx context.Context, refreshToken string) (UserToken, error) {
	return o.requestToken(ctx, url.Values{"grant_type": {"refresh_token"}, "refresh_token": {refreshToken}})
}

// RedeemCode exchanges the code of a sign-in, which works once, and its PKCE verifier for a token.
func (o OAuth) RedeemCode(ctx context.Context, code, redirectURL, verifier string) (UserToken, error) {
	body, _ := json.Marshal(map[string]string{ // strings always encode
		"grant_type": "authorization_code", "client_id": o.App.ID, "client_secret": o.App.Secret,
		"code": code, "redirect_uri": redirectURL, "code_verifier": verifier,
	})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, o.App.OpenURL+userTokenPath, bytes.NewReader(body))
	if err != nil {
		return UserToken{}, err
	}
	req.Header.Set("Content-Type", "application/json; charset=utf-8")
	return o.sendTokenRequest(req)
}

// UserInfo is what Feishu says of a token's owner, whatever its scopes.
type UserInfo struct {
	OpenID string `json:"open_id"`
	Name   string `json:"name"`
}

// Owner returns the open_id of the person to whom an access token belongs.
func (o OAuth) Owner(ctx context.Context, accessToken string) (string, error) {
	user, err := o.UserInfo(ctx, accessToken)
	return user.OpenID, err
}

// UserInfo describes the person to whom an access token belongs.
func (o OAuth) UserInfo(ctx context.Context, accessToken string) (UserInfo, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, o.App.OpenURL+"/open-apis/authen/v1/user_info", nil)
	if err != nil {
		return UserInfo{}, err
	}
	req.Header.Set("Authorization", "Bearer "+accessToken)
	var result struct {
		Data UserInfo `json:"data"`
	}
	err = o.send(req, &result)
	return result.Data, err
}

func (o OAuth) requestToken(ctx context.Context, form url.Values) (UserToken, error) {
	form.Set("client_id", o.App.ID)
	form.Set("client_secret", o.App.Secret)
	req, err := newFormRequest(ctx, o.App.OpenURL+userTokenPath, form)
	if err != nil {
		return UserToken{}, err
	}
	return o.sendTokenRequest(req)
}

func (o OAuth) sendTokenRequest(req *http.Request) (UserToken, error) {
	var token UserToken
	if err := o.send(req, &token); err != nil {
		return UserToken{}, err
	}
	if token.Access == "" {
		return UserToken{}, errors.New("the answer from Feishu holds no token")
	}
	return token, nil
}

func newFormRequest(ctx context.Context, address string, form url.Values) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return req, nil
}

// send makes one request and decodes the response into result.
// It cannot use [checkResponse], because OAuth responses may have no code.
func (o OAuth) send(req *http.Request, result any) error {
	ctx, cancel := context.WithTimeout(req.Context(), callTimeout)
	defer cancel()
	resp, err := o.HTTP.Do(req.WithContext(ctx))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err := readLimited(resp)
	if err != nil {
		return err
	}
	var refusal OAuthError
	err = json.Unmarshal(body, &refusal)
	temporary := err != nil || resp.StatusCode >= http.StatusInternalServerError ||
		refusal.Code == codeOAuthTryAgain || refusal.Code == codeAppRateLimited
	if !temporary && (refusal.Name != "" || refusal.Code != 0) {
		return refusal
	}
	if temporary || resp.StatusCode != http.StatusOK {
		return fmt.Errorf("no usable answer from Feishu: HTTP %d, code %d", resp.StatusCode, refusal.Code)
	}
	return json.Unmarshal(body, result)
}
