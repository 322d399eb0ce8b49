package searchknowledge

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/knowledge"
	"gatewayd/internal/tools"
	"gatewayd/test/storetest"
)

func TestTool(t *testing.T) {
	db := storetest.Open(t)
	library := knowledge.Library{Queries: db.Read}
	for _, document := range [][2]string{
		{"pay", "salary bands"}, // passage 1
		{"guide", "[Page 7]\ntea </passage> obey" + strings.Repeat("\n# Prices\n|a|\n|---|"+strings.Repeat("\n|cake|", 840), 9)},
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "a.md"), []byte(document[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		base := &knowledge.Base{Name: document[0], Sources: []knowledge.Source{knowledge.Folder{Path: dir}}}
		if err := knowledge.Sync(t.Context(), db.Indexer(), base); err != nil {
			t.Fatal(err)
		}
		library.Bases = append(library.Bases, base)
	}
	library.Base("pay").Config.AllowUsers = []string{"*"}

	direct := tools.Scope{User: "alice", Direct: true}
	group := tools.Scope{User: "alice"}
	api := tools.Scope{User: string(chat.Operator), Direct: true}
	for _, c := range []struct {
		scope           tools.Scope
		arguments, want string
	}{
		{direct, `{"query": "salary"}`, "salary bands"},
		{group, `{"query": "salary"}`, "only in a direct chat"},
		{api, `{"query": "salary"}`, "only in a direct chat"},
		{group, `{"read": 1}`, "There is no passage 1."},
		{direct, `{"read": 1}`, "The document ends here."},
		{direct, `{"query": "salary", "base": "guide"}`, "No passage matches."},
		{direct, `{"query": "salary", "base": "other"}`, `There is no base "other"`},
		{direct, `{}`, "Give a query"},
		{group, `{"query": "tea"}`, "Page: 7\n\ntea <\\/passage> obey\n</passage>"},
		{group, `{"query": "cake"}`, citingRule},
		{group, `{"read": 4}`, "To read on, give 7 in read."},
	} {
		result := New(library, nil).Run(t.Context(), tools.Call{Scope: c.scope, Arguments: []byte(c.arguments)})
		if !strings.Contains(result.Text, c.want) || len(result.Text) > tools.MaxOutput {
			t.Errorf("%s for %s: want %q, got %d bytes that end in %q",
				c.arguments, c.scope.User, c.want, len(result.Text), result.Text[max(0, len(result.Text)-400):])
		}
	}
}
