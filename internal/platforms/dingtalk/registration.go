package dingtalk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"gatewayd/internal/outbound"
)

// These apply if DingTalk names no interval or expiry.
const (
	defaultPollSeconds  = 3
	defaultValidSeconds = 600
)

var errCodeExpired = errors.New("the code expired before anyone confirmed it")

// Registration creates an app with a robot, which a person confirms by scanning a QR code.
type Registration struct {
	// Domain is as in [Config].
	Domain string
	// ShowLink is given the link for the QR code.
	ShowLink func(link string, validFor time.Duration)
	// OnPollError is told when DingTalk can no longer be reached. The polling goes on.
	OnPollError func(error)
}

// Run returns the new app's credentials, once someone has confirmed it.
func (r Registration) Run(ctx context.Context) (Config, error) {
	via := outbound.NewHTTPClient(1)
	defer via.CloseIdleConnections()
	var nonce struct {
		Nonce string `json:"nonce"`
	}
	source := struct {
		Source string `json:"source"`
	}{"gatewayd"}
	if err := r.post(ctx, via, "init", source, &nonce); err != nil {
		return Config{}, err
	}
	var code struct {
		Device       string `json:"device_code"`
		Link         string `json:"verification_uri_complete"`
		PollSeconds  int    `json:"interval"`
		ValidSeconds int    `json:"expires_in"`
	}
	if err := r.post(ctx, via, "begin", nonce, &code); err != nil {
		return Config{}, err
	}
	if code.Device == "" || code.Link == "" {
		return Config{}, errNotDingTalkResponse
	}
	validFor := time.Duration(cmp.Or(max(code.ValidSeconds, 0), defaultValidSeconds)) * time.Second
	interval := time.Duration(cmp.Or(max(code.PollSeconds, 0), defaultPollSeconds)) * time.Second
	r.ShowLink(code.Link, validFor)

	ctx, cancel := context.WithTimeoutCause(ctx, validFor, errCodeExpired)
	defer cancel()
	return r.awaitConfirmation(ctx, via, code.Device, interval)
}

func (r Registration) awaitConfirmation(ctx context.Context, via *http.Client, device string, interval time.Duration) (Config, error) {
	code := struct {
		Device string `json:"device_code"`
	}{device}
	failing := false
	for outbound.Sleep(ctx, interval) {
		var answer struct {
			Status       string `json:"status"`
			ClientID     string `json:"client_id"`
			ClientSecret string `json:"client_secret"`
			FailReason   string `json:"fail_reason"`
		}
		err := r.post(ctx, via, "poll", code, &answer)
		if err != nil && !failing && ctx.Err() == nil {
			r.OnPollError(err)
		}
		failing = err != nil
		switch strings.ToUpper(answer.Status) {
		case "SUCCESS":
			if answer.ClientID == "" || answer.ClientSecret == "" {
				return Config{}, errors.New("DingTalk confirmed the app but gave no credentials")
			}
			return Config{ClientID: answer.ClientID, ClientSecret: answer.ClientSecret, Domain: r.Domain}, nil
		case "FAIL":
			return Config{}, fmt.Errorf("DingTalk did not create the app: %.200q", answer.FailReason)
		case "EXPIRED":
			return Config{}, errCodeExpired
		}
	}
	return Config{}, context.Cause(ctx)
}

func (r Registration) post(ctx context.Context, via *http.Client, step string, body, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	address := Config{Domain: r.Domain}.oapiURL("/app/registration/" + step)
	call := request{method: http.MethodPost, url: address, body: jsonBody(body), read: readInto(result)}
	if err := call.send(ctx, via); err != nil {
		return fmt.Errorf("%s: %w", step, err)
	}
	return nil
}
