package config

import (
	"strings"
	"testing"
)

func TestBlankValuesAndSectionsKeepTheirDefaults(t *testing.T) {
	want := yamlFile(oneBot).mustLoad(t)
	for _, blank := range []string{"", "~", "''", "' '", "'${EMPTY}'", "'${UNSET:-}'"} {
		text := oneBot + "    require_mention: X\n    rate_limit: {burst: X }\nlog: {level: X }\nagents: {default: {model: X }}\n"
		equal(t, yamlFile(strings.ReplaceAll(text, "X", blank)).mustLoad(t, "EMPTY="), want)
	}
	for _, blank := range []string{"", "~", "''", "{}", "[]"} {
		text := oneBot + "    rate_limit: X\n    chats: X\ngateway: X\nmcp_servers: X\nagents: {default: X }\n"
		equal(t, yamlFile(strings.ReplaceAll(text, "X", blank)).mustLoad(t), want)
	}
}

func TestAnEmptyListReplacesTheDefaultButANullDoesNot(t *testing.T) {
	for written, want := range map[string][]string{"~": {"./skills"}, "[]": {}, "''": {}} {
		equal(t, yamlFile(modelOnly+"skills: {paths: "+written+"}").mustLoad(t).Skills.Paths, want)
	}
}

func TestAVariableFillsANullSection(t *testing.T) {
	cfg := yamlFile(modelOnly+"log:\nagents:\n  helper:\n").mustLoad(t, "GATEWAYD_LOG_LEVEL=warn", "GATEWAYD_AGENTS_HELPER_TOOLS=Shell")
	equal(t, []any{cfg.Log, cfg.Agents["helper"].Tools}, []any{Log{"warn", "auto"}, []string{"shell"}})
}

func TestDingTalkStreamsOnlyIfAsked(t *testing.T) {
	for setting, want := range map[string]bool{"": false, "streaming: '${UNSET:-}'": false, "streaming: true": true} {
		bots := "bots: {a: {app_id: cli_1, app_secret: s}, b: {platform: dingtalk, client_id: d, client_secret: s, " + setting + "}}"
		got := yamlFile(modelOnly + bots).mustLoad(t).Bots
		equal(t, []bool{got["a"].Streaming, got["b"].Streaming}, []bool{true, want})
	}
}

func TestOnlyTheNamedPlatformIsFilled(t *testing.T) {
	got := yamlFile(modelOnly+"bots: {main: {platform: '${P}', bot_token: '1:a'}}").mustLoad(t, "P=Telegram").Bots["main"]
	want := Bot{Platform: "telegram", Config: got.Config}
	want.Telegram.BotToken = "1:a"
	want.Telegram.Domain = "telegram"
	equal(t, got, want)
}

func TestEveryPlatformRefusesTwoBotsOnOneApp(t *testing.T) {
	for _, bot := range []string{
		"{app_id: cli_1, app_secret: s}",
		"{platform: slack, bot_token: xoxb-1, app_token: xapp-1}",
		"{platform: telegram, bot_token: '1:a'}",
	} {
		_, err := yamlFile(modelOnly + "bots: {a: &bot " + bot + ", b: *bot}").load(t)
		wantFaults(t, err, "bots.b.*bot a uses the same app")
	}
}

func TestAVariableChangesOnlyOneUseOfAnAnchor(t *testing.T) {
	cfg := yamlFile("models: {main: &m {base_url: 'http://m', name: a}, spare: *m}").mustLoad(t, "GATEWAYD_MODELS_SPARE_NAME=b")
	equal(t, []string{cfg.Models["main"].Name, cfg.Models["spare"].Name}, []string{"a", "b"})
}

func TestKeysAreNeitherLowerCasedNorSplitAtDots(t *testing.T) {
	_, err := yamlFile(modelOnly + "  gpt-4.1: {}\n  Main: {}\nLog: {}\n").load(t)
	wantFaults(t, err, "models.gpt-4.1: not a valid name", "models.Main: not a valid name", "Log: unknown key*log?")
}

func TestAFaultyValueHidesNoOtherFaultOfItsEntry(t *testing.T) {
	_, err := yamlFile(oneBot + "    pacing: maybe\n    mode: webhook\n").load(t)
	wantFaults(t, err, "encrypt_key: is required in webhook mode", "pacing: *neither true nor false")
}
