package main

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gatewayd/internal/agent"
	"gatewayd/internal/config"
	"gatewayd/internal/connections"
	"gatewayd/internal/llm"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/delegate"
)

func TestEveryChoiceInTheSettingsHasAConstructor(t *testing.T) {
	choices := func(settings any, name string) []string {
		field, _ := reflect.TypeOf(settings).FieldByName(name)
		return strings.Fields(field.Tag.Get("oneof"))
	}
	d := startDaemon(t, "")
	builtIn := d.builtInTools(d.config)
	maps.Copy(builtIn, skillTools(d.config, loadSkills(d.config)))
	maps.Copy(builtIn, d.feishuTools(d.config, agent.Config{}))
	for _, c := range []struct{ choices, wired []string }{
		{choices(config.Bot{}, "Platform"), slices.Collect(maps.Keys(platformWirings))},
		{choices(llm.Config{}, "API"), slices.Collect(maps.Keys(providerConstructors))},
		{tools.BuiltIn(), append(slices.Collect(maps.Keys(builtIn)), connections.ToolName, delegate.Name)},
	} {
		slices.Sort(c.choices)
		slices.Sort(c.wired)
		if !slices.Equal(c.choices, c.wired) {
			t.Errorf("the settings allow %q, but there are constructors for %q", c.choices, c.wired)
		}
	}
}
