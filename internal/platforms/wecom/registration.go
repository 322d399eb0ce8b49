package wecom

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"gatewayd/internal/outbound"
)

const (
	registrationURL = "https://work.weixin.qq.com"
	// scanTimeout is how long a scan is waited for. WeCom does not say how long its code lasts.
	scanTimeout      = 5 * time.Minute
	scanPollInterval = 3 * time.Second
	// registrationCallTimeout and maxRegistrationBytes bound one call and its answer.
	registrationCallTimeout = 15 * time.Second
	maxRegistrationBytes    = 1 << 20
)

var errCodeExpired = errors.New("the code expired before the bot was created")

// Registration creates a bot by QR code. WeCom does not document this flow.
type Registration struct {
	// Domain is the bot's setting. If it is an http or https URL, the flow runs there.
	Domain string
	// ShowLink shows the link to scan.
	ShowLink func(link string, validFor time.Duration)
	// OnPollError is told of the first failure in a row to ask for the result. The wait goes on.
	OnPollError func(error)
}

// A registrationState is the data of either call of the flow.
type registrationState struct {
	Code   string `json:"scode"`
	Link   string `json:"auth_url"`
	Status string `json:"status"`
	Bot    struct {
		ID     string `json:"botid"`
		Secret string `json:"secret"`
	} `json:"bot_info"`
}

// Run shows a code, waits until someone has confirmed it, and returns the new bot's id and secret.
func (r Registration) Run(ctx context.Context) (Config, error) {
	if strings.HasPrefix(r.Domain, "ws") {
		return Config{}, errors.New("a private deployment has no QR code: create the bot in its admin console")
	}
	client := outbound.NewHTTPClient(1)
	defer client.CloseIdleConnections()
	const linux = "3"
	begun, err := r.get(ctx, client, "/ai/qc/generate", url.Values{"source": {"gatewayd"}, "plat": {linux}})
	if err != nil {
		return Config{}, fmt.Errorf("ask WeCom for a code: %w", err)
	}
	if begun.Code == "" || begun.Link == "" {
		return Config{}, errors.New("WeCom gave no code")
	}
	r.ShowLink(begun.Link, scanTimeout)
	return r.awaitScan(ctx, client, begun.Code)
}

func (r Registration) awaitScan(ctx context.Context, client *http.Client, code string) (Config, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, scanTimeout, errCodeExpired)
	defer cancel()
	failing := false
	for {
		state, err := r.get(ctx, client, "/ai/qc/query_result", url.Values{"scode": {code}})
		switch {
		case err != nil && !failing && ctx.Err() == nil:
			r.OnPollError(err)
		case state.Status == "expired":
			return Config{}, errCodeExpired
		case state.Status == "success" && (state.Bot.ID == "" || state.Bot.Secret == ""):
			return Config{}, errors.New("WeCom reported success, but gave no id or secret")
		case state.Status == "success":
			return Config{BotID: state.Bot.ID, Secret: state.Bot.Secret}, nil
		}
		failing = err != nil
		if !outbound.Sleep(ctx, scanPollInterval) {
			return Config{}, context.Cause(ctx)
		}
	}
}

// get makes one call. Its errors leave out the address, because the code in it gives the bot's secret.
func (r Registration) get(ctx context.Context, client *http.Client, path string, query url.Values) (registrationState, error) {
	base := registrationURL
	if strings.HasPrefix(r.Domain, "http") {
		base = strings.TrimSuffix(r.Domain, "/")
	}
	ctx, cancel := context.WithTimeout(ctx, registrationCallTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base+path+"?"+query.Encode(), nil)
	if err != nil {
		return registrationState{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return registrationState{}, errors.Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return registrationState{}, errors.New(response.Status)
	}
	var answer struct {
		Data registrationState `json:"data"`
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxRegistrationBytes)).Decode(&answer); err != nil {
		return registrationState{}, fmt.Errorf("read the answer: %w", err)
	}
	return answer.Data, nil
}
