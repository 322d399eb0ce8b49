package platforms

import (
	"strings"
	"testing"
)

func TestOwnMentionStaysWhereItIsPartOfTheSentence(t *testing.T) {
	for text, want := range map[string]string{
		"§ hello":                     "hello",
		"§ § /new":                    "/new",
		"/model § fast":               "/model fast",
		"/approve abc §":              "/approve abc ",
		"停止§":                         "停止",
		"§ Sales writes and § checks": "Sales writes and @Bot (you) checks",
		"销售写初稿，数字交给§":                 "销售写初稿，数字交给@Bot (you)",
		"/new Bob writes, § checks":   "/new Bob writes, @Bot (you) checks",
	} {
		if got := ResolveOwnMentions(strings.ReplaceAll(text, "§", OwnMention), "Bot"); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
