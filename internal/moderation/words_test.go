package moderation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var someWords = NewWords([]string{"Project Falcon", "机密", "ass", "C++", "café", "内部 资料", "X计划"})

func TestWordsAreFoundWhateverTheirCaseWidthOrSpacing(t *testing.T) {
	for text, want := range map[string]string{
		"about PROJECT  falcon.":          "Project Falcon",
		"ｐｒｏｊｅｃｔ　Ｆａｌｃｏｎ":                  "Project Falcon",
		"p r o j e c t\n**fal\u200bcon**": "Project Falcon",
		"myproject_falcons":               "Project Falcon",
		"这是机 密文件":                         "机密",
		"内部资料":                            "内部 资料",
		"你是ass吗":                          "ass",
		"A S S":                           "ass",
		"I like c++":                      "C++",
		"CAFE\u0301!":                     "café",
		"启动ｘ计划":                           "X计划",
		"a class, assets, was said":       "",
		"手机，密码":                           "",
		"c and cafe":                      "",
		"Linux计划":                         "",
		"project falco":                   "",
	} {
		if got := someWords.Find(text); got != want {
			t.Errorf("%q has %q, want %q", text, got, want)
		}
	}
	if got := someWords.Find(JSONText(`{"text": "\u673a\n\u5bc6"}`)); got != "机密" {
		t.Errorf("escapes hide a word: %q", got)
	}
	if got := someWords.Find(JSONText(`["手机", "密码"]`)); got != "" {
		t.Errorf("two values are read as the word %q", got)
	}
}

func TestRemoveLeavesTheRest(t *testing.T) {
	if got := someWords.Remove("a 机 密 class, ass"); got != "a [blocked] class, [blocked]" {
		t.Errorf("got %q", got)
	}
}

// However a text is cut into chunks, a stream shows only a beginning of the finished, masked text that ends before any blocked word.
func TestStreamShowsNothingThatIsTakenBack(t *testing.T) {
	parts := slices.Concat(otherNumbers, []string{"Project", "fal", "con", "机", "密", "cl", "ass", " ", " ", "\n", "。", "-", "(", "好", `\n`, "tel"})
	for _, kind := range all.Kinds {
		parts = append(parts, personalData[kind]...)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var text string
		for range 8 {
			if random.IntN(2) == 0 {
				text += parts[len(otherNumbers)+random.IntN(16)]
			} else {
				text += parts[random.IntN(len(parts))]
			}
		}
		text += "。"
		allowed, _, blocked := strings.Cut(someWords.Remove(all.String(text)), BlockedPlaceholder)
		stream := NewStream(all, someWords)
		stream.Showable("an attempt that fails, with 机密 ")
		var shown string
		for end := 0; end < len(text); {
			end = min(len(text), end+1+random.IntN(6))
			shown = stream.Showable(text[:end])
			if !strings.HasPrefix(allowed, shown) {
				t.Fatalf("of %q it showed %q, and only %q is allowed", text, shown, allowed)
			}
		}
		if !blocked && shown != allowed {
			t.Fatalf("of %q it showed only %q", text, shown)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	text := strings.Repeat("第三季度的报销单已经通过, see the quarterly report for details.\n", 10000)
	for _, size := range []int{10, 100000} {
		random := rand.New(rand.NewPCG(1, 2))
		var list []string
		for i := range size / 2 {
			list = append(list, string([]rune{0x4E00 + random.Int32N(20000), 0x4E00 + random.Int32N(20000), '龘'}), fmt.Sprintf("%c%x", 'a'+i%26, random.Int64()))
		}
		words := NewWords(list)
		b.Run(fmt.Sprint(size, " words"), func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				words.Find(text)
			}
		})
	}
}
