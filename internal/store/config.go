package store

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Config says which database to use.
type Config struct {
	// URL is empty for SQLite in the data directory, or a postgres:// URL.
	URL string `mapstructure:"url" secret:"true"`
}

// Validate checks the URL without connecting.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if c.URL == "" {
		return
	}
	if _, err := parseURL(c.URL); err != nil {
		fault("url", err.Error(), "write postgres://USER:PASSWORD@HOST:5432/DATABASE, or leave it empty for SQLite")
	}
}

// parseURL parses a PostgreSQL URL, and its errors never quote the password. It refuses a URL in which
// part of a password could be read as the host or the database, because later errors name those.
func parseURL(text string) (*pgx.ConnConfig, error) {
	if !strings.HasPrefix(text, "postgres://") && !strings.HasPrefix(text, "postgresql://") {
		return nil, errors.New("does not begin with postgres://")
	}
	u, err := url.Parse(text)
	atSigns := strings.Count(text, "@")
	if err != nil || atSigns > 1 || (atSigns == 1 && u.User == nil) {
		return nil, errors.New("is malformed: the port must be a number, " +
			"and any of @ / ? # % in a name or password must be percent-encoded")
	}
	config, err := pgx.ParseConfig(text)
	if err == nil {
		return config, nil
	}
	// The driver's error quotes the URL, so parse it again without the password.
	u.User = nil
	if _, err := pgx.ParseConfig(u.String()); err != nil && !strings.Contains(u.RawQuery, "password") {
		return nil, fmt.Errorf("has a bad setting: %w", err)
	}
	return nil, errors.New("has a bad setting, or a password that is not percent-encoded")
}
