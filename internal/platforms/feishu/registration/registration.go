// Package registration creates a Feishu or Lark app by having a person scan a QR code.
package registration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/larksuite/oapi-sdk-go/v3/scene/registration"

	"gatewayd/internal/platforms/feishu"
)

// The errors of a registration that the person did not confirm.
var (
	ErrDenied  = errors.New("the request was declined")
	ErrExpired = errors.New("the QR code expired before it was confirmed")
)

// Options describe one registration. Both functions are required.
type Options struct {
	// AccountsURL is the accounts server of a private deployment. If it is empty, the public one is used.
	AccountsURL string
	// Lark asks for a link that Lark's clients can open. The registration begins on
	// Feishu's server all the same, and the SDK moves to Lark's once the tenant is known.
	Lark bool
	// UserScopes are for tools that work as the asker. With any, the app also asks to hear when a person leaves the company.
	UserScopes []string
	// ShowLink is called with the link that the person must open, and how long the link is valid.
	ShowLink func(link string, life time.Duration)
	// OnPollError is called when polls start to fail. Polling goes on until the link expires.
	OnPollError func(error)
}

// App is a new app.
type App struct {
	ID, Secret string
	// Domain is "feishu" or "lark", and Owner the open_id of the person who scanned.
	// Either is empty if the server did not say.
	Domain, Owner string
}

// Register asks for an app with all that the adapter needs, and waits until it is confirmed.
//
// The SDK takes no HTTP client, so Register replaces [net/http.DefaultClient] while it runs, and nothing
// else may use that client meanwhile. The SDK also prints the tenant's brand on standard output.
func Register(ctx context.Context, o Options) (App, error) {
	restore := replaceDefaultClient(o.OnPollError)
	defer restore()

	scopes := sdk.AppAddonsScopes{
		Tenant: slices.Concat(feishu.Scopes(), feishu.ProfileScopes()), // those include feishu.ScopeDeparture
		User:   append([]string{feishu.ScopeOffline}, o.UserScopes...),
	}
	events := feishu.Events()
	if len(o.UserScopes) > 0 {
		events = append(events, feishu.EventDeparture)
	}
	var app App
	request := &sdk.Options{
		Source: "gatewayd", Domain: o.AccountsURL, LarkDomain: o.AccountsURL,
		// Only a new app will do: if another program used the app too, each event would reach just one of the two.
		CreateOnly: true,
		Addons: &sdk.AppAddons{
			Preset:    new(false), // otherwise the app also gets a template of scopes that the bot has no use for
			Scopes:    scopes,
			Events:    sdk.AppAddonsEvents{Items: sdk.AppAddonsEventItems{Tenant: events}},
			Callbacks: sdk.AppAddonsCallbacks{Items: feishu.Callbacks()},
		},
		OnQRCode: func(code *sdk.QRCodeInfo) {
			link := code.URL
			if o.Lark {
				link = larkLink(link)
			}
			o.ShowLink(link, time.Duration(code.ExpireIn)*time.Second)
		},
		OnStatusChange: func(change *sdk.StatusChangeInfo) {
			if change.Status == sdk.StatusDomainSwitched {
				app.Domain = "lark" // the final response may not name the tenant's brand again
			}
		},
	}
	result, err := sdk.RegisterApp(ctx, request)
	if err != nil {
		return App{}, translateError(err)
	}
	app.ID = result.ClientID
	app.Secret = result.ClientSecret
	if person := result.UserInfo; person != nil {
		app.Owner = person.OpenID
		if person.TenantBrand == "feishu" {
			app.Domain = "feishu"
		}
	}
	return app, nil
}

func translateError(err error) error {
	switch {
	case errors.As(err, new(*sdk.AccessDeniedError)):
		return ErrDenied
	case errors.As(err, new(*sdk.ExpiredError)):
		return ErrExpired
	}
	if refusal, ok := errors.AsType[*sdk.RegisterAppError](err); ok {
		return fmt.Errorf("the accounts server answered %q: %q", refusal.Code, refusal.Description)
	}
	return err
}
