package knowledge

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"go.uber.org/zap/zaptest"

	"gatewayd/internal/fulltext"
	"gatewayd/internal/store"
)

func TestSyncFollowsEditsAndDeletions(t *testing.T) {
	onBothEngines(t, func(f *fixture) {
		f.write("hr/leave.md", "# 休假\n公司年假制度说明")
		f.write("travel.txt", "Booking hotels")
		f.sync()
		f.expect("年假", "hr/leave.md")
		f.expect("booked a HOTEL", "travel.txt")

		f.write("travel.txt", "Trains only, please")
		var read []string
		f.beforeRead(func(entry Entry) error {
			read = append(read, entry.Path)
			f.expect("hotel", "travel.txt")
			return nil
		})
		f.sync()
		equal(f, read, []string{"travel.txt"})
		f.expect("hotel")
		f.expect("train", "travel.txt")

		must(f, os.RemoveAll(f.path("hr")))
		must(f, os.Remove(f.path("travel.txt")))
		status := f.sync()
		equal(f, status.Documents+status.Chunks+len(status.Problems), 0)
		buckets, err := f.db.Read(f.Context()).KnowledgeBuckets(f.base.Name, fulltext.ParseQuery("train"))
		must(f, err)
		equal(f, len(buckets), 0)
	})
}

func TestFailedListingDeletesNothing(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("a.md", "apples")
	f.sync()

	must(t, os.Rename(f.dir, f.dir+".away"))
	equal(t, f.sync().Problems, []string{f.dir + ": no such file or directory"})
	f.expect("apples", "a.md")

	must(t, os.Mkdir(f.dir, 0o700)) // as the mount point looks with nothing mounted on it
	for range 2 {
		equal(t, f.sync().Problems, []string{f.dir + ": " + errUnmounted.Error()})
		f.expect("apples", "a.md")
	}

	f.write("b.md", "pears")
	equal(t, f.sync().Problems, nil)
	f.expect("apples pears", "b.md")
}

// A gappedSource cannot list what is under hr.
type gappedSource struct{ Source }

func (gappedSource) List(context.Context, string) (Listing, error) {
	return Listing{Gaps: []Gap{{Prefix: "hr/", Err: os.ErrPermission}}}, nil
}

func TestGapKeepsOnlyItsOwnDocuments(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("hr/a.md", "apples")
	f.write("hr2/a.md", "apples")
	f.sync()
	f.base.Sources[0] = gappedSource{f.base.Sources[0]}
	equal(t, len(f.sync().Problems), 1)
	f.expect("apples", "hr/a.md")
}

func TestFailedReadKeepsTheOldVersionAndIsTriedAgain(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("a.md", "apples")
	f.sync()
	f.write("a.md", "pears")
	f.beforeRead(func(Entry) error { return errors.New("busy") })
	equal(t, f.sync().Problems, []string{f.dir + ": a.md: busy"})
	f.expect("apples", "a.md")
	f.beforeRead(func(Entry) error { return nil })
	f.sync()
	f.expect("pears", "a.md")
}

func TestFolderAsPeopleKeepIt(t *testing.T) {
	onBothEngines(t, func(f *fixture) {
		f.write("GBK.TXT", "\xc4\xea\xbc\xd9")
		f.write("\xc4\xea 50%.md", "\uFEFF# Odd\r\nname")
		f.write("prices.csv", "item,price\n\"tea, green\",3\n")
		f.write("empty.md", " \n")
		f.write("keys.yaml", "secret")
		f.write("fake.pdf", "secret")
		f.write(".git/notes.md", "secret")
		f.write("~$draft.docx", "secret")
		f.write("../outside.md", "secret")
		must(f, os.Symlink(filepath.Join(f.dir, "../outside.md"), f.path("link.md")))
		status := f.sync()
		equal(f, status.SkippedDocuments, []SkippedDocument{
			{"empty.md", "it has no text"},
			{"fake.pdf", "it is not a PDF, Word, Excel or PowerPoint file"},
			{"keys.yaml", ErrUnreadableKind.Error()},
			{"link.md", "it is a link that leads nowhere or out of the folder"},
		})
		f.expect("secret")
		f.expect("年假", "GBK.TXT")
		f.expect("odd", "\uFFFD 50%.md")
		equal(f, f.search(Asker{}, "tea").Passages[0].Text, "| item | price |\n|---|---|\n| tea, green | 3 |")

		f.beforeRead(func(entry Entry) error { return errors.New("read again") })
		equal(f, f.sync().Problems, nil)
	})
}

