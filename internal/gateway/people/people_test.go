package people

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/outbound"
	"gatewayd/internal/store"
	"gatewayd/test/storetest"
)

// A platform gives the same answer to every look-up: as a name, or as the one department.
type platform struct {
	chat.Adapter
	mu      sync.Mutex
	answer  string // if it is empty, the look-up fails
	takes   time.Duration
	lookups int
}

func (p *platform) set(answer string, takes time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.answer = answer
	p.takes = takes
}

func (p *platform) NameOf(ctx context.Context, _ chat.UserID) (string, error) {
	p.mu.Lock()
	p.lookups++
	answer, takes := p.answer, p.takes
	p.mu.Unlock()
	if !outbound.Sleep(ctx, takes) || answer == "" {
		return "", errors.New("no answer")
	}
	return answer, nil
}

func (p *platform) Departments(ctx context.Context, person chat.UserID) ([]string, error) {
	answer, err := p.NameOf(ctx, person)
	return []string{answer}, err
}

func (p *platform) expectLookups(t *testing.T, want int) {
	t.Helper()
	synctest.Wait()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lookups != want {
		t.Fatalf("the platform was asked %d times, want %d", p.lookups, want)
	}
}

func withDirectory(t *testing.T, test func(t *testing.T, d *Directory, p *platform)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		p := &platform{}
		d := NewDirectory("main", p, storetest.Open(t), zap.NewNop())
		defer d.Stop()
		test(t, d, p)
	})
}

func awaitName(t *testing.T, d *Directory, person chat.Person) string {
	return d.Await(t.Context(), time.Now().Add(MaxWait), person)[person.ID].Name
}

func TestDepartmentsOutlastAnOutageForAnHour(t *testing.T) {
	withDirectory(t, func(t *testing.T, d *Directory, p *platform) {
		for i, step := range []struct {
			after       time.Duration
			answer      string
			want        string // empty for an error
			wantLookups int
		}{
			{0, "sales", "sales", 1},
			{refreshAfter - time.Second, "law", "sales", 1},
			{time.Second, "law", "law", 2},
			{refreshAfter, "", "law", 3},
			{lookupRetryPause - time.Second, "", "law", 3},
			{expireAfter, "", "", 4},
			{lookupRetryPause, "sales", "sales", 5},
		} {
			time.Sleep(step.after)
			p.set(step.answer, 0)
			got, err := d.Departments.Of(t.Context(), "alice")
			if strings.Join(got, " ") != step.want || (err != nil) != (step.want == "") {
				t.Fatalf("step %d: got %q and %v, want %q", i, got, err, step.want)
			}
			p.expectLookups(t, step.wantLookups)
		}
	})
}

func TestASlowRefreshDelaysNobodyForLong(t *testing.T) {
	withDirectory(t, func(t *testing.T, d *Directory, p *platform) {
		expect := func(want string, wantWait time.Duration) {
			began := time.Now()
			got, err := d.Departments.Of(t.Context(), "alice")
			if err != nil || !slices.Equal(got, []string{want}) || time.Since(began) != wantWait {
				t.Errorf("got %q and %v after %v, want %q after %v", got, err, time.Since(began), want, wantWait)
			}
		}
		p.set("sales", 5*time.Second)
		var askers sync.WaitGroup
		for range 10 {
			askers.Go(func() { expect("sales", 5*time.Second) })
		}
		askers.Wait()
		p.expectLookups(t, 1)

		time.Sleep(refreshAfter)
		p.set("law", 5*time.Second)
		expect("sales", MaxWait)
		time.Sleep(5 * time.Second)
		expect("law", 0)
	})
}

func TestANameIsLookedUpAgainSoonerIfItIsMissing(t *testing.T) {
	withDirectory(t, func(t *testing.T, d *Directory, p *platform) {
		for i, step := range []struct {
			after        time.Duration
			answer, want string // want is what is stored afterwards
			wantLookups  int
		}{
			{0, "", "", 1},
			{namelessProfileLife - time.Second, "Alice", "", 1},
			{time.Second, " Alice\nA. ", "Alice A.", 2},
			{profileLife - time.Second, "Alice B.", "Alice A.", 2},
			{time.Second, "Alice B.", "Alice B.", 3},
			{profileLife, "", "Alice B.", 4},
		} {
			time.Sleep(step.after)
			p.set(step.answer, 0)
			awaitName(t, d, chat.Person{ID: "alice"})
			p.expectLookups(t, step.wantLookups)
			if got := d.Stored(t.Context(), "alice").Name; got != step.want {
				t.Fatalf("step %d: the name is %q, want %q", i, got, step.want)
			}
		}
	})
}

