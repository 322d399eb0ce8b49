package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"gatewayd/internal/redact"
)

func TestOrdinarySettingsHoldNoSecret(t *testing.T) {
	for _, setting := range []string{
		"NODE_ENV=production", "DB_NAME=customers", "TZ=Asia/Shanghai", "PATH=/usr/local/bin:/usr/bin", "DIR=/srv/reports",
		"REGISTRY=https://example.com:8443/packages/@scope",
		"DB_HOST=orders-db.eu-central-1.internal:5432", "API_URL=https://api.example.com/v2/customers?format=markdown",
		"DATABASE_URL=postgres://reporting@db.internal:5432/customers", "CONTACT=mailto:operations@example.com",
		"MODEL=Qwen3-235B-A22B-Instruct-2507", "MODEL=text-embedding-3-small", "INDEX=CustomerOrdersProduction2024",
		"GIT_AUTHOR_NAME=Release Manager", "KEYBOARD=international", "TOKENIZER=sentencepiece", "BYPASS=localhost",
		"AUTH_MODE=password", "TOKEN_FILE=/run/secrets/token", "GOOGLE_APPLICATION_CREDENTIALS=/etc/google/account.json",
		"JIRA_PROJECT_KEY=PLATFORM", "PLAN=Basic customers", "Accept=application/json", "X-Title=客户服务助手的生产环境",
		`OPTIONS={"database": "customers"}`, "JAVA_OPTS=-Xmx512m -Dprofile=production",
	} {
		name, value, _ := strings.Cut(setting, "=")
		if secrets := redact.SecretsIn(name, value); len(secrets) > 0 {
			t.Errorf("%s: %q taken for secrets", setting, secrets)
		}
	}
}

func TestSecretsInSettingsAreFound(t *testing.T) {
	for _, c := range []struct{ setting, text, want string }{
		{"DB_PASSWORD=swordfish", "swordfish", "[redacted]"},
		{"PGPASSWORD=swordfish", "swordfish", "[redacted]"},
		{"MYSQL_PWD=swordfish", "swordfish", "[redacted]"},
		{"clientSecret=swordfish", "swordfish", "[redacted]"},
		{"SECRET_KEY_BASE=swordfish", "swordfish", "[redacted]"},
		{"X-Api-Key=swordfish", "swordfish", "[redacted]"},
		{"Authorization=Custom swordfish", "swordfish", "[redacted]"},
		{"X-Upstream=Bearer swordfish", "swordfish", "[redacted]"},
		{"KEY=first line\r\nsecond line", "second line, first line", "[redacted], [redacted]"},
		{"PEM=-----BEGIN PRIVATE KEY-----\nshortline\n-----END PRIVATE KEY-----", "shortline", "[redacted]"},
		{"DB=postgres://reporting:sword%40fish@db/customers", "reporting sword@fish customers", "reporting [redacted] customers"},
		{"DB=redis://:swordfish@cache:6379", "swordfish", "[redacted]"},
		{"DB=reporting:swordfish@tcp(db:3306)/customers", "swordfish customers", "[redacted] customers"},
		{"DB=host=db dbname=customers password='sword fish'", "sword fish customers", "[redacted] customers"},
		{"DB=Server=db;Database=customers;Pwd=swordfish;", "swordfish customers", "[redacted] customers"},
		{"API=https://example.com/?db=customers&api_key=swordfish", "swordfish customers", "[redacted] customers"},
		{`HEADERS={"Authorization": "Bearer swordfish", "Db": "customers"}`, "swordfish customers", "[redacted] customers"},
		{"HOOK=https://example.com/services/x7Kq2mVt9LpR4sWz", "services/x7Kq2mVt9LpR4sWz", "services/[redacted]"},
		{"UPSTREAM=sk-planted-0123456789", "sk-planted-0123456789", "[redacted]"},
		{"UPSTREAM=3f2b8c1e-7a4d-4e9b-8c55-0d1e2f3a4b5c", "3f2b8c1e-7a4d-4e9b-8c55-0d1e2f3a4b5c", "[redacted]"},
		{"UPSTREAM=a1B2/c3D4e5/F6g7H8+i9==", "a1B2/c3D4e5/F6g7H8+i9==", "[redacted]"},
	} {
		name, value, _ := strings.Cut(c.setting, "=")
		if got := redact.New(redact.SecretsIn(name, value)...).String(c.text); got != c.want {
			t.Errorf("with %s, %q became %q, want %q", c.setting, c.text, got, c.want)
		}
	}
}

func TestGeneratedTokensAreFoundUnderAnyName(t *testing.T) {
	const samples, allowedMisses = 1000, 5
	for name, encode := range map[string]func([]byte) string{
		"hex": hex.EncodeToString, "base64": base64.StdEncoding.EncodeToString, "base64url": base64.RawURLEncoding.EncodeToString,
	} {
		random := rand.NewChaCha8([32]byte{})
		misses := 0
		for range samples {
			raw := make([]byte, 32)
			_, _ = random.Read(raw) // never fails
			token := encode(raw)
			if redact.New(redact.SecretsIn("UPSTREAM", token)...).String(token) == token {
				misses++
			}
		}
		if misses > allowedMisses {
			t.Errorf("%s: missed %d of %d", name, misses, samples)
		}
	}
}
