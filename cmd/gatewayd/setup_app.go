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
	d.appID = strings.TrimSpace(cmp.Or(d.appID, os.Getenv(d.platform.variable(d.platform.idKey))))
	d.domain = strings.TrimSpace(cmp.Or(d.domain, os.Getenv(d.platform.variable("domain"))))
	if d.appID == "" {
		return w.checkRegistrationFlags()
	}
	w.printLine("Using the existing app %s.", d.appID)
	secretVariable := d.platform.variable(d.platform.secretKey)
	d.appSecret, err = readSecret("--app-secret-file", w.secretFile, secretVariable)
	if err != nil || d.appSecret != "" {
		return err
	}
	if w.prompt == nil {
		return missingInput("--app-secret-file, or set " + secretVariable)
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
	case w.draft.platform.isFeishu() && w.accountsURL == "" && isWebURL(w.draft.domain):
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
	for {
		err := w.draft.platform.register(w, ctx)
		if err == nil {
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

// showCode draws a link as a QR code, and prints it too.
func (w *wizard) showCode(link string, validFor time.Duration) {
	picture, columns, err := registration.DrawQR(link)
	if err != nil {
		w.printLine("%v", err)
	} else {
		w.printLine("\n%s", picture)
		if width := terminalWidth(w.out); width > 0 && width < columns {
			w.printLine("The code needs %d columns and this window has %d: widen it, or zoom out.", columns, width)
		}
	}
	w.printLine("Or open this link:\n%s\n\nWaiting for up to %s…", printable(link), validFor)
}
