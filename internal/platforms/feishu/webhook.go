package feishu

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"time"

	larkevent "github.com/larksuite/oapi-sdk-go/v3/event"
	"go.uber.org/zap"
)

const (
	// maxWebhookBytes is enough for the longest message once it is escaped twice, encrypted and in base64.
	maxWebhookBytes = 2 << 20
	// maxChallengeBytes limits the size of a body that is decrypted without a valid signature.
	maxChallengeBytes  = 1024
	webhookReadTimeout = 10 * time.Second

	// replayWindow is the greatest age of a request. It covers Feishu's last retry,
	// after 7.1 hours, even if that has the first timestamp.
	replayWindow = 8 * time.Hour
	// clockSkew is how far Feishu's clock may be from this machine's. It is also the greatest age of a press, which is never retried.
	clockSkew = 10 * time.Minute
)

var (
	errSignature  = errors.New("the signature is missing or wrong: check encrypt_key")
	errCiphertext = errors.New("the body cannot be decrypted: check encrypt_key")
	errToken      = errors.New("the token is wrong: check verification_token")
	errOtherApp   = errors.New("the event is for another app")
	errStale      = errors.New("the timestamp is outside the replay window: check this machine's clock")

	challengePattern = regexp.MustCompile(`^[!-~]{1,256}$`)
)

// ServeHTTP handles one webhook request. Every request that fails authentication gets the same response.
func (a *Adapter) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	refuse := func(status int) { http.Error(w, http.StatusText(status), status) }
	r := a.receiving.Load()
	switch {
	case a.config.Mode != modeWebhook:
		refuse(http.StatusNotFound)
	case req.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		refuse(http.StatusMethodNotAllowed)
	case r == nil:
		refuse(http.StatusServiceUnavailable)
	default:
		response, status := a.serveWebhook(w, req, r)
		if status != http.StatusOK {
			refuse(status)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, encode(response)) // if the write fails, Feishu delivers the event again
	}
}

func (a *Adapter) serveWebhook(w http.ResponseWriter, req *http.Request, r *receiver) (response any, status int) {
	// If w does not support a deadline, the server's own applies.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(webhookReadTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, maxWebhookBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, http.StatusRequestEntityTooLarge
	}
	if err != nil {
		return nil, http.StatusBadRequest
	}
	request, err := authenticateWebhook(a.config, req.Header, body, time.Now())
	if err != nil {
		a.refusalLog.Do(func() { a.log.Warn("refused a webhook request; further ones are logged once a minute", zap.Error(err)) })
		return nil, http.StatusUnauthorized
	}
	if request.challenge != "" {
		return map[string]string{"challenge": request.challenge}, http.StatusOK
	}
	signature := req.Header.Get(larkevent.EventSignature)
	if _, repeated := a.seenSignatures.Get(signature); repeated {
		return ackBody{}, http.StatusOK
	}
	response, err = r.receive(req.Context(), request.event)
	if err != nil {
		return nil, http.StatusServiceUnavailable
	}
	a.seenSignatures.Put(signature, struct{}{})
	return response, http.StatusOK
}

// webhookRequest is an authenticated request: a challenge to echo, or an event as plain JSON.
type webhookRequest struct {
	challenge string
	event     []byte
}

// webhookFields holds the fields of a decrypted body that authentication needs, in any of the schemas.
type webhookFields struct {
	Type      string `json:"type"`
	Challenge string `json:"challenge"`
	Token     string `json:"token"`
	Header    struct {
		Type    string         `json:"event_type"`
		Token   string         `json:"token"`
		AppID   string         `json:"app_id"`
		Created stringOrNumber `json:"create_time"`
	} `json:"header"`
	Event json.RawMessage `json:"event"`
}

// authenticateWebhook authenticates and decrypts a request. Feishu does not sign a challenge, so an unsigned body
// that is small enough to be one is decrypted too, but is accepted only as a challenge.
func authenticateWebhook(c Config, header http.Header, body []byte, now time.Time) (webhookRequest, error) {
	stamp := header.Get(larkevent.EventRequestTimestamp)
	want := larkevent.Signature(stamp, header.Get(larkevent.EventRequestNonce), c.EncryptKey, string(body))
	signed := equalSecrets(header.Get(larkevent.EventSignature), want)
	if c.EncryptKey == "" || (!signed && len(body) > maxChallengeBytes) {
		return webhookRequest{}, errSignature
	}
	var fields webhookFields
	event, ok := decrypt(c.EncryptKey, body)
	if !ok || json.Unmarshal(event, &fields) != nil {
		return webhookRequest{}, errCiphertext
	}
	token, appID := fields.credentials()
	challenge := fields.Type == "url_verification" && challengePattern.MatchString(fields.Challenge)
	switch {
	case !signed && !challenge:
		return webhookRequest{}, errSignature
	case c.VerificationToken != "" && !equalSecrets(token, c.VerificationToken):
		return webhookRequest{}, errToken
	case challenge:
		return webhookRequest{challenge: fields.Challenge}, nil
	case !equalSecrets(appID, c.AppID):
		return webhookRequest{}, errOtherApp
	case !fields.fresh(stamp, now):
		return webhookRequest{}, errStale
	default:
		return webhookRequest{event: event}, nil
	}
}

func (c webhookFields) credentials() (token, appID string) {
	if c.Header.Type != "" {
		return c.Header.Token, c.Header.AppID
	}
	var legacy struct {
		AppID string `json:"app_id"`
	}
	_ = json.Unmarshal(c.Event, &legacy) // a missing id fails the comparison
	return c.Token, legacy.AppID
}

// fresh reports whether the request was sent within the replay window. The format of the header's
// timestamp is not documented, so if it is not a number, the event's own time is used.
func (c webhookFields) fresh(stamp string, now time.Time) bool {
	sent, ok := parseTime(stamp)
	if !ok {
		sent, ok = parseTime(string(c.Header.Created))
	}
	window := replayWindow
	if c.Header.Type == callbackPress {
		window = clockSkew
	}
	return ok && sent.After(now.Add(-window)) && sent.Before(now.Add(clockSkew))
}

// equalSecrets compares two strings in a time that reveals neither their content nor how much of it matches.
func equalSecrets(a, b string) bool {
	x, y := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(x[:], y[:]) == 1
}

// decrypt decrypts AES-256-CBC with the IV in front. The SDK's function is not used, because it ignores the padding and can panic.
func decrypt(key string, body []byte) (plaintext []byte, ok bool) {
	var sealed struct {
		Data []byte `json:"encrypt"`
	}
	if json.Unmarshal(body, &sealed) != nil || len(sealed.Data) < 2*aes.BlockSize || len(sealed.Data)%aes.BlockSize != 0 {
		return nil, false
	}
	digest := sha256.Sum256([]byte(key))
	block, _ := aes.NewCipher(digest[:]) // a 32-byte key is always valid
	iv := sealed.Data[:aes.BlockSize]
	text := sealed.Data[aes.BlockSize:]
	cipher.NewCBCDecrypter(block, iv).CryptBlocks(text, text)
	last := text[len(text)-1:]
	padding := min(max(int(last[0]), 1), aes.BlockSize)
	end := len(text) - padding
	return text[:end], int(last[0]) == padding && subtle.ConstantTimeCompare(text[end:], bytes.Repeat(last, padding)) == 1
}
