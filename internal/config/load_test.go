package config

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestDefaultsAndImpliedNames(t *testing.T) {
	cfg := yamlFile(oneBot).mustLoad(t)
	bot := cfg.Bots["main"]
	equal(t,
		[]any{cfg.DataDir, cfg.Log, cfg.HTTP.Listen, cfg.Gateway.DrainTimeout, cfg.Agents["default"].Model},
		[]any{"./data", Log{"info", "auto"}, "127.0.0.1:8080", 30 * time.Second, "main"})
	equal(t,
		[]any{bot.Platform, bot.Agent, bot.RequireMention, bot.Feishu.Domain, len(bot.AllowUsers)},
		[]any{"feishu", "default", true, "feishu", 0})
}

func TestAModelNeedsNoBot(t *testing.T) {
	equal(t, len(yamlFile(modelOnly).mustLoad(t).Bots), 0)
}

func TestExample(t *testing.T) {
	cfg, err := Load(Source{
		File:    mustAbs(t, "../../configs/gatewayd.example.yaml"),
		Dir:     t.TempDir(),
		Environ: []string{"DEEPSEEK_API_KEY=sk-12345", "FEISHU_APP_ID=cli_1", "FEISHU_APP_SECRET=hunter2"},
	})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, cfg.Secrets(), []string{"sk-12345", "hunter2"})
	equal(t, cfg.Bots["main"].AllowUsers, []string{})
}

func mustAbs(t *testing.T, path string) string {
	t.Helper()
	abs, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	return abs
}

func TestSearchOrder(t *testing.T) {
	dir := files{"named.yaml": modelOnly, localFile: modelOnly, "etc/" + localFile: modelOnly}.write(t)
	system := filepath.Join(dir, "etc", localFile)
	for want, src := range map[string]Source{
		filepath.Join(dir, "named.yaml"): {Dir: dir, File: "named.yaml"},
		filepath.Join(dir, localFile):    {Dir: dir},
		system:                           {Dir: t.TempDir()},
	} {
		cfg, err := load(src, system)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, []string{cfg.File(), cfg.Origin()}, []string{want, want})
	}
	_, err := load(Source{Dir: dir, File: "absent.yaml"}, system)
	wantFaults(t, err, "absent.yaml: cannot be read: no such file")
	_, err = load(Source{Dir: dir, File: "etc"}, system)
	wantFaults(t, err, "etc: cannot be read*directory")
}

func TestNothingConfigured(t *testing.T) {
	_, err := files{}.load(t, "GATEWAYD_LOG_LEVEL=debug")
	wantFaults(t, err, "no model or bot is configured*gatewayd setup*--config*OPENAI_BASE_URL")
}

func TestAsPeopleSaveIt(t *testing.T) {
	const clean = oneBot + `    allow_users: ["0123", "ou_b"]
    admins: [ou_a]
    streaming: false
    pacing: true
    domain: lark
gateway:
  workers: 2000
agents:
  default:
    system_prompt: |
      你好
      two
`
	edit := func(from, to string) string {
		if !strings.Contains(clean, from) {
			t.Fatalf("the clean file has no %q", from)
		}
		return strings.Replace(clean, from, to, 1)
	}
	const users = `["0123", "ou_b"]`
	want := yamlFile(clean).mustLoad(t)
	for name, text := range map[string]string{
		"BOM":               "\ufeff" + clean,
		"UTF-16":            notepad(clean),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"comments":          "# mine\n" + edit("name: chat", "name: chat\t# cheap"),
		"document marks":    "---\n" + clean + "---\n",
		"quoted number":     edit("2000", `"2000"`),
		"grouped number":    edit("2000", "2,000"),
		"leading zero":      edit("2000", "02000"),
		"True":              edit("true", "True"),
		"yes":               edit("true", `"yes"`),
		"off":               edit("false", "OFF"),
		"capital":           edit("lark", "Lark"),
		"bare id":           edit(users, "[0123, ou_b]"),
		"comma list":        edit(users, "0123, ou_b,"),
		"full-width comma":  edit(users, "[0123，ou_b]"),
		"block list":        edit(users, "\n    - 0123\n    -\n    - ou_b"),
		"one string":        edit("[ou_a]", "ou_a"),
		"trailing slash":    edit("/v1", "/v1/"),
		"pasted secret":     edit("hunter2", "\" hunter2\u00a0\u200b \""),
		"empty sections":    clean + "log:\nhttp: {}\nstore: []\n",
		"empty values":      clean + "data_dir: ''\nlog: {level: }\n",
		"merge with anchor": edit("    name: chat", "    <<: [&m {name: chat, base_url: other}, *m]"),
	} {
		t.Run(name, func(t *testing.T) { equal(t, yamlFile(text).mustLoad(t), want) })
	}
}

