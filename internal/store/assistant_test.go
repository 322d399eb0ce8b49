package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gatewayd/internal/assistant"
	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
)

// callers are people in their direct chats and in groups. A direct chat has its person's id, as on Telegram.
var callers = map[string]assistant.Caller{
	"ann":                   {Bot: "main", Person: "ann", Chat: "ann", Direct: true},
	"ann in sales":          {Bot: "main", Person: "ann", Chat: "sales"},
	"ann in legal":          {Bot: "main", Person: "ann", Chat: "legal"},
	"ann at another bot":    {Bot: "other", Person: "ann", Chat: "ann", Direct: true},
	"bob":                   {Bot: "main", Person: "bob", Chat: "bob", Direct: true},
	"bob in sales":          {Bot: "main", Person: "bob", Chat: "sales"},
	"the admin":             {Bot: "main", Person: "root", Chat: "root", Direct: true, Admin: true},
	"the admin in sales":    {Bot: "main", Person: "root", Chat: "sales", Admin: true},
	"bob in the group root": {Bot: "main", Person: "bob", Chat: "root"},
}

// expectVisible checks what each caller finds, as sorted words. A caller who is not in want must find nothing.
func expectVisible(t *testing.T, want map[string]string, find func(assistant.Caller) []string) {
	t.Helper()
	for name, a := range callers {
		if got := strings.Join(slices.Sorted(slices.Values(find(a))), " "); got != want[name] {
			t.Errorf("%s finds %q, want %q", name, got, want[name])
		}
	}
}

func TestFactsAreKnownOnlyInTheirScope(t *testing.T) {
	t.Parallel()
	m := open(t).Memories()
	remember := func(who string, scope assistant.Scope, text string, want error) int64 {
		t.Helper()
		id, err := m.Remember(t.Context(), callers[who], text, assistant.Fact{Scope: scope, Text: text}, 5)
		if !errors.Is(err, want) {
			t.Fatalf("%s, %s: got %v, want %v", who, scope, err, want)
		}
		return id
	}
	own := remember("ann", assistant.ScopePerson, "ann's", nil)
	shared := remember("the admin", assistant.ScopeEveryone, "all", nil)
	remember("the admin", assistant.ScopePerson, "root's", nil)
	remember("ann in sales", assistant.ScopeChat, "sales", nil)
	remember("ann in sales", assistant.ScopePerson, "x", assistant.ErrForbidden)
	remember("ann", assistant.ScopeEveryone, "x", assistant.ErrForbidden)
	remember("the admin", "world", "x", assistant.ErrForbidden)

	for name, a := range callers {
		if err := m.Forget(t.Context(), a, shared); !a.Admin && err == nil {
			t.Errorf("%s forgot the shared fact", name)
		}
		shared = remember("the admin", assistant.ScopeEveryone, "all", nil)
		if name != "ann" && !errors.Is(m.Forget(t.Context(), a, own), assistant.ErrNotFound) {
			t.Errorf("%s reached ann's fact", name)
		}
	}
	expectVisible(t, map[string]string{
		"ann": "all ann's", "ann in sales": "all sales", "ann in legal": "all", "bob": "all", "bob in sales": "all sales",
		"the admin": "all root's", "the admin in sales": "all sales", "bob in the group root": "all",
	}, func(a assistant.Caller) (texts []string) {
		facts, err := m.Facts(t.Context(), a)
		check(t, err)
		for _, f := range facts {
			texts = append(texts, f.Text)
		}
		return texts
	})
}

func jobOf(a assistant.Caller, prompt string, next time.Time) assistant.Job {
	return assistant.Job{Owner: a, Prompt: prompt, Timetable: assistant.Timetable{Start: next, Every: time.Hour}, Next: next}
}

