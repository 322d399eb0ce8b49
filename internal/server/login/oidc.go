package login

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// OIDCConfig describes a client of an OpenID Connect provider.
type OIDCConfig struct {
	// Issuer has no format tag, because that would drop a trailing slash, which is part of some issuers' names.
	Issuer       string `mapstructure:"issuer"`
	ClientID     string `mapstructure:"client_id"`
	ClientSecret string `mapstructure:"client_secret" secret:"true"`
	// Scopes are asked for beside openid. Without any, those of usualScopes that the provider lists are.
	Scopes      []string `mapstructure:"scopes"`
	GroupsClaim string   `mapstructure:"groups_claim" default:"groups"`
}

var usualScopes = []string{"profile", "email", "groups"}

// Validate requires an issuer and a client id together.
func (c OIDCConfig) Validate(fault func(key, cause, fix string)) {
	if c.Issuer == "" && c.ClientID == "" && c.ClientSecret == "" {
		return
	}
	issuer, err := url.Parse(c.Issuer)
	if err != nil || issuer.Host == "" || (issuer.Scheme != "https" && issuer.Scheme != "http") {
		fault("issuer", "must be the provider's URL", "copy issuer from its /.well-known/openid-configuration")
	}
	if c.ClientID == "" {
		fault("client_id", "is required with an issuer", "register gatewayd with the provider as a web application, and copy its id here")
	}
}

// OIDC is the [Provider] of an OpenID Connect issuer.
type OIDC struct {
	config     OIDCConfig
	http       *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

// NewOIDC returns a provider. It makes no call, so the daemon starts while the issuer is down.
func NewOIDC(config OIDCConfig, client *http.Client) *OIDC {
	return &OIDC{config: config, http: client}
}

// Kind implements [Provider].
func (o *OIDC) Kind() string { return "oidc" }

// ID implements [Provider].
func (o *OIDC) ID() string { return o.config.Issuer + " " + o.config.ClientID }

// discover reads the issuer's description the first time that it is needed.
func (o *OIDC) discover(ctx context.Context) (*oidc.Provider, error) {
	if provider := o.discovered.Load(); provider != nil {
		return provider, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, o.http), o.config.Issuer)
	if err != nil {
		return nil, fmt.Errorf("read the description of http.login.oidc.issuer: %w", err)
	}
	o.discovered.Store(provider)
	return provider, nil
}

func (o *OIDC) client(provider *oidc.Provider, attempt Attempt) *oauth2.Config {
	return &oauth2.Config{
		ClientID: o.config.ClientID, ClientSecret: o.config.ClientSecret,
		Endpoint: provider.Endpoint(), RedirectURL: attempt.RedirectURL, Scopes: o.scopes(provider),
	}
}

// scopes returns what to ask for. Some providers refuse a request with a scope that they do not know.
func (o *OIDC) scopes(provider *oidc.Provider) []string {
	var description struct {
		Scopes []string `json:"scopes_supported"`
	}
	wanted := o.config.Scopes
	if len(wanted) == 0 && provider.Claims(&description) == nil {
		wanted = slices.DeleteFunc(description.Scopes, func(scope string) bool { return !slices.Contains(usualScopes, scope) })
	}
	if slices.Contains(wanted, oidc.ScopeOpenID) {
		return wanted
	}
	return append([]string{oidc.ScopeOpenID}, wanted...)
}

// AuthURL implements [Provider].
func (o *OIDC) AuthURL(ctx context.Context, attempt Attempt) (string, error) {
	provider, err := o.discover(ctx)
	if err != nil {
		return "", err
	}
	return o.client(provider, attempt).AuthCodeURL(attempt.State, oidc.Nonce(attempt.Nonce), oauth2.S256ChallengeOption(attempt.Verifier)), nil
}

// Check reads the issuer's description, and tries the client's credentials by redeeming a code that
// cannot be valid. A provider that accepts the client then objects only to the code.
func (o *OIDC) Check(ctx context.Context, redirectURL string) error {
	provider, err := o.discover(ctx)
	if err != nil {
		return err
	}
	// The two ways to send the secret are tried apart, because oauth2 would report only the second refusal.
	for _, style := range []oauth2.AuthStyle{oauth2.AuthStyleInHeader, oauth2.AuthStyleInParams} {
		client := o.client(provider, Attempt{RedirectURL: redirectURL})
		client.Endpoint.AuthStyle = style
		_, err = client.Exchange(oidc.ClientContext(ctx, o.http), "gatewayd-doctor", oauth2.VerifierOption(oauth2.GenerateVerifier()))
		if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); err == nil || (ok && refusal.ErrorCode == "invalid_grant") {
			return nil
		}
	}
	return fmt.Errorf("try the client's credentials: %w", err)
}

// Identify implements [Provider].
func (o *OIDC) Identify(ctx context.Context, attempt Attempt, code string) (Identity, error) {
	provider, err := o.discover(ctx)
	if err != nil {
		return Identity{}, err
	}
	ctx = oidc.ClientContext(ctx, o.http)
	token, err := o.client(provider, attempt).Exchange(ctx, code, oauth2.VerifierOption(attempt.Verifier))
	if err != nil {
		return Identity{}, fmt.Errorf("redeem the code: %w", err)
	}
	signed, _ := token.Extra("id_token").(string) // Verify refuses an empty one
	idToken, err := provider.Verifier(&oidc.Config{ClientID: o.config.ClientID}).Verify(ctx, signed)
	if err != nil {
		return Identity{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if idToken.Nonce != attempt.Nonce || idToken.Subject == "" {
		return Identity{}, errors.New("the ID token belongs to another sign-in, or names nobody")
	}
	var known claims
	if err := idToken.Claims(&known); err != nil {
		return Identity{}, fmt.Errorf("read the ID token: %w", err)
	}
	// Many providers give the name and the groups only at their UserInfo endpoint.
	incomplete := known["name"] == nil || known[o.config.GroupsClaim] == nil
	if incomplete && provider.UserInfoEndpoint() != "" {
		if err := known.addUserInfo(ctx, provider, token, idToken.Subject); err != nil {
			return Identity{}, fmt.Errorf("ask the UserInfo endpoint: %w", err)
		}
	}
	name := cmp.Or(known.text("name"), known.text("preferred_username"), known.text("email"))
	return Identity{Subject: idToken.Subject, Name: name, Groups: known.list(o.config.GroupsClaim)}, nil
}

// claims are a provider's statements about a person, by name.
type claims map[string]json.RawMessage

func (c *claims) addUserInfo(ctx context.Context, provider *oidc.Provider, token *oauth2.Token, subject string) error {
	info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(token))
	if err != nil {
		return err
	}
	if info.Subject != subject {
		return errors.New("it describes another person than the ID token")
	}
	return info.Claims(c)
}

// text returns a claim, or "" if it is missing or no string.
func (c claims) text(name string) string {
	var text string
	_ = json.Unmarshal(c[name], &text)
	return text
}

// list returns a claim that is a list of strings. Some providers write a list of one as a string.
func (c claims) list(name string) []string {
	if only := c.text(name); only != "" {
		return []string{only}
	}
	var list []string
	_ = json.Unmarshal(c[name], &list) // any other claim names no group
	return list
}
