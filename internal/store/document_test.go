package store

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// Documents are written by one JSON library and read by another.
func TestDocumentsReadAsTheStandardLibraryWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		for _, kind := range []reflect.Type{reflect.TypeFor[transcript.Entry](), reflect.TypeFor[InboxItem](), reflect.TypeFor[[]chat.Part]()} {
			written := reflect.New(kind)
			want := reflect.New(kind).Interface()
			randomize(random, written.Elem())
			column, err := jsonColumn{written.Interface()}.Value()
			check(t, err)
			check(t, json.Unmarshal([]byte(column.(string)), want))
			buffer := []byte(column.(string))
			for _, scanned := range []any{column, buffer} { // as PostgreSQL and SQLite give it
				got := reflect.New(kind).Interface()
				check(t, jsonColumn{got}.Scan(scanned))
				if reused, ok := scanned.([]byte); ok {
					clear(reused) // SQLite's next row overwrites it
				}
				if diff := cmp.Diff(want, got, cmp.Exporter(func(reflect.Type) bool { return true })); diff != "" {
					t.Fatalf("%s\n%s", column, diff)
				}
			}
		}
	}
}

// randomize fills v, recursively, with random values that are hard to encode.
func randomize(random *rand.Rand, v reflect.Value) {
	pieces := []string{
		"a", "仓库", "😀", `"`, `\`, `\u0041`, "\n", "\x00", "\x7f", "\xff", "\xed\xa0\x80", "\u2028", "<&>",
		"a longer run of plain text",
	}
	switch kind := v.Kind(); {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(random.Int64N(4e9), random.Int64N(1e9)).In(time.FixedZone("", 1800*random.IntN(20)))))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"key":[1.50,"\u00e9",null]}`))
	case kind == reflect.String:
		for range random.IntN(6) {
			v.SetString(v.String() + pieces[random.IntN(len(pieces))])
		}
	case kind == reflect.Bool:
		v.SetBool(random.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(int64(random.Uint64()) >> random.IntN(64))
	case kind == reflect.Pointer && random.IntN(3) > 0:
		v.Set(reflect.New(v.Type().Elem()))
		randomize(random, v.Elem())
	case kind == reflect.Slice:
		for i := range random.IntN(3) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			randomize(random, v.Index(i))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			randomize(random, v.Field(i))
		}
	}
}
