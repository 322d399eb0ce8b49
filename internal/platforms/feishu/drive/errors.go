package drive

import (
	"errors"
	"fmt"
	"net/http"

	"gatewayd/internal/platforms/feishu/api"
)

// Unreadable says why a thing cannot be read as text, in words for a person or a model. Trying again would give the same.
type Unreadable string

func (u Unreadable) Error() string { return string(u) }

// Invalid says what is wrong with a link, a name or a value, in words for a person or a model. Nothing was written.
type Invalid string

func (i Invalid) Error() string { return string(i) }

func invalid(format string, args ...any) error { return Invalid(fmt.Sprintf(format, args...)) }

// The codes with which a query for metadata reports one document.
const (
	codeMetadataDenied  = 970003
	codeMetadataMissing = 970005
)

// IsDenied reports whether the owner of a document has not let the caller do this. No scope would help.
func IsDenied(err error) bool {
	refusal, ok := errors.AsType[*api.Error](err)
	bareRefusal := ok && refusal.Code == 0 && refusal.Status == http.StatusForbidden && refusal.LogID != "" // a download's has no body
	return bareRefusal ||
		api.HasCode(err, 1770032, 1770040, 131006, 1061004, 1069303, 2091005, 1310213, 90213, 90218, 91403, 1254302, codeMetadataDenied)
}

// IsGone reports whether a document, or the part of it that was named, does not exist or was deleted.
func IsGone(err error) bool {
	return api.HasCode(err, 1770002, 1770003, 131005, 1061003, 1061007, 1069304, 1069307, 2091002, 1310214, 90215,
		91402, 1254040, 1254041, 1254043, codeMetadataMissing)
}

// lastingReason says why something cannot be read, if a later attempt would end the same. Otherwise it returns "".
func lastingReason(err error) string {
	unreadable, isUnreadable := errors.AsType[Unreadable](err)
	switch {
	case isUnreadable:
		return string(unreadable)
	case IsDenied(err):
		return "no access"
	case IsGone(err):
		return "it was deleted"
	case api.HasCode(err, api.CodeAppLacksScope):
		return "the bot's app lacks a permission"
	default:
		return ""
	}
}
