package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"gatewayd/internal/platforms/feishu/registration"
)

// prepareApp checks the flags about the app, and finds the secret of one that exists already.
func (w *wizard) prepareApp() (err error) {
	d := &w.draft
	d.appID = strings.TrimSpace(cmp.Or(d.appID, os.Getenv("FEISHU_APP_ID")))
	d.domain = strings.TrimSpace(cmp.Or(d.domain, os.Getenv("FEISHU_DOMAIN")))
	if d.appID == "" {
		return w.checkRegistrationFlags()
	}
	w.printLine("Using the existing app %s.", d.appID)
	d.appSecret, err = readSecret("--app-secret-file", w.secretFile, "FEISHU_APP_SECRET")
	if err != nil || d.appSecret != "" {
		return err
	}
	if w.prompt == nil {
		return missingInput("--app-secret-file, or set FEISHU_APP_SECRET")
	}
	for d.appSecret == "" && err == nil {
		d.appSecret, err = w.prompt.secret("App secret")
	}
	return err
}

// checkRegistrationFlags refuses flags that would send a private deployment's secret to the public servers, or the reverse.
func (w *wizard) checkRegistrationFlags() error {
	switch {
	case w.secretFile != "":
		return usageError{errors.New("--app-secret-file needs --app-id")}
	case w.accountsURL != "" && !isWebURL(w.accountsURL):
		return usageError{errors.New("--accounts-url must start with https:// or http://")}
	case w.accountsURL != "" && w.draft.domain == "":
		return usageError{errors.New("--accounts-url needs --domain, the URL of the same deployment's open platform")}
	case w.accountsURL == "" && isWebURL(w.draft.domain):
		return usageError{errors.New("a private deployment needs --accounts-url to create an app, or --app-id to use one")}
	}
	return nil
}

func isWebURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "https" || u.Scheme == "http")
}

// createApp registers an app by QR code and adds it to the draft. On a terminal it offers to retry a failure.
func (w *wizard) createApp(ctx context.Context) error {
	d := &w.draft
	for {
		app, err := registration.Register(ctx, registration.Options{
			AccountsURL: w.accountsURL, Lark: strings.EqualFold(d.domain, "lark"), ShowLink: w.showLink,
			UserScopes:  d.userScopes(),
			OnPollError: func(err error) { w.printLine("The accounts server cannot be reached (%v). Still trying.", err) },
		})
		if err == nil {
			d.appID, d.appSecret = app.ID, app.Secret
			if !isWebURL(d.domain) {
				d.domain = cmp.Or(app.Domain, d.domain)
			}
			if app.Owner != "" {
				d.admins = append(d.admins, app.Owner)
			}
			return nil
		}
		if ctx.Err() != nil {
			return errSetupCancelled
		}
		failure := fmt.Errorf("create the app: %w\nIf the developer console shows the app all the same, go on with --app-id", err)
		if w.prompt == nil {
			return failure
		}
		w.printLine("%v.", err)
		again, err := w.prompt.confirm("Try again with a new code?")
		if err != nil || !again {
			return failure
		}
	}
}

func (w *wizard) showLink(link string, validFor time.Duration) {
	w.printLine("\nScan this with Feishu or Lark, and confirm the app. Whoever does so becomes the bot's admin.\n")
	picture, columns, err := registration.DrawQR(link)
	if err != nil {
		w.printLine("%v", err)
	} else {
		w.printLine("%s", picture)
		if width := terminalWidth(w.out); width > 0 && width < columns {
			w.printLine("The code needs %d columns and this window has %d: widen it, or zoom out.", columns, width)
		}
	}
	if w.draft.domain == "" {
		w.printLine("Lark may call this code expired. If it does, start again with --domain lark.")
	}
	w.printLine("Or open this link:\n%s\n\nWaiting for up to %s…", printable(link), validFor)
}