func TestFaults(t *testing.T) {
	model := func(name string) string { return "  " + name + ": {base_url: 'http://m', name: m}\n" }
	for name, c := range map[string]struct{ text, want string }{
		"empty file":          {"# later\n", "models: has no entry"},
		"not a mapping":       {"hello\n", "must be a section*data_dir"},
		"a .env by mistake":   {"data_dir=x\n", ":1: *write key: value"},
		"typo":                {oneBot + "    alow_users: [a]\n", ":9: bots.main.alow_users: unknown key*did you mean allow_users?"},
		"typo of a required":  {strings.Replace(oneBot, "app_id", "appId", 1), "appId: unknown key*app_id?"},
		"typo of models":      {strings.Replace(oneBot, "models", "model", 1), "model: unknown key*models?"},
		"nothing near":        {oneBot + "zzzzzz: 1\n", "unknown key*use one of: data_dir"},
		"dotted key":          {oneBot + "log.level: info\n", "indented under log:"},
		"duplicate":           {oneBot + "    app_id: cli_2\n", ":9: bots.main.app_id: already set on line 7"},
		"duplicate section":   {oneBot + "bots:\n", ":9: bots: already set on line 5"},
		"tab":                 {oneBot + "\tdomain: lark\n", ":9: *tab*spaces"},
		"full-width colon":    {oneBot + "    domain：lark\n", ":9: *full-width"},
		"no-break space":      {oneBot + "    domain:\u00a0lark\n", ":9: a no-break"},
		"code fence":          {oneBot + "```\n", ":9: *Markdown code fence"},
		"bare reference":      {oneBot + "    admins: [${A}]\n", `:9: *["${NAME}"]`},
		"bare star":           {oneBot + "    allow_users: [*]\n", `:9: *has no quotes`},
		"typo in free text":   {oneBot + "a: |\n  b：c\n  \td\ne: [\n", "not valid YAML"},
		"second document":     {oneBot + "---\nlog:\n", ":9: a second YAML document"},
		"bare duration":       {oneBot + "gateway: {drain_timeout: 30}\n", `gateway.drain_timeout: "30" is not a duration*30s`},
		"too small":           {oneBot + "gateway: {workers: 0}\n", "too small*at least 1"},
		"not a bool":          {oneBot + "    pacing: maybe\n", "neither true nor false"},
		"not a choice":        {oneBot + "log: {level: warning}\n", "log.level: *use one of: debug"},
		"not a domain":        {oneBot + "    domain: open.example\n", "use feishu, lark or a URL"},
		"port alone":          {oneBot + "http: {listen: 8080}\n", "http.listen: *host and port"},
		"value for a section": {oneBot + "http: 8080\n", "http: must be a section*listen"},
		"list for a value":    {oneBot + "data_dir: [a]\n", "data_dir: is a list"},
		"section for a value": {oneBot + "data_dir: {a: b}\n", "data_dir: is a section"},
		"list of models":      {"models:\n- name: a\n", "models: must be a section of named entries"},
		"curly quotes":        {oneBot + "data_dir: “a”\n", "curly quotes"},
		"bad name":            {"models:\n" + model("GPT-4.1"), "models.GPT-4.1: not a valid name"},
		"capitals in a name":  {"models:\n" + model("Qwen"), "models.Qwen: not a valid name*lower case: qwen"},
		"missing in a list":   {oneBot + "    chats:\n    - id: a\n    - prompt: b\n", ":11: bots.main.chats.1.id: is required"},
		"secret as a comment": {strings.Replace(oneBot, "hunter2", "#hunter2", 1), ":8: *empty*in quotes"},
		"unknown model":       {oneBot + "agents: {a: {model: mian}}\n", `agents.a.model: "mian" is not defined under models*main?`},
		"which model":         {"models:\n" + model("a") + model("b"), "agents.default.model: is required*a, b"},
		"same app twice":      {oneBot + "  other: {app_id: ' cli_1', app_secret: s}\n", ":9: bots.other.app_id: bot main uses the same app"},
		"unset variable":      {oneBot + "data_dir: ${A}/${B}\n", "data_dir: ${A} is not set*${B} is not set"},
		"unclosed reference":  {oneBot + "data_dir: ${A\n", "never closed*$${"},
		"missing file":        {oneBot + "data_dir: ${file:absent}\n", "absent cannot be read"},
		"GBK":                 {oneBot + "# \xc4\xe3\xba\xc3\n", "not UTF-8"},
		"too large":           {oneBot + strings.Repeat("#", maxFileSize), "larger than 1 MiB"},
		"alias in itself":     {oneBot + "log: &a {<<: *a}\n", "more than 100000 values"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := yamlFile(c.text).load(t)
			wantFaults(t, err, c.want)
		})
	}
}

