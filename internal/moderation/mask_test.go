package moderation

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

var all = Masker{Kinds: []Kind{CNID, Phone, BankCard, Email}}

var personalData = map[Kind][]string{
	CNID: {
		"11010519491231002X", "11010519491231002x", "110105 19491231 002X", "110105-1949-12-31-002X", "110101199003077758",
		"１１０１０５１９４９１２３１００２Ｘ", "1101 0119 9003 0777 58",
	},
	Phone: {
		"13812345678", "138 1234 5678", "138-1234-5678", "138.1234.5678", "138 - 1234 - 5678", "1381 2345 678", "138\u00a01234\u200b5678",
		"+8613812345678", "+86 138 1234 5678", "+86-13812345678", "008613812345678", "8613812345678", "(+86) 138 1234 5678",
		"（＋８６）１３８１２３４５６７８", "１３８　１２３４　５６７８", "１３８－１２３４－５６７８", "1 3 8 1 2 3 4 5 6 7 8",
		"010-65529988", "(010) 6552 9988", "0755-2345678", "+86 10 6552 9988", "+1 (415) 555-2671", "+852 9123 4567",
	},
	BankCard: {
		"4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005", "6205500000000000004",
		"6205 5000 0000 0000 004", "６２００　００００　００００　０００５",
	},
	Email: {"li.wei+hr@mail.example.com.cn", "13812345678@163.com", "ｌｉ＠ｅｘａｍｐｌｅ．ｃｏｍ", `li\_wei@example.com`},
}

func TestPersonalDataIsMaskedWhereverItStands(t *testing.T) {
	places := []string{"_", "我的是_请查收", "It is _.", "| 张三 | _ | 3 |", `{"a":"x\n_\n"}`, `\u662f_\u3002`, "1,_,2", "**_**", "号码：_。", "a\n_\n2"}
	for kind, samples := range personalData {
		for _, sample := range samples {
			for _, place := range places {
				got, kinds := all.Mask(strings.Replace(place, "_", sample, 1))
				if want := strings.Replace(place, "_", kind.Placeholder(), 1); got != want || !slices.Equal(kinds, []Kind{kind}) {
					t.Errorf("%q in %q gives %q and %v", sample, place, got, kinds)
				}
			}
		}
	}
}

var otherNumbers = []string{
	"110105194912310021", "110105194913310022", "4111111111111112", "202612310830001234", "2026123108300013", "20261231083000123456",
	"SO13812345678", "13812345678A", "ou_7d13812345678e", "1798705800", "1798705800123", "12345678901", "192.168.10.100", "0.4111111111111111",
	"116.13812345678", "2026-12-31 08:30:00", "13,812,345,678", "112-1381234-5678901", "1 2 3 4 5 6 7 8 9 1 3 5 7 9 2 4 6 8 1 3 5",
	"41111111-1111-1111-8111-111111111111", "+12345678.90", "400-820-8820", "2026 1381 2345 678", "4111111111111111111111",
	"git@github.com:a/b.git", "react@18.2.0", "icon@2x.png", "@alice.chen", "a@b",
}

func TestOtherNumbersSurvive(t *testing.T) {
	for _, text := range otherNumbers {
		if got := all.String("订单" + text + "号"); got != "订单"+text+"号" {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestNeighboursAreMaskedApart(t *testing.T) {
	short := strings.NewReplacer(Phone.Placeholder(), "P", CNID.Placeholder(), "I", BankCard.Placeholder(), "B", Email.Placeholder(), "E")
	for text, want := range map[string]string{
		"138 1234 5678 139 1234 5678":                           "P P",
		"7 13812345678 110101199003077758 4111111111111111 123": "7 P I B 123",
		"Tel13812345678/13912345678":                            "TelP/P",
		"1. 13812345678":                                        "1. P",
		"13812345678.0":                                         "P.0",
		"?q=call%2013812345678":                                 "?q=call%20P",
		"a@x.cn,b@y.cn;13812345678":                             "E,E;P",
		"ID110101199003077758":                                  "IDI",
		"(13812345678)":                                         "(P)",
	} {
		if got := short.Replace(all.String(text)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestEveryNumberOfALongRunIsMasked(t *testing.T) {
	if got := all.String(strings.Repeat("138 1234 5678 ", maxRun)); got != strings.Repeat(Phone.Placeholder()+" ", maxRun) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyWhatIsAskedForIsMasked(t *testing.T) {
	m := Masker{Kinds: []Kind{Phone, Email}, Except: []string{"help@example.com", "010-65529988"}}
	const kept = "4111111111111111, 11010519491231002X, Help@example.com, 010-65529988, "
	if got := m.String(kept + "13812345678"); got != kept+Phone.Placeholder() {
		t.Errorf("got %q", got)
	}
}

func TestArgumentsStayJSON(t *testing.T) {
	got := EditJSON(`{"a": 13812345678, "b": ["\"x\"\n\u003138 1234 5678"], "c": 12, "d": true}`, all.String)
	if want := `{"a":"[masked phone number]", "b": ["\"x\"\n[masked phone number]"], "c": 12, "d": true}`; got != want || !json.Valid([]byte(got)) {
		t.Errorf("got %s", got)
	}
	for _, malformed := range []string{`{"a": "13812345678`, `{a: '13812345678'}`, "{\"a\": \"\n13812345678\\", `13812345678"`} {
		if got := EditJSON(malformed, all.String); strings.Contains(got, "138") {
			t.Errorf("%s gives %s", malformed, got)
		}
	}
}

func BenchmarkMask(b *testing.B) {
	text := strings.Repeat("第 3 季度的报销单 20261231001 已经通过, see the report for details. 联系 138 1234 5678。\n", 10000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		all.String(text)
	}
}
