package feishu

import (
	"errors"
	"fmt"
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/platforms/feishu/drive"
	"gatewayd/internal/tools"
)

// ErrOutcomeUnknown marks a write that may or may not have taken effect.
var ErrOutcomeUnknown = errors.New("no clear answer came from Feishu")

const adviceOnUnknownOutcome = "The outcome is unknown: it may or may not have been done. " +
	"Tell the person so, and look in Feishu before trying again."

// consentError means that the person must consent to some of the scopes.
type consentError struct{ scopes []string }

func (e *consentError) Error() string {
	return "the person has not consented to " + list(e.scopes) + " in Feishu; they get a card for it when they next ask"
}

// appScopeError means that the app may not ask anyone for some of the scopes.
type appScopeError struct{ scopes []string }

func (e *appScopeError) Error() string {
	return "the bot's Feishu app lacks a permission, and the person's consent cannot help. An administrator must add " +
		list(e.scopes) + " to the app's user scopes in the developer console, and publish a version"
}

// IsDenied reports whether Feishu refused a call because the asker has no access to the thing that it names.
func IsDenied(err error) bool {
	return drive.IsDenied(err) || api.HasCode(err,
		191002, 193002, 1470403, // a calendar, an event, a task
		230002, 232011, // a chat
	)
}

// classify says whether a failed call may have been applied, and whether another attempt may work.
func classify(err error) api.Classification {
	switch {
	case api.HasCode(err, 90217, 1254290, 1254291, 1254607, 190004, 190005, 190010): // too fast, or busy with another write
		return api.Classification{Reason: chat.RateLimited}
	case api.HasCode(err, 1255040): // a Bitable's timeout, which comes with any HTTP status
		return api.Classification{Reason: chat.Ambiguous}
	case api.HasCode(err, 2889925): // a document that is too large, which comes with HTTP 500
		return api.Classification{Reason: chat.Rejected}
	}
	return api.Classify(api.OpUserCall, err)
}

// explain tells the three refusals apart, since a different person can mend each. The scopes are those that the request needs.
// The ones in Feishu's own answer are not used, because they are alternatives and the first may be far too wide.
func explain(err error, scopes []string) error {
	switch {
	case api.HasCode(err, api.CodeUserLacksScope), api.IsUserTokenRefused(err):
		return &consentError{scopes}
	case api.HasCode(err, api.CodeAppLacksScope, 99991676, 230027):
		return &appScopeError{scopes}
	case IsDenied(err):
		return fmt.Errorf("the person has no access to this in Feishu, and connecting again cannot help. "+
			"They must ask its owner for access (%w)", err)
	case drive.IsGone(err):
		return fmt.Errorf("this does not exist in Feishu, or was deleted; check the link or the id (%w)", err)
	}
	return err
}

// failure words an action's error for the model. If interrupted is set, an earlier run of the call may have written.
func (a *Asker) failure(err error, interrupted bool) tools.Result {
	result := tools.Failure("Failed: %v.", err)
	_, undone := errors.AsType[NotDoneError](err)
	if !undone && (interrupted || errors.Is(err, ErrOutcomeUnknown)) {
		result.Text += " " + adviceOnUnknownOutcome
	}
	result.Throttled = classify(err).Reason == chat.RateLimited
	result.Personal = a.read // the error may quote what was read
	return result
}

// NotDoneError is the failure of a write that is known to have left nothing behind, even if it was interrupted.
type NotDoneError struct{ Err error }

func (e NotDoneError) Error() string { return e.Err.Error() }

func list(scopes []string) string { return strings.Join(scopes, ", ") }