func TestAllFaultsAtOnceInLineOrder(t *testing.T) {
	_, err := yamlFile(oneBot+"    pacing: 2\n    agnet: a\nlog: {format: xml}\ndata_dir: ${NOPE}\n").load(t, "GATEWAYD_HTTP_LISTEN=80")
	wantFaults(t, err, "GATEWAYD_HTTP_LISTEN: http.listen", ":9: ", ":10: ", ":11: ", ":12: ")
}

func TestFaultsQuoteNoSecret(t *testing.T) {
	secret := func(line string) files { return yamlFile(strings.Replace(oneBot, "app_secret: hunter2", line, 1)) }
	for name, fs := range map[string]files{
		"as an alias":       secret("app_secret: *hunter2"),
		"as a tag":          secret("app_secret: !hunter2 x"),
		"as a section":      secret("app_secret: {hunter2}"),
		"as a reference":    secret("app_secret: a${hunter2}b"),
		"in curly quotes":   secret("app_secret: “hunter2”"),
		"without a space":   secret("app_secret:hunter2"),
		"in the key":        secret("app_secret=hunter2: x"),
		"after a comma":     yamlFile(modelOnly + "  b: {api_keys: a, hunter2}\n"),
		"in a URL":          yamlFile(oneBot + "    domain: ftp://u:hunter2@h\n"),
		"under another key": yamlFile(oneBot + "    mode: hunter2hunter2hunter2hunter2hunt\n"),
		"in a variable":     {localFile: oneBot + "    pacing: ${S}\n", ".env": "S=hunter2"},
		"alone in .env":     {".env": "hunter2\n"},
		"unclosed in .env":  {".env": "OPENAI_API_KEY='hunter2\n"},
	} {
		if _, err := fs.load(t); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: want a fault without the secret, got: %v", name, err)
		}
	}
}

