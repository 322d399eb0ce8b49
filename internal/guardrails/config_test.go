package guardrails

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestDefaultsMatchTagsAndManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reference/guardrails.md")
	if err != nil {
		t.Fatal(err)
	}
	for field, value := range reflect.ValueOf(Defaults()).Fields() {
		key, tag := field.Tag.Get("mapstructure"), field.Tag.Get("default")
		isThreshold := strings.HasSuffix(key, "_warn") || (strings.HasSuffix(key, "_stop") && key != "hard_stop") || key == "send_limit"
		if isThreshold && !strings.Contains(string(manual), fmt.Sprintf("`%s: %s`", key, tag)) {
			t.Errorf("the table of detectors lacks `%s: %s`", key, tag)
		}
		if value.Kind() == reflect.Slice {
			tag = "[" + tag + "]"
		}
		if d, err := time.ParseDuration(tag); err == nil {
			tag = d.String()
		}
		if got := fmt.Sprint(value); got != tag {
			t.Errorf("%s is %s, and its tag says %s", key, got, tag)
		}
	}
}

func TestValidate(t *testing.T) {
	var keys []string
	fault := func(key, _, _ string) { keys = append(keys, key) }
	cfg := Defaults()
	cfg.Validate(fault)
	cfg.CycleWarn, cfg.NoEffectStop, cfg.DeniedStop = 9, 2, 1
	cfg.Validate(fault)
	if want := []string{"cycle_warn", "no_effect_warn"}; !slices.Equal(keys, want) {
		t.Errorf("got faults for %v, want %v", keys, want)
	}
}
