package i18n

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"gatewayd/internal/chat"
)

func TestDetect(t *testing.T) {
	for text, want := range map[string]chat.Language{
		"hello": chat.English, "帮我看看 deploy.sh": chat.Chinese, "東京へ行く": chat.English, "123 👍": "",
	} {
		if got := Detect(text); got != want {
			t.Errorf("Detect(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoHanOrKanaIsBelowFirstCJK(t *testing.T) {
	for r := range rune(firstCJK) {
		if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
			t.Fatalf("%U is a Han character or a kana", r)
		}
	}
}

func TestBothWordingsTakeTheSameArguments(t *testing.T) {
	verb := regexp.MustCompile(`%[a-z]`)
	files, _ := filepath.Glob("../*/*.go") // phrases are declared in the packages that say them
	phrases := 0
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.CompositeLit)
			if !ok || !isPhrase(literal) {
				continue
			}
			phrases++
			english, chinese := wording(literal.Elts[0]), wording(literal.Elts[1])
			if !slices.Equal(verb.FindAllString(english, -1), verb.FindAllString(chinese, -1)) || Detect(chinese) != chat.Chinese {
				t.Errorf("%s\n%s", english, chinese)
			}
		}
	}
	if phrases == 0 {
		t.Fatal("found no phrase")
	}
}

func isPhrase(literal *ast.CompositeLit) bool {
	if len(literal.Elts) == 0 {
		return false
	}
	// A phrase in a map is written without its type, so it is known by its first field.
	keyed, ok := literal.Elts[0].(*ast.KeyValueExpr)
	return ok && types.ExprString(keyed.Key) == "English"
}

// wording returns the source text of a phrase's field, which may be several literals joined by +.
func wording(field ast.Expr) string {
	if keyed, ok := field.(*ast.KeyValueExpr); ok {
		field = keyed.Value
	}
	if sum, ok := field.(*ast.BinaryExpr); ok {
		return wording(sum.X) + wording(sum.Y)
	}
	return field.(*ast.BasicLit).Value
}

func TestQuoteIsShortAndEscaped(t *testing.T) {
	got := Quote("[a](b)\n" + strings.Repeat("长", 5000))
	if !strings.HasPrefix(got, `“\[a\]`) || !strings.HasSuffix(got, "长…”") || len([]rune(got)) > 70 {
		t.Error(got)
	}
}
