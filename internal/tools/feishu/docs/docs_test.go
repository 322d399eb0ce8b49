package docs_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatewayd/internal/documents"
	"gatewayd/internal/memlimit"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu/docs"
	"gatewayd/test/feishu"
	"gatewayd/test/feishutools"
)

// fakeReader stands in for the decoders, which only the program links.
type fakeReader struct{}

func (fakeReader) Read(_ context.Context, file *os.File) (documents.Document, error) {
	data, err := io.ReadAll(io.NewSectionReader(file, 0, 100))
	return documents.Document{Markdown: "decoded " + string(data)}, err
}

func newRig(t *testing.T) *feishutools.Rig { return feishutools.New(t, docs.Definition(fakeReader{})) }

// args builds the arguments of a call from an action, and names and values in turn.
func args(action string, pairs ...any) string {
	fields := map[string]any{"action": action}
	for i := 0; i < len(pairs); i += 2 {
		fields[pairs[i].(string)] = pairs[i+1]
	}
	encoded, _ := json.Marshal(fields)
	return string(encoded)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEachPersonReadsAndFindsOnlyTheirOwn(t *testing.T) {
	r := newRig(t)
	space := r.AddDriveFile("space", "alice", "Handbook", nil)
	page := r.AddDocument("alice", "Leave policy", "You get **20** days.").MoveTo(space)
	below := r.AddDriveFile("file", "alice", "form.pdf", []byte("%PDF-")).MoveTo(page)

	r.Run("alice", args("read", "link", page.Link()), "Title: Leave policy\nType: docx\n\nYou get **20** days.", "[form.pdf]("+below.Link()+")")
	r.Run("alice", args("read", "link", below.Link()), "decoded %PDF-")
	r.Run("alice", args("search", "query", "Leave"), "1 of 1", "- Leave policy (docx, owned by alice", page.Link())
	r.Fail("bob", args("read", "link", page.Link()), "ask its owner")
	r.Run("bob", args("search", "query", "Leave"), "No document")
	page.Share("bob", feishu.MayView)
	r.Run("bob", args("read", "link", page.Link()), "20")
	page.Delete()
	r.Fail("alice", args("read", "link", page.Link()), "was deleted")
	r.Fail("alice", args("read"), "needs a link")
	r.Fail("alice", args("search", "query", strings.Repeat("长", 51)), "50 characters")
}

func TestALongDocumentIsReadInPages(t *testing.T) {
	r := newRig(t)
	var text strings.Builder
	for n := range 700 {
		fmt.Fprintf(&text, "Paragraph %d. %s\n\n", n, strings.Repeat("字", 30))
	}
	link := r.AddDocument("alice", "Long", text.String()).Link()
	var all string
	for page, want := range []string{"page 1 of 3. Call again with page 2", "page 2 of 3", "page 3, the last"} {
		result := r.Run("alice", args("read", "link", link, "page", page+1), want)
		if len(result.Text) > tools.MaxOutput || result.Provenance.Files != nil {
			t.Errorf("page %d overflows", page+1)
		}
		all += result.Text
	}
	equal(t, strings.Count(all, "Paragraph "), 700)
	r.Fail("alice", args("read", "link", link, "page", 4), "the last is page 3")
}

func TestReadingIsChargedToTheMemoryBudget(t *testing.T) {
	r := newRig(t)
	text := strings.Repeat("A line of text.\n\n", 5000)
	for _, d := range []*feishu.Doc{
		r.AddDocument("alice", "Long", text), r.AddDriveFile("minutes", "alice", "Long", []byte(strings.Repeat(text, 10))),
	} {
		pool := memlimit.Unlimited().Work
		call := r.Call("alice", args("read", "link", d.Link()))
		call.Memory = pool.NewShare()
		result := r.Bare.Run(t.Context(), call)
		if used, _ := pool.Usage(); result.Failed || used < 1<<20 {
			t.Errorf("%d bytes are held for %.100s", used, result.Text)
		}
	}
}

func TestCreate(t *testing.T) {
	r := newRig(t)
	folder := r.AddDriveFile("folder", "alice", "Notes", nil)
	space := r.AddDriveFile("space", "alice", "Handbook", nil)
	page := r.AddDocument("alice", "Parent", "").MoveTo(space)
	for place, link := range map[string]string{"Your own files": "", "Notes": folder.Link(), "Parent": page.Link(), space.Link(): space.Link()} {
		title := "In " + place
		call := args("create", "title", title, "link", link, "text", "# One\n\ntwo")
		equal(t, r.Card("alice", call), "Create this document?\nTitle: "+title+"\nIn: "+place+"\nText: # One\n\ntwo")
		result := r.Run("alice", call)
		created := r.Docs(title)
		if len(created) != 1 || !strings.Contains(result.Text, created[0].Link()) {
			t.Fatalf("%d documents; %s", len(created), result.Text)
		}
		equal(t, created[0].Outline(), "heading1: One\ntext: two\n")
		if link != "" {
			r.Run("alice", args("read", "link", link), created[0].Link())
		}
	}
	r.Fail("bob", args("create", "title", "Mine", "link", folder.Link()), "ask its owner")
}

func TestAFailedCreationSaysWhatItLeft(t *testing.T) {
	r := newRig(t)
	call := args("create", "title", "Plan", "text", "x")
	r.Inject(feishu.Fault{Kind: feishu.Refused, Code: 1770001, Route: "convert", Times: 1})
	r.Fail("alice", call)
	equal(t, len(r.Docs("Plan")), 0)

	r.Inject(feishu.Fault{Kind: feishu.Refused, Code: 1770001, Route: "descendant", Times: 1})
	result := r.Fail("alice", call, "do not create another")
	if !strings.Contains(result.Text, r.Docs("Plan")[0].Link()) {
		t.Error(result.Text)
	}

	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Carrying: `"title"`, Times: 1})
	r.Fail("alice", call, "outcome is unknown")
	equal(t, len(r.Docs("Plan")), 2)
}

