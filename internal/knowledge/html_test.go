package knowledge

import (
	"strings"
	"testing"

	"gatewayd/internal/store"
)

func TestHTMLKeepsItsHeadingsAndTables(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("menu.html", "<script>tracker()</script><nav>tracker</nav><h1>Canteen</h1>\n"+
		"<table>\n<thead><tr><th>Item</th><th>Price</th></tr></thead>\n<tbody>\n"+
		strings.Repeat("<tr><td>tea</td><td>3</td></tr>\n", 600)+"<tr><td>cake</td><td>5</td></tr></tbody></table>")
	f.write("old.htm", "<meta charset=gbk><p>\xc4\xea\xbc\xd9")
	f.write("huge.html", strings.Repeat("x", maxHTML+1))
	equal(t, f.sync().SkippedDocuments, []SkippedDocument{{"huge.html", "it has more than 4 MB of HTML; split it"}})
	f.expect("tracker")
	f.expect("年假", "old.htm")
	cake := f.search(Asker{}, "cake").Passages[0]
	if cake.Section != "Canteen" || !strings.HasPrefix(cake.Text, "| Item | Price |\n|---|---|\n| tea | 3 |\n") {
		t.Errorf("found %q in the section %q", cake.Text, cake.Section)
	}
}