func TestInterruptedSyncResumesWithWhatItHadNotPublished(t *testing.T) {
	f := newFixture(t, store.Config{})
	f.write("a.md", "fruit"+strings.Repeat(" ", batchBytes)) // fills a batch
	f.write("b.md", "fruit")
	f.write("c.md", "fruit")
	ctx, crash := context.WithCancel(t.Context())
	defer crash()
	f.beforeRead(func(entry Entry) error {
		if entry.Path == "c.md" {
			crash()
		}
		return nil
	})
	if err := Sync(ctx, f.db.Indexer(), f.base); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	equal(t, f.search(Asker{}, "fruit").Incomplete, []string{"handbook"})
	published := f.status().Documents // b.md too, if the machine was slow enough to end its batch

	read := 0
	f.beforeRead(func(Entry) error { read++; return nil })
	equal(t, f.sync().Chunks, 3)
	if published == 0 || read != 3-published {
		t.Errorf("published %d, and then read %d", published, read)
	}
	equal(t, len(f.search(Asker{}, "fruit").Passages), 3)
}

func TestScoresDependOnNeitherEngineNorHistory(t *testing.T) {
	edited := newFixture(t, store.Config{})
	fresh := newFixture(t, store.Config{URL: server.Database(t)})
	for i := range 8 {
		name := fmt.Sprint(i, ".md")
		edited.write(name, "an old leave policy")
		edited.sync()
		text := fmt.Sprint("policy ", strings.Repeat("filler ", i), strings.Repeat("leave ", i/6))
		edited.write(name, text)
		edited.sync()
		fresh.write(name, text)
	}
	fresh.sync()
	scores := func(f *fixture) map[string]float64 {
		bySource := map[string]float64{}
		for _, passage := range f.search(Asker{}, "leave policies").Passages {
			bySource[passage.Source] = passage.Score
		}
		return bySource
	}
	equal(t, len(scores(fresh)), 8)
	equal(t, scores(edited), scores(fresh))
}

func (f *fixture) startService(bases ...*Base) *Service {
	service := NewService(Options{Store: f.db, Log: zaptest.NewLogger(f), Registerer: prometheus.NewRegistry(), Redact: strings.Clone})
	service.Apply(f.Context(), bases)
	f.Cleanup(service.Stop)
	return service
}

func TestReplicasReadEachDocumentOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, store.Config{})
		f.base.Config.SyncInterval = time.Minute
		var reads atomic.Int32
		f.beforeRead(func(Entry) error {
			reads.Add(1)
			time.Sleep(15 * time.Second) // longer than a lease
			return nil
		})
		f.write("a.md", "apples")
		replicas := []*Service{f.startService(f.base), f.startService(f.base)}
		time.Sleep(30 * time.Second)
		f.write("b.md", "pears")
		time.Sleep(3 * time.Minute)
		f.expect("apples pears", "a.md", "b.md")
		equal(t, reads.Load(), 2)
		for _, replica := range replicas {
			equal(t, testutil.ToFloat64(replica.metrics.documents.WithLabelValues("handbook", "read")), 2)
		}
	})
}

func TestBaseThatLeftTheConfigurationIsDeletedLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, store.Config{})
		f.write("a.md", "apples")
		f.sync()
		f.startService()
		time.Sleep(abandonedAfter - cleanUpEvery)
		f.expect("apples", "a.md")
		time.Sleep(3 * cleanUpEvery)
		equal(t, f.status().Documents, 0)
		equal(t, f.status().Synced, time.Time{})
	})
}

func TestFolderThatHangsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := make(chan string)
		defer close(hung)
		_, err := detached(t.Context(), func(context.Context) (string, error) { return <-hung, nil })
		if !errors.Is(err, errFolderTimeout) {
			t.Fatal(err)
		}
	})
}