func TestReferences(t *testing.T) {
	for written, want := range map[string]string{
		"${A}":                "a: #${B}",
		"x${B}y${B}":          "xbyb",
		"$${B} $B $$ a#b$":    "${B} $B $$ a#b$",
		"${NOPE:-c}${B:-d}":   "cb",
		"${file:b.txt}":       "from a file",
		"${file:./${B}.txt}!": "from a file!",
	} {
		dir := files{"conf/g.yaml": oneBot + "data_dir: " + written, "conf/b.txt": "\ufefffrom a file\r\n"}.write(t)
		cfg, err := Load(Source{Dir: dir, File: "conf/g.yaml", Environ: []string{"A=a: #${B}", "B=b"}})
		if err != nil {
			t.Fatal(err)
		}
		equal(t, cfg.DataDir, want)
	}
}

func TestAnySecretSurvives(t *testing.T) {
	secrets := rapid.StringMatching(`([!-&(-~]|[$#{}]|\$\{){1,40}`)
	for seed := range 100 {
		secret := secrets.Example(seed)
		quoted := "'" + strings.ReplaceAll(secret, "${", "$${") + "'"
		cfg := files{
			localFile: oneBot + fmt.Sprintf("    encrypt_key: %s\n    verification_token: ${S}\n", quoted),
			".env":    "S='" + secret + "'",
		}.mustLoad(t)
		if got := cfg.Bots["main"].Feishu; got.EncryptKey != secret || got.VerificationToken != secret {
			t.Errorf("%q became %q from the file and %q from .env", secret, got.EncryptKey, got.VerificationToken)
		}
	}
}

func TestSecretsAreListedAndMasked(t *testing.T) {
	cfg := yamlFile(oneBot+`    encrypt_key: Bearer ${T}
    chats: [{id: a}, {id: b, allow_users: []}]
store: {url: "postgres://u:p%40ss@db/x"}
`).mustLoad(t, "T=long-token", "GATEWAYD_MODELS_MAIN_BASE_URL=https://u:relay@llm.example")
	equal(t, cfg.Secrets(), []string{"postgres://u:p%40ss@db/x", "Bearer long-token", "long-token", "hunter2", "relay", "p@ss"})

	text, err := json.Marshal(cfg)
	if err != nil {
		t.Fatal(err)
	}
	for _, secret := range cfg.Secrets() {
		if strings.Contains(string(text), secret) {
			t.Errorf("%s shows %q", text, secret)
		}
	}
	for _, want := range []string{`"app_secret":"********"`, `"verification_token":""`, `"drain_timeout":"30s"`, `"allow_users":[],"group_scope":"","id":"b"`, `"agent":"","group_scope":"","id":"a"`} {
		if !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s", text, want)
		}
	}
}

func TestATokenGivenToTheShellIsASecret(t *testing.T) {
	cfg := yamlFile(oneBot+`shell: {env: ["GH_TOKEN=${T}"]}`).mustLoad(t, "T=long-token")
	equal(t, cfg.Secrets(), []string{"long-token", "hunter2"})
}

func TestOnlyTheSecretsInVariablesAndHeadersAreListed(t *testing.T) {
	cfg := files{"phrase": "from a file\n", localFile: modelOnly + `    headers: ["X-Title: customer service", "X-Api-Key: model-key"]
shell: {env: ["NODE_ENV=production", "DB_NAME=${DB}", "UPSTREAM=${ACME_PASSWORD}", "PHRASE=${file:phrase}"]}
mcp_servers:
  local:
    command: [server]
    env: ["NODE_ENV=production", "DB_NAME=${DB}", "DB=postgres://app:in-the-url@db/customers", "SEED=x7Kq2mVt9LpR4sWz"]
  remote:
    url: https://mcp.example/?dataset=customers-in-production
    headers: ["X-Environment: production", "Authorization: Bearer mcp-token"]
`}.mustLoad(t, "DB=customers", "ACME_PASSWORD=swordfish")
	equal(t, cfg.Secrets(), []string{
		"Bearer mcp-token", "x7Kq2mVt9LpR4sWz", "from a file", "in-the-url", "mcp-token", "model-key", "swordfish",
	})
}
