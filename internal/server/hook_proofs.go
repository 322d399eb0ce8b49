package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	gitHubSignatureHeader = "X-Hub-Signature-256"
	// standardSignatureHeader is that of Standard Webhooks, which GitLab sends if it has a signing token.
	standardSignatureHeader = "Webhook-Signature"
	// signatureLifetime is how far the time in a Standard Webhooks signature may be from ours.
	signatureLifetime = 5 * time.Minute
)

// checkSentToken returns the token that a request carries, if any, and whether it is the wanted one.
func checkSentToken(r *http.Request, want string) (given string, matches bool) {
	scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given = r.Header.Get("X-Gitlab-Token")
	switch {
	case given != "":
	case strings.EqualFold(scheme, "Bearer"):
		given = strings.TrimSpace(bearer)
	default:
		_, given, _ = r.BasicAuth()
	}
	// Digests have one length, so comparing them does not give away the token's.
	givenSum, wantSum := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(want))
	return given, hmac.Equal(givenSum[:], wantSum[:])
}

// signatureOf returns the signatures that a request has, or "".
func signatureOf(header http.Header) string {
	return header.Get(gitHubSignatureHeader) + header.Get(standardSignatureHeader)
}

// isSigned reports whether a body is signed with the token, in either of the ways.
func isSigned(header http.Header, body []byte, token string, now time.Time) bool {
	return hasGitHubSignature(header, body, token) || hasStandardSignature(header, body, token, now)
}

func hasGitHubSignature(header http.Header, body []byte, token string) bool {
	want := "sha256=" + hex.EncodeToString(sign([]byte(token), "", body))
	return hmac.Equal([]byte(header.Get(gitHubSignatureHeader)), []byte(want))
}

func hasStandardSignature(header http.Header, body []byte, token string, now time.Time) bool {
	encodedKey, isSigningToken := strings.CutPrefix(token, "whsec_")
	key, err := base64.StdEncoding.DecodeString(encodedKey)
	if !isSigningToken || err != nil {
		return false
	}
	timestamp := header.Get("Webhook-Timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil || now.Sub(time.Unix(seconds, 0)).Abs() > signatureLifetime {
		return false
	}
	want := "v1," + base64.StdEncoding.EncodeToString(sign(key, header.Get("Webhook-Id")+"."+timestamp+".", body))
	return slices.ContainsFunc(strings.Fields(header.Get(standardSignatureHeader)), func(given string) bool {
		return hmac.Equal([]byte(given), []byte(want))
	})
}

func sign(key []byte, prefix string, body []byte) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	return mac.Sum(nil)
}
