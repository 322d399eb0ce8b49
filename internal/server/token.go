package server

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strings"

	"gatewayd/internal/server/guard"
	"gatewayd/internal/workspace"
)

// TokenFile is the name under data_dir of the token that is made when none is configured.
const TokenFile = "token"

// Token returns the configured token, or else the one in dataDir, which it makes the first time.
func Token(config Config, dataDir string) (string, error) {
	if config.Token != "" {
		return config.Token, nil
	}
	path := filepath.Join(dataDir, TokenFile)
	kept, err := workspace.ReadOrCreate(path, []byte(rand.Text()+"\n"))
	if err != nil {
		return "", fmt.Errorf("http.token is not set, and none can be kept: %w", err)
	}
	token := strings.TrimSpace(string(kept))
	if len(token) < guard.MinToken {
		return "", fmt.Errorf("%s holds no token of at least %d characters: delete it to have a new one made", path, guard.MinToken)
	}
	return token, nil
}

// LoginLink opens the console of a server that listens at address, logged in.
// The token is in the fragment, which a browser sends to no server.
func LoginLink(config Config, address, token string) string {
	if host, port, err := net.SplitHostPort(address); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	return cmp.Or(config.PublicURL, "http://"+address) + "/#token=" + strings.ReplaceAll(url.QueryEscape(token), "+", "%20")
}