func TestAppendHappensOnce(t *testing.T) {
	r := newRig(t)
	d := r.AddDocument("alice", "Log", "old").Share("bob", feishu.MayView)
	arguments := args("append", "link", d.Link(), "text", "new")
	equal(t, r.Card("alice", arguments), "Add this to the end of the document?\nDocument: Log\nText: new")
	r.Inject(feishu.Fault{Kind: feishu.ResponseLost, Route: "descendant", Times: 1})
	call := r.Call("alice", arguments)
	r.Expect(call, false, "Added")
	call.Interrupted = true
	r.Expect(call, false, "Added")
	r.Fail("bob", arguments, "ask its owner")
	equal(t, d.Outline(), "text: old\ntext: new\n")
}

func TestComments(t *testing.T) {
	r := newRig(t)
	d := r.AddDocument("alice", "Spec", "It is fast.")
	r.AddColleague("bob", "bob")
	done := d.AddComment("It")
	done.Say("carol", "Typo")
	done.Resolve()
	open := d.AddComment("fast")
	open.Say("bob", "How fast?")
	r.Run("alice", args("comments", "link", d.Link()), "1 open, 1 resolved.\n\n## comment_id "+open.ID+`, on "fast"`+"\n\n- bob, ", ": How fast?")

	answer := args("comment", "link", d.Link(), "comment_id", open.ID, "text", "<2 ms, @bob")
	equal(t, r.Card("alice", answer), "Answer this comment?\nDocument: Spec\nIn answer to: How fast?\nText: <2 ms, @bob")
	call := r.Call("alice", answer)
	r.Expect(call, false, "Posted")
	call.Interrupted = true
	r.Expect(call, true, "outcome is unknown")
	r.Run("alice", args("comment", "link", d.Link(), "comment_id", done.ID, "text", "Fixed"), "takes no replies")
	r.Fail("alice", args("comment", "link", d.Link(), "comment_id", "1", "text", "x"), "no comment with the id")
	equal(t, d.CommentsBy(feishu.OpenID("alice")), map[string][]string{"fast": {"&lt;2 ms, @bob"}, "": {"Fixed"}})
}
