package replay

import (
	"strings"
	"testing"

	"gatewayd/internal/guardrails"
)

func TestTraitsOf(t *testing.T) {
	given, err := ParseTraits([]byte(`{"create_die": ["repeatable"], "job": ["read_only", "poller"]}`))
	if err != nil {
		t.Fatal(err)
	}
	declared := declaredTraits([]byte(`[{"name":"job","annotations":{}},{"name":"post_count","annotations":{"readOnlyHint":true}},{"name":"bash"}]`))
	for tool, want := range map[string]guardrails.Traits{
		"create_die":            {Repeatable: true},
		"job":                   {ReadOnly: true, Poller: true},
		"post_count":            {ReadOnly: true},
		"calendar.create_event": {},
		"addToList":             {},
		"place_order":           {},
		"飞书创建日程":                {},
		"order_status":          {ReadOnly: true},
		"查询订单":                  {ReadOnly: true},
		"bash":                  {Repeatable: true},
	} {
		if got := traitsOf(tool, given, declared); got != want {
			t.Errorf("%s: got %+v, want %+v", tool, got, want)
		}
	}
}

func TestParseTraitsNamesTheFault(t *testing.T) {
	for data, want := range map[string]string{`{"a":["readonly"]}`: `tool "a": "readonly"`, `["a"]`: "expected JSON such as"} {
		if _, err := ParseTraits([]byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", data, err)
		}
	}
}

func TestExcerptIsOneShortLine(t *testing.T) {
	if got, want := excerpt("\x1b[2J\ta\n"+strings.Repeat("长", 99)), "[2J a "+strings.Repeat("长", 54)+"…"; got != want {
		t.Errorf("got %q", got)
	}
}
