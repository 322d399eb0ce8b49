package config

import (
	"strings"
	"testing"

	"gatewayd/internal/knowledge"
)

func TestFeishuLinksNeedABotAndMustBeWhole(t *testing.T) {
	const space = "https://acme.feishu.cn/wiki/settings/7012345678901234567"
	one := map[string]Bot{"main": {Platform: "feishu"}, "chat": {Platform: "slack"}}
	two := map[string]Bot{"main": {Platform: "feishu"}, "other": {Platform: "feishu"}}
	for _, c := range []struct {
		bots map[string]Bot
		base knowledge.Config
		want string
	}{
		{one, knowledge.Config{Feishu: []string{space}}, ""},
		{two, knowledge.Config{Feishu: []string{space}, FeishuBot: "other"}, ""},
		{two, knowledge.Config{Feishu: []string{space}}, "feishu_bot: it must name"},
		{one, knowledge.Config{Feishu: []string{space}, FeishuBot: "chat"}, "feishu_bot: it must name"},
		{one, knowledge.Config{Feishu: []string{"7012345678901234567"}}, "is not the link"},
		{one, knowledge.Config{Feishu: []string{strings.TrimPrefix(space, "https://")}}, "is not the link"},
		{one, knowledge.Config{Feishu: []string{space, space + "?from=copy"}}, "listed twice"},
		{one, knowledge.Config{Feishu: []string{space}, Paths: []string{"docs"}, FeishuCheckAccess: true}, "feishu_check_access: "},
	} {
		got := ""
		fault := func(key, cause, _ string) { got += key + ": " + cause }
		cfg := Config{Bots: c.bots, Knowledge: map[string]knowledge.Config{"wiki": c.base}}
		cfg.validateFeishuLinks("wiki", fault)
		c.base.Validate(fault)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: the faults are %q, want %q", c.base, got, c.want)
		}
	}
}