// refusal is the answer that makes a departmentNamer refuse.
const refusal = "(refused)"

// A departmentNamer always gives a name at once, and gives departments as its platform does.
type departmentNamer struct{ *platform }

func (departmentNamer) NameOf(context.Context, chat.UserID) (string, error) { return "Alice", nil }

func (n departmentNamer) DepartmentNames(ctx context.Context, person chat.UserID) ([]string, error) {
	names, err := n.Departments(ctx, person)
	if names[0] == refusal {
		return nil, chat.ErrRefused
	}
	return names, err
}

func TestDepartmentNamesAreLookedUpAgainOnlyAfterATemporaryFailure(t *testing.T) {
	withDirectory(t, func(t *testing.T, d *Directory, p *platform) {
		d.adapter = departmentNamer{p}
		for i, step := range []struct {
			after       time.Duration
			answer      string
			takes       time.Duration
			want        string // what is stored afterwards
			wantLookups int
		}{
			{0, "", 0, "", 1},
			{lookupRetryPause - time.Second, "Sales", 0, "", 1},
			{time.Second, "Sales", 2 * lookupTimeout, "", 2},
			{0, "Sales", time.Second, "Sales", 3},
			{lookupRetryPause, "Legal", 0, "Sales", 3},
			{profileLife, refusal, 0, "Sales", 4},
			{lookupRetryPause, "Legal", 0, "Sales", 4},
			{profileLife, "Legal", 0, "Legal", 5},
		} {
			time.Sleep(step.after)
			p.set(step.answer, step.takes)
			awaitName(t, d, chat.Person{ID: "alice"})
			time.Sleep(step.takes)
			p.expectLookups(t, step.wantLookups)
			if got := strings.Join(d.Stored(t.Context(), "alice").Departments, " "); got != step.want {
				t.Fatalf("step %d: the departments are %q, want %q", i, got, step.want)
			}
		}
	})
}

func TestTheScheduleOfRetriesIsBounded(t *testing.T) {
	var s retrySchedule
	for n := range maxCachedPeople + 10 {
		s.add(chat.UserID(strconv.Itoa(n)))
	}
	if len(s.next) != maxCachedPeople {
		t.Errorf("it holds %d people, want %d", len(s.next), maxCachedPeople)
	}
}

func TestThePlatformIsNotAskedAboutOperatorsOrBots(t *testing.T) {
	withDirectory(t, func(t *testing.T, d *Directory, p *platform) {
		for _, person := range []chat.Person{{}, {ID: chat.Operator}, {ID: chat.HookID("alerts")}, {ID: "robot", IsBot: true}} {
			awaitName(t, d, person)
		}
		if got, err := d.Departments.Of(t.Context(), chat.KeyID("ci")); got != nil || err != nil {
			t.Errorf("a key is in %q (%v)", got, err)
		}
		p.expectLookups(t, 0)
	})
}

func TestALateNameIsStoredUnlessItsPersonIsForgotten(t *testing.T) {
	withDirectory(t, func(t *testing.T, d *Directory, p *platform) {
		p.set("Late", time.Second)
		for _, id := range []chat.UserID{"alice", "bob"} {
			if got := awaitName(t, d, chat.Person{ID: id}); got != "" {
				t.Errorf("it waited for the name %q", got)
			}
		}
		d.Forget("bob")
		time.Sleep(2 * time.Second)
		if alice, bob := d.Stored(t.Context(), "alice"), d.Stored(t.Context(), "bob"); alice.Name != "Late" || !bob.LookedUp.IsZero() {
			t.Errorf("stored %+v and %+v", alice, bob)
		}
	})
}

func TestALongNameIsCutBetweenCharacters(t *testing.T) {
	longest := strings.Repeat("名", maxNameLength)
	for name, want := range map[string]string{longest: longest, longest + "字": strings.Repeat("名", maxNameLength-1) + "…"} {
		if got := CleanName(name); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnUnknownZoneIsTheGateways(t *testing.T) {
	for chosen, want := range map[string]string{"Asia/Shanghai": "Asia/Shanghai", "": time.Local.String(), "Mars/Olympus": time.Local.String()} {
		if got := Zone(store.Profile{Zone: chosen}).String(); got != want {
			t.Errorf("%q gave %s, want %s", chosen, got, want)
		}
	}
}
