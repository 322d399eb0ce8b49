package knowledge

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gatewayd/internal/llm"
	"gatewayd/internal/store"
)

func inDepartments(err error, ids ...string) func(context.Context) ([]string, error) {
	return func(context.Context) ([]string, error) { return ids, err }
}

func TestLimitedBase(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("pay.md", "salaries")
	f.sync()
	id := f.search(Asker{}, "salary").Passages[0].ID
	f.base.Config = Config{AllowUsers: []string{"alice"}, AllowDepartments: []string{"hr"}}
	unknown := errors.New("no answer")
	for name, c := range map[string]struct {
		asker Asker
		want  error
	}{
		"listed":              {Asker{User: "alice", Private: true, Departments: inDepartments(unknown)}, nil},
		"listed, in a group":  {Asker{User: "alice"}, ErrNotPrivate},
		"in the department":   {Asker{User: "bob", Private: true, Departments: inDepartments(nil, "payroll", "hr")}, nil},
		"in another":          {Asker{User: "bob", Private: true, Departments: inDepartments(nil, "sales")}, ErrNotAllowed},
		"departments unknown": {Asker{User: "bob", Private: true, Departments: inDepartments(unknown, "hr")}, unknown},
		"the operator":        {Asker{Operator: true}, nil},
	} {
		results := f.search(c.asker, "salary")
		passages, _, _ := f.Read(t.Context(), c.asker, id)
		allowed := c.want == nil
		if !errors.Is(results.Withheld["handbook"], c.want) || (len(results.Passages) > 0) != allowed || (len(passages) > 0) != allowed {
			t.Errorf("%s: found %+v, and read %v", name, results, passages)
		}
	}
	if _, _, err := f.Only("other").Read(t.Context(), Asker{Operator: true}, id); !errors.Is(err, ErrNoPassage) {
		t.Errorf("read a base that the library lacks: %v", err)
	}
}

func TestGuardedSourceDecidesForEachDocument(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("a.md", "plans")
	f.write("b.md", "plans")
	f.sync()
	first := f.search(Asker{}, "plans").Passages[0].ID
	f.base.Sources[0] = guardedFolder{f.base.Sources[0], map[string][]string{"alice": {"b.md"}}}
	alice := Asker{User: "alice", Private: true}
	equal(t, sourcesOf(f.search(alice, "plans")), []string{"b.md"})
	equal(t, sourcesOf(f.search(Asker{User: "alice"}, "plans")), nil)
	equal(t, sourcesOf(f.search(Asker{User: "unknown", Private: true}, "plans")), nil)
	if _, _, err := f.Read(t.Context(), alice, first); !errors.Is(err, ErrNoPassage) {
		t.Errorf("read a.md: %v", err)
	}

	f.base.Sources = nil
	equal(t, sourcesOf(f.search(alice, "plans")), nil)
}

func TestReadingOnStaysInTheDocument(t *testing.T) {
	onBothEngines(t, func(f *fixture) {
		f.write("a.md", "before")
		f.write("b.md", "# 1\none\n# 2\ntwo\n# 3\nthree\n# 4\nfour\n# 5\nfive\n# 6\nsix\n# 7\nseven")
		f.write("c.md", "after")
		f.sync()
		var sections []string
		for id := f.search(Asker{}, "one").Passages[0].ID; id != 0; {
			passages, next, err := f.Read(f.Context(), Asker{}, id)
			must(f, err)
			for _, passage := range passages {
				sections = append(sections, passage.Section)
			}
			id = next
		}
		equal(f, strings.Join(sections, ""), "12345567")
	})
}

// A topicEmbedder has one dimension for texts about time off, and one for all others.
type topicEmbedder struct {
	name  string
	fail  func(text string) error
	texts int
}

func (e *topicEmbedder) Name() string { return e.name }

func (e *topicEmbedder) Embed(_ context.Context, texts []string) (vectors [][]float32, _ error) {
	for _, text := range texts {
		if e.fail != nil && e.fail(text) != nil {
			return nil, e.fail(text)
		}
		vector := []float32{-0.2, 0.9}
		if strings.Contains(text, "holiday") || strings.Contains(text, "年假") {
			vector = []float32{0.9, -0.2}
		}
		vectors = append(vectors, vector)
	}
	e.texts += len(texts)
	return vectors, nil
}

func (f *fixture) embed() error { return Embed(f.Context(), f.db.Indexer(), f.base) }

func TestEmbeddingsFindWhatWordsDoNot(t *testing.T) {
	onBothEngines(t, func(f *fixture) {
		embedder := &topicEmbedder{name: "one"}
		f.base.Embedder = embedder
		f.write("canteen.md", "lunch")
		f.write("leave.md", "年假十五天")
		f.sync()
		f.expect("lunch", "canteen.md")
		must(f, f.embed())
		f.expect("holiday", "leave.md", "canteen.md")

		embedder.texts = 0
		must(f, f.embed())
		equal(f, embedder.texts, 1) // the probe

		embedder.name = "two"
		f.expect("holiday")
		must(f, f.embed())
		f.expect("holiday", "leave.md", "canteen.md")

		embedder.fail = func(string) error { return errors.New("down") }
		f.expect("lunch", "canteen.md")
		equal(f, fmt.Sprint(f.search(Asker{}, "lunch").Failures), "[embedding: down]")
	})
}

func TestRefusedTextHoldsUpNoOther(t *testing.T) {
	onBothEngines(t, func(f *fixture) {
		f.base.Embedder = &topicEmbedder{fail: func(text string) error {
			if len(text) > 600 || strings.Contains(text, "banned") {
				return &llm.Error{Kind: llm.BadRequest}
			}
			return nil
		}}
		f.write("a.md", "banned")
		f.write("b.md", strings.Repeat("年假。", 200))
		f.write("c.md", "lunch")
		f.sync()
		must(f, f.embed())
		equal(f, *f.status().Embedded, 2)
		f.expect("holiday", "b.md", "c.md")
	})
}

// A lengthReranker prefers long texts.
type lengthReranker struct{ err error }

func (lengthReranker) Name() string { return "length" }

func (r lengthReranker) Rerank(_ context.Context, _ string, texts []string) (scores []float64, _ error) {
	for _, text := range texts {
		if strings.Contains(text, "private") {
			return nil, errors.New("was sent the text of another base")
		}
		scores = append(scores, float64(len(text)))
	}
	return scores, r.err
}

func TestRerankerOrdersItsOwnBaseUnlessItFails(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("a.md", "tea")
	f.write("b.md", "tea and a slice of cake")
	f.write("../other/c.md", "private tea")
	other := &Base{Name: "other", Sources: []Source{Folder{Path: f.path("../other")}}}
	f.Bases = append(f.Bases, other)
	f.sync()
	must(t, Sync(t.Context(), f.db.Indexer(), other))
	f.base.Reranker = lengthReranker{}
	f.expect("tea", "b.md", "c.md", "a.md")
	f.base.Reranker = lengthReranker{errors.New("down")}
	f.expect("tea", "a.md", "c.md", "b.md")
}

func TestDamagedIndexIsRebuilt(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("a.md", "apples")
	f.sync()
	db, err := sql.Open("sqlite", filepath.Join(f.dataDir, store.SQLiteFile))
	must(t, err)
	defer db.Close()
	_, err = db.Exec(`UPDATE index_buckets SET data = 'zebra'; UPDATE knowledge_bases SET report = 'zebra'`)
	must(t, err)
	f.Library = f.startService().LibraryOf(f.Bases)
	equal(t, len(f.search(Asker{}, "apples").Failures), 1)
	f.sync()
	f.expect("apples", "a.md")
}
