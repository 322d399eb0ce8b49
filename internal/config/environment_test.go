package config

import (
	"strings"
	"testing"
)

const dotenv = `OPENAI_BASE_URL=https://llm.example/v1
OPENAI_MODEL=chat
FEISHU_APP_ID=cli_1
FEISHU_APP_SECRET=hunter2
`

func TestVariablesStandInForAFile(t *testing.T) {
	want := yamlFile(strings.Replace(oneBot, "name: chat", "name: chat\n    api_keys: [k1, k2]", 1) + `    domain: lark
    encrypt_key: e
    verification_token: v
    allow_users: [a, b]
    admins: [c]
    require_mention: false
`).mustLoad(t)
	text := dotenv + `OPENAI_API_KEY=k1,k2
FEISHU_DOMAIN=lark
FEISHU_CONNECTION_MODE=websocket
FEISHU_ENCRYPT_KEY=e
FEISHU_VERIFICATION_TOKEN=v
FEISHU_ALLOWED_USERS=a,b
FEISHU_ALLOW_ALL_USERS=false
FEISHU_ADMINS=c
FEISHU_REQUIRE_MENTION=no
`
	cfg := files{".env/pyvenv.cfg": ""}.mustLoad(t, strings.Fields(text)...)
	equal(t, cfg, want)
	equal(t, []string{cfg.File(), cfg.Origin()}, []string{"", "the environment"})
	for _, saved := range []string{text, "\ufeff" + text, notepad(text), "# mine\n\n" + strings.TrimSpace(text)} {
		equal(t, files{".env": saved}.mustLoad(t), want)
	}
}

func TestAllowAllUsers(t *testing.T) {
	cfg := files{".env": dotenv}.mustLoad(t, "FEISHU_ALLOW_ALL_USERS=True", "FEISHU_ALLOWED_USERS=a")
	equal(t, cfg.Bots["main"].AllowUsers, []string{"*"})
}

func TestAllowAllUsersDefinesNoBotAndYieldsToAnOverride(t *testing.T) {
	model := files{".env": "OPENAI_BASE_URL=http://m\nOPENAI_MODEL=m\nFEISHU_ALLOW_ALL_USERS=true\n"}
	equal(t, len(model.mustLoad(t).Bots), 0)

	bot := []string{"GATEWAYD_BOTS_MAIN_APP_ID=cli_1", "GATEWAYD_BOTS_MAIN_APP_SECRET=s"}
	equal(t, model.mustLoad(t, bot...).Bots["main"].AllowUsers, []string{"*"})
	equal(t, model.mustLoad(t, append(bot, "GATEWAYD_BOTS_MAIN_ALLOW_USERS=a")...).Bots["main"].AllowUsers, []string{"a"})
}

func TestDotenvValues(t *testing.T) {
	for line, want := range map[string]string{
		`export S=a`:          "a",
		`  S = a  # note`:     "a",
		`S="a b" # "note"`:    "a b",
		`S='a # ${B}\n'`:      `a # ${B}\n`,
		`S=a$B#c$$=`:          "a$B#c$$=",
		`S="a$B#c"`:           "a$B#c",
		`S="a\"b\\c\$d\${B}"`: `a"b\c$d${B}`,
		"S=a\u00a0# note":     "a",
		"export\u00a0S\u3000=\u3000'a'\u3000#注": "a",
		`S=it's`:               "it's",
		"S=\"a\nb\"":           "a\nb",
		"S=old\nS=new":         "new",
		"B=b\nS=${B}-${REAL}":  "b-real",
		"REAL=no\nS=${REAL}":   "real",
		"OTHER=${UNSET}\nS=ok": "ok",
	} {
		cfg := files{localFile: oneBot + "    encrypt_key: ${S}\n", ".env": line + "\n"}.mustLoad(t, "REAL=real")
		equal(t, cfg.Bots["main"].Feishu.EncryptKey, want)
	}
}

func TestBesideAFileOnlyOverridesCount(t *testing.T) {
	fs := files{localFile: modelOnly, ".env": dotenv + "GATEWAYD_LOG_LEVEL=debug\nGATEWAYD_LOG_FORMAT=json\n"}
	cfg := fs.mustLoad(t, "OPENAI_MODEL=other", "GATEWAYD_LOG_FORMAT=console")
	equal(t, []any{len(cfg.Bots), cfg.Models["main"].Name, cfg.Log}, []any{0, "chat", Log{"debug", "console"}})
}

