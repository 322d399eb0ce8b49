package config

import (
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

type colour string

// sample has a field of every type, and uses every tag.
type sample struct {
	Colour  colour            `mapstructure:"colour" default:"red" oneof:"red blue"`
	Vision  string            `mapstructure:"vision" oneof:"auto true false"`
	Ratio   float64           `mapstructure:"ratio" default:"0.75" min:"0.1" max:"1"`
	Big     int64             `mapstructure:"big"`
	Count   *int              `mapstructure:"count" min:"0"`
	Wait    *time.Duration    `mapstructure:"wait" max:"30d"`
	Note    *string           `mapstructure:"note" verbatim:"true"`
	Sizes   []string          `mapstructure:"sizes" default:"s,m" oneof:"s m l"`
	Command []string          `mapstructure:"command" verbatim:"true"`
	Mirrors []string          `mapstructure:"mirrors" format:"url"`
	Tokens  map[string]string `mapstructure:"tokens" secret:"true"`
	Spans   map[string]span   `mapstructure:"spans"`
	Links   []link            `mapstructure:"links"`
}

type span struct {
	From int `mapstructure:"from"`
	To   int `mapstructure:"to" default:"10"`
}

func (s span) Validate(fault func(key, cause, fix string)) {
	if s.From > s.To {
		fault("to", "is below from", "swap them")
	}
}

type link struct {
	Kind   string   `mapstructure:"kind" default:"wire" oneof:"wire radio"`
	Span   string   `mapstructure:"span" ref:"spans"`
	Spare  string   `mapstructure:"spare" ref:"spans,optional"`
	Others []string `mapstructure:"others" ref:"spans"`
	Wire   wire     `mapstructure:"wire" when:"kind"`
	Radio  radio    `mapstructure:"radio" when:"kind"`
}

type wire struct {
	Mode  string `mapstructure:"mode" default:"copper" oneof:"copper fibre"`
	Ports int    `mapstructure:"ports"`
}

type radio struct {
	Mode  string   `mapstructure:"mode" default:"fm" oneof:"am fm"`
	Bands []string `mapstructure:"bands" required:"true"`
	Limit span     `mapstructure:"limit"`
}

func loadSample(t *testing.T, text string, environ ...string) (sample, error) {
	t.Helper()
	dir := yamlFile(text).write(t)
	var s sample
	l := newLoader(filepath.Join(dir, localFile), reflect.TypeOf(s))
	l.readEnvironment(environ, filepath.Join(dir, ".env"))
	if l.readFile() {
		l.readOverrides()
		l.decode(&s)
		l.validate(reflect.ValueOf(&s).Elem(), "")
	}
	return s, l.err()
}

func TestEveryFieldType(t *testing.T) {
	got, err := loadSample(t, `
colour: Blue
vision: yes
ratio: "0.5"
big: 5_000_000_000
count: 0
wait: 1.5d
note: " a, b "
sizes: []
command: [sh, " a，b", ""]
mirrors: http://a/, http://b/?to=/
tokens: {a: "012"}
spans: {main: , other: {from: 2}}
links:
  - {ports: 2, others: [other]}
  - {kind: radio, mode: am, bands: x, span: other}
`, "GATEWAYD_TOKENS_B_C=d", "GATEWAYD_LINKS_1_LIMIT_TO=3")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, sample{
		Colour: "blue", Vision: "true", Ratio: 0.5, Big: 5e9, Count: new(0), Wait: new(36 * time.Hour), Note: new(" a, b "),
		Sizes: []string{}, Command: []string{"sh", " a，b", ""}, Mirrors: []string{"http://a", "http://b/?to=/"},
		Tokens: map[string]string{"a": "012", "b_c": "d"},
		Spans:  map[string]span{"main": {0, 10}, "other": {2, 10}},
		Links: []link{
			{Kind: "wire", Span: "main", Others: []string{"other"}, Wire: wire{"copper", 2}},
			{Kind: "radio", Span: "other", Radio: radio{"am", []string{"x"}, span{0, 3}}},
		},
	})
	equal(t, effective(reflect.ValueOf(got), field{}).(map[string]any)["tokens"], any(map[string]any{"a": mask, "b_c": mask}))
}

func TestUnsetFields(t *testing.T) {
	got, err := loadSample(t, "count:\ncommand: echo a, b\n")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, got, sample{Colour: "red", Ratio: 0.75, Sizes: []string{"s", "m"}, Command: []string{"echo a, b"}})
}

func TestTagFaults(t *testing.T) {
	const links = "spans: {a: }\nlinks:\n- "
	for text, want := range map[string]string{
		"ratio: 1.5":                       "too large*at most 1",
		"ratio: NaN":                       "not a number",
		"ratio: 0,5":                       "not a number",
		"big: 128.000":                     "not a whole number",
		"big: 99999999999999999999":        "not a whole number",
		"count: -1":                        "too small",
		"wait: 31d":                        "at most 30d",
		"wait: 999999d":                    "not a duration",
		"colour: yes":                      "not one of the choices",
		"sizes: [s, xxxl]":                 `"xxxl" is not one of the choices`,
		"sizes: [[s]]":                     "not plain text",
		"mirrors: [example.com]":           "https://",
		"tokens: {A: b}":                   "tokens.A: not a valid name",
		"links: {kind: wire}":              "links: must be a list",
		"links: [{}]":                      "links.0.span: is required*define it under spans",
		"spans:\n a:\n  from: 2\n  to: 1":  ":4: spans.a.to: is below from*swap them",
		"spans: {a: {from: 11, to: x}}":    "spans.a.to: *not a whole number",
		links + "others: a, b":             `links.0.others: "b" is not defined under spans`,
		links + "spare: b":                 "links.0.spare",
		links + "kind: radio":              "links.0.bands: is required",
		links + "{kind: radio, bands: []}": "links.0.bands: is required",
		links + "bands: x":                 "links.0.bands: applies only when kind is radio",
		links + "limit: {to: 1}":           "links.0.limit: applies only when kind is radio",
		links + "mode: fm":                 "links.0.mode: *copper, fibre",
		links + "{kind: radoi, bands: x}":  "links.0.kind: *radio?",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := loadSample(t, text)
			wantFaults(t, err, want)
		})
	}
}

// The loader skips a bound that it cannot read, so a mistake in a tag would otherwise go unseen.
func TestEveryDefaultAndBoundIsAValidValue(t *testing.T) {
	var check func(f field, key string)
	check = func(f field, key string) {
		switch shapeOf(f.Type) {
		case section:
			for _, inner := range keyedFields(f.Type) {
				check(inner, join(key, inner.key()))
			}
		case namedEntries, numberedEntries:
			check(f.entry(), join(key, "main"))
		case leaf:
			for _, tag := range []string{"default", "min", "max"} {
				l := newLoader("", f.Type)
				text := f.Tag.Get(tag)
				if text != "" && l.parseValue(&value{key: key, texts: []string{text}}, f) == nil {
					t.Errorf("the %s tag is not a valid value: %v", tag, l.faults)
				}
			}
		}
	}
	check(field{reflect.StructField{Type: reflect.TypeFor[Config]()}}, "")
}
