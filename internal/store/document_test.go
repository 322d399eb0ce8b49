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
	draw := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		for _, kind := range []reflect.Type{reflect.TypeFor[transcript.Entry](), reflect.TypeFor[InboxItem](), reflect.TypeFor[[]chat.Part]()} {
			written, got, want := reflect.New(kind), reflect.New(kind).Interface(), reflect.New(kind).Interface()
			scramble(draw, written.Elem())
			column, err := document{written.Interface()}.Value()
			check(t, err)
			check(t, document{got}.Scan(column))
			check(t, json.Unmarshal([]byte(column.(string)), want))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%s\n%s", column, diff)
			}
		}
	}
}

// scramble gives v and all within it awkward values.
func scramble(draw *rand.Rand, v reflect.Value) {
	pieces := []string{"a", "仓库", "😀", `"`, `\`, `\u0041`, "\n", "\x00", "\x7f", "\xff", "\xed\xa0\x80", "\u2028", "<&>", "a longer run of plain text"}
	switch kind := v.Kind(); {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Unix(draw.Int64N(4e9), draw.Int64N(1e9)).In(time.FixedZone("", 1800*draw.IntN(20)))))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"key":[1.50,"\u00e9",null]}`))
	case kind == reflect.String:
		for range draw.IntN(6) {
			v.SetString(v.String() + pieces[draw.IntN(len(pieces))])
		}
	case kind == reflect.Bool:
		v.SetBool(draw.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(int64(draw.Uint64()) >> draw.IntN(64))
	case kind == reflect.Pointer && draw.IntN(3) > 0:
		v.Set(reflect.New(v.Type().Elem()))
		scramble(draw, v.Elem())
	case kind == reflect.Slice:
		for i := range draw.IntN(3) {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			scramble(draw, v.Index(i))
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			scramble(draw, v.Field(i))
		}
	}
}