func TestLimitsHoldAgainstRacingAndRepeatedCalls(t *testing.T) {
	t.Parallel()
	const limit = 3
	s := open(t)
	ann := callers["ann"]
	var wg sync.WaitGroup
	for n := range 16 {
		key := fmt.Sprint("call\x00", n/2)
		wg.Go(func() {
			_, factErr := s.Memories().Remember(t.Context(), ann, key, assistant.Fact{Scope: assistant.ScopePerson, Text: rand.Text()}, limit)
			_, jobErr := s.Schedules().Add(t.Context(), key, jobOf(ann, key, s.Now()), limit)
			for _, err := range []error{factErr, jobErr} {
				if err != nil && !errors.Is(err, assistant.ErrFull) {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	facts, factErr := s.Memories().Facts(t.Context(), ann)
	jobs, jobErr := s.Schedules().Jobs(t.Context(), ann)
	check(t, errors.Join(factErr, jobErr))
	if len(facts) != limit || len(jobs) != limit {
		t.Errorf("%d facts and %d jobs were kept", len(facts), len(jobs))
	}
}

func TestJobsAreReachedOnlyByTheirOwnerOrTheirGroupsAdmin(t *testing.T) {
	t.Parallel()
	s := open(t)
	var ids []int64
	for prompt, who := range map[string]string{"private": "ann", "public": "ann in sales"} {
		job, err := s.Schedules().Add(t.Context(), prompt, jobOf(callers[who], prompt, s.Now()), 5)
		check(t, err)
		ids = append(ids, job.ID)
	}
	want := map[string]string{"ann": "private public", "ann in sales": "public", "the admin in sales": "public"}
	expectVisible(t, want, func(a assistant.Caller) (prompts []string) {
		jobs, err := s.Schedules().Jobs(t.Context(), a)
		check(t, err)
		for _, job := range jobs {
			prompts = append(prompts, job.Prompt)
		}
		return prompts
	})
	expectVisible(t, want, func(a assistant.Caller) (prompts []string) {
		for _, id := range ids {
			if job, err := s.Schedules().Change(t.Context(), a, id, assistant.PauseJob); !errors.Is(err, assistant.ErrNotFound) {
				check(t, err)
				prompts = append(prompts, job.Prompt)
			}
		}
		return prompts
	})
}

func TestADueJobHasOneHolderUntilItIsChanged(t *testing.T) {
	t.Parallel()
	s := open(t)
	ann := callers["ann"]
	job, err := s.Schedules().Add(t.Context(), "key", jobOf(ann, "tea", s.Now().Add(-time.Minute)), 5)
	check(t, err)
	claims := make(chan DueJob, 8)
	var wg sync.WaitGroup
	for range cap(claims) {
		wg.Go(func() {
			due, err := s.Schedules().Claim(t.Context(), 5)
			if err != nil {
				t.Error(err)
			}
			for _, d := range due {
				claims <- d
			}
		})
	}
	wg.Wait()
	if len(claims) != 1 {
		t.Fatalf("it was claimed %d times", len(claims))
	}
	lease := (<-claims).Lease
	if held, err := s.Schedules().Renew(t.Context(), []Lease{lease}); err != nil || len(held) != 1 {
		t.Errorf("renewed %v: %v", held, err)
	}
	_, err = s.Schedules().Change(t.Context(), ann, job.ID, assistant.PauseJob)
	check(t, err)
	err = s.Write(t.Context(), func(tx *Tx) error {
		_, err := tx.LockClaimedJob(lease)
		return err
	})
	if _, due, _ := s.Schedules().UntilDue(t.Context()); due || !errors.Is(err, ErrLeaseLost) {
		t.Errorf("a paused job is due: %v; its former holder got %v", due, err)
	}
}

func appendTo(t *testing.T, s *Store, key chat.ConversationKey, entries ...transcript.Entry) (id int64) {
	t.Helper()
	check(t, s.Write(t.Context(), func(tx *Tx) error {
		c, err := tx.OpenConversation(key, "")
		id = c.ID
		if err == nil {
			_, err = tx.Append(c.ID, entries...)
		}
		return err
	}))
	return id
}

func userEntry(text string) transcript.Entry {
	return transcript.Entry{User: &transcript.User{Text: text}}
}

func TestSearchStaysInTheCallersChat(t *testing.T) {
	t.Parallel()
	s := open(t)
	for text, key := range map[string]chat.ConversationKey{
		"direct": {Chat: "ann"}, "group": {Chat: "sales"}, "topic": {Chat: "sales", Thread: "t"}, "bob's": {Chat: "sales", User: "bob"},
	} {
		key.Bot = "main"
		entries := []transcript.Entry{
			userEntry("明天的Q3发布会100%:" + text),
			{Result: &transcript.Result{Text: "q3发布会100%:output"}, Took: time.Hour},
		}
		appendTo(t, s, key, append(entries, slices.Repeat([]transcript.Entry{userEntry("发布会")}, searchPage)...)...)
	}
	expectVisible(t, map[string]string{
		"ann": "direct", "ann in sales": "group topic", "bob in sales": "bob's group topic", "the admin in sales": "group topic",
	}, func(a assistant.Caller) (texts []string) {
		found, err := s.SearchHistory(t.Context(), a, assistant.Search{Words: []string{"发布", "q3", "0%"}, Limit: 5})
		check(t, err)
		for _, message := range found.Messages {
			_, text, _ := strings.Cut(message.Text, ":")
			texts = append(texts, text)
		}
		return texts
	})
}

func TestSearchFindsAnAnswerThatLooksLikeAToolResult(t *testing.T) {
	s := open(t)
	answer := &transcript.Assistant{Text: "tea", Calls: []transcript.Call{{Opaque: []byte(`{"result":{}}`)}}}
	appendTo(t, s, chat.ConversationKey{Bot: "main", Chat: "ann"}, userEntry(`{"result":{ tea`), transcript.Entry{Assistant: answer})
	found, err := s.SearchHistory(t.Context(), callers["ann"], assistant.Search{Words: []string{"tea"}, Limit: 5})
	check(t, err)
	if len(found.Messages) != 2 {
		t.Errorf("found %+v", found.Messages)
	}
}

func TestErasingFactsTakesTheNotesThatShowedThem(t *testing.T) {
	t.Parallel()
	s := open(t)
	noteFrom := func(people ...string) transcript.Entry {
		return transcript.Entry{Note: &transcript.Note{Heading: "Memory", From: people}}
	}
	entries := append(slices.Repeat([]transcript.Entry{noteFrom("bob", "ann")}, 70), noteFrom("anna"), noteFrom(), userEntry("ann"))
	here := appendTo(t, s, chat.ConversationKey{Bot: "main", Chat: "bob"}, entries...)
	elsewhere := appendTo(t, s, chat.ConversationKey{Bot: "other", Chat: "bob"}, noteFrom("ann"))
	for _, who := range []string{"ann", "ann in sales", "bob", "ann at another bot"} {
		_, factErr := s.Memories().Remember(t.Context(), callers[who], who, assistant.Fact{Scope: assistant.ScopeChat, Text: who}, 5)
		_, jobErr := s.Schedules().Add(t.Context(), who, jobOf(callers[who], who, s.Now()), 5)
		check(t, errors.Join(factErr, jobErr))
	}

	facts, factErr := s.EraseFacts(t.Context(), "main", "ann")
	check(t, s.EraseNotes(t.Context(), "main", "ann"))
	jobs, jobErr := s.EraseJobs(t.Context(), "main", "ann")
	check(t, errors.Join(factErr, jobErr))
	if facts != 2 || jobs != 2 {
		t.Errorf("%d facts and %d jobs went", facts, jobs)
	}
	for conversation, want := range map[int64]int{here: 3, elsewhere: 1} {
		left, err := queryOne(s.Read(t.Context()), scanValue[int], `SELECT count(*) FROM entries WHERE conversation = $1`, conversation)
		check(t, err)
		if left != want {
			t.Errorf("conversation %d has %d entries, want %d", conversation, left, want)
		}
	}
}

func TestAToolOfATurnThatWasTakenOverStoresNothing(t *testing.T) {
	s := open(t)
	ctx := t.Context()
	commitMessage(t, s, "alice", "m1")
	c := claim(t, s, 1)[0]
	caller := assistant.Caller{Bot: "main", Conversation: c.ID, Epoch: c.Epoch, Chat: "alice", Direct: true, Person: "alice"}
	fact := assistant.Fact{Scope: assistant.ScopePerson, Text: "tea"}
	job := assistant.Job{Owner: caller, Prompt: "tea", Next: s.Now().Add(time.Hour)}
	id, err := s.Memories().Remember(ctx, caller, "first", fact, 10)
	check(t, err)
	added, err := s.Schedules().Add(ctx, "first", job, 10)
	check(t, err)

	check(t, s.Fenced(ctx, c.Lease, func(tx *Tx) error { return tx.ReleaseAfterWork(c.ID) }))
	_, rememberErr := s.Memories().Remember(ctx, caller, "late", fact, 10)
	_, addErr := s.Schedules().Add(ctx, "late", job, 10)
	_, changeErr := s.Schedules().Change(ctx, caller, added.ID, "remove")
	for i, err := range []error{rememberErr, s.Memories().Forget(ctx, caller, id), addErr, changeErr} {
		if !errors.Is(err, ErrLeaseLost) {
			t.Errorf("write %d gave %v", i, err)
		}
	}
}