func TestOverrides(t *testing.T) {
	got := yamlFile(oneBot+"    chats: [{id: a}]\n  hr-bot: {app_id: cli_2, app_secret: '${UNSET}'}\nhttp:\n").mustLoad(t,
		"GATEWAYD_HTTP_LISTEN=:9",
		"GATEWAYD_DATA_DIR=",
		"GATEWAYD_MODELS_MAIN_NAME=${big}",
		"GATEWAYD_MODELS_MY_SPARE_BASE_URL=http://spare/",
		"GATEWAYD_MODELS_MY_SPARE_NAME=small",
		"GATEWAYD_AGENTS_DEFAULT_MODEL=my_spare",
		"GATEWAYD_BOTS_HR_BOT_APP_SECRET=s",
		`GATEWAYD_BOTS_MAIN_ADMINS=["x", 012]`,
		"GATEWAYD_BOTS_MAIN_CHATS_0_REQUIRE_MENTION=no",
		"GATEWAYD_BOTS_MAIN_CHATS_10_ID=c",
		"GATEWAYD_BOTS_MAIN_CHATS_2_ID=b",
	)
	equal(t, got, yamlFile(`
http: {listen: ":9"}
models:
  main: {base_url: "https://llm.example/v1", name: "$${big}"}
  my_spare: {base_url: "http://spare", name: small}
agents: {default: {model: my_spare}}
bots:
  main:
    app_id: cli_1
    app_secret: hunter2
    admins: [x, "012"]
    chats: [{id: a, require_mention: false}, {id: b}, {id: c}]
  hr-bot: {app_id: cli_2, app_secret: s}
`).mustLoad(t))
}

func TestOtherProgramsVariablesAreLeftAlone(t *testing.T) {
	cfg := yamlFile(modelOnly+"data_dir: ${GATEWAYD_LOG_HOME}\n").mustLoad(t, "GATEWAYD_LOG_HOME=/d", "GATEWAYD_TEST_POSTGRES=x",
		"GATEWAYD_PORT=tcp://svc:80", "GATEWAYD_HTTP_PORT=tcp://svc:80", "GATEWAYD_HTTP_SERVICE_HOST=svc", "GATEWAYD_HTTP_PORT_80_TCP_PROTO=tcp")
	equal(t, cfg.DataDir, "/d")
}

func TestEnvironmentFaults(t *testing.T) {
	for line, want := range map[string]string{
		"FEISHU_APP_SECRET=":            "bots.main.app_secret: is required*set FEISHU_APP_SECRET",
		"FEISHU_DOMAIN=larq":            ".env:5: FEISHU_DOMAIN: bots.main.domain",
		"FEISHU_ALLOW_ALL_USERS=sure":   "FEISHU_ALLOW_ALL_USERS*neither true nor false",
		"OPENAI_API_KEY=${NOPE}":        ".env:5: OPENAI_API_KEY*${NOPE} is not set",
		`OPENAI_MODEL="chat`:            ".env:5: OPENAI_MODEL*quote",
		"A='1\n2'\nFEISHU_ADMINS ou_a":  ".env:7: *NAME=value",
		"GATEWAYD_HTTP_LISTN=:80":       "GATEWAYD_HTTP_LISTN: names no setting*GATEWAYD_HTTP_LISTEN?",
		"GATEWAYD_BOTS_MAIN_BOT_TOKN=x": "did you mean GATEWAYD_BOTS_MAIN_BOT_TOKEN?",
		"GATEWAYD_BOTS_MAIN=on":         "GATEWAYD_BOTS_MAIN: names no setting",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := files{".env": dotenv + line}.load(t)
			wantFaults(t, err, want)
		})
	}
}

func TestABotAloneNamesTheModelsVariables(t *testing.T) {
	_, err := files{}.load(t, "FEISHU_APP_ID=cli_1", "FEISHU_APP_SECRET=s")
	wantFaults(t, err, "set OPENAI_BASE_URL", "set OPENAI_MODEL")
}
