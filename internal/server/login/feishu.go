package login

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/oauth2"

	"gatewayd/internal/platforms/feishu/api"
)

// Feishu is the [Provider] of a Feishu or Lark app. Its subjects are open_ids,
// which are unique within an app whatever the tenant. It knows no groups.
type Feishu struct {
	OAuth api.OAuth
	// Lark says that people know the platform as Lark.
	Lark bool
}

// Kind implements [Provider].
func (f Feishu) Kind() string {
	if f.Lark {
		return "lark"
	}
	return "feishu"
}

// ID implements [Provider].
func (f Feishu) ID() string { return f.OAuth.App.OpenURL + " " + f.OAuth.App.ID }

// AuthURL implements [Provider]. It asks for no scope, since a person's id and name need none.
func (f Feishu) AuthURL(_ context.Context, attempt Attempt) (string, error) {
	client := oauth2.Config{
		ClientID:    f.OAuth.App.ID,
		Endpoint:    oauth2.Endpoint{AuthURL: f.OAuth.App.AccountsURL + "/open-apis/authen/v1/authorize"},
		RedirectURL: attempt.RedirectURL,
	}
	return client.AuthCodeURL(attempt.State, oauth2.S256ChallengeOption(attempt.Verifier)), nil
}

// Identify implements [Provider]. The person's token is used once and not kept.
func (f Feishu) Identify(ctx context.Context, attempt Attempt, code string) (Identity, error) {
	token, err := f.OAuth.RedeemCode(ctx, code, attempt.RedirectURL, attempt.Verifier)
	if err != nil {
		return Identity{}, fmt.Errorf("redeem the code: %w", err)
	}
	user, err := f.OAuth.UserInfo(ctx, token.Access)
	if err != nil {
		return Identity{}, fmt.Errorf("ask who signed in: %w", err)
	}
	if user.OpenID == "" {
		return Identity{}, errors.New("the answer from Feishu names nobody")
	}
	return Identity{Subject: user.OpenID, Name: user.Name}, nil
}
