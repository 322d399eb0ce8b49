package mcp

import (
	"context"
	"net/http"
)

// Token returns a person's access token. refused, if not empty, is a token that the server has just rejected.
type Token func(ctx context.Context, refused string) (string, error)

func fixedToken(token string) Token {
	return func(context.Context, string) (string, error) { return token, nil }
}

// tokenError means that a request had no effect, because no token could be had for it.
type tokenError struct{ error }

// tokenTransport adds a person's token to each request. If the server rejects the token and there is a newer
// one, it repeats the request once.
type tokenTransport struct {
	token  Token
	header string
	next   http.RoundTripper
}

func (t tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	token, err := t.token(request.Context(), "")
	if err != nil {
		return nil, &tokenError{err}
	}
	response, err := t.send(request, token)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	newer, err := t.token(request.Context(), token)
	if err == nil && newer == token {
		return response, nil
	}
	response.Body.Close()
	if err != nil {
		return nil, &tokenError{err}
	}
	return t.send(request, newer)
}

func (t tokenTransport) send(request *http.Request, token string) (*http.Response, error) {
	request = request.Clone(request.Context())
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		request.Body = body
	}
	if t.header == "" {
		request.Header.Set("Authorization", "Bearer "+token)
	} else {
		request.Header.Set(t.header, token)
	}
	return t.next.RoundTrip(request)
}
