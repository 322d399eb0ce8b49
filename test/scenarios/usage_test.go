package scenarios

import (
	"encoding/csv"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

func TestUsageForFinance(t *testing.T) {
	const zone = "Pacific/Kiritimati"
	script := func(r *model.Request) model.Reply {
		if asks(r, 3) && !isTask(r) && r.Text("tool") == "" {
			return delegates(false, taskGoal{Goal: "Look it up", Agent: "researcher"})
		}
		return helpful(r)
	}
	onBothEngines(t, func() rig.Options {
		return rig.Options{Script: script, Config: rig.Config{
			"time_zone": zone, "models.main.prices.input": 2, "http.keys": []assignment{apiKey("finance", "viewer")},
			"agents.default.tools": []string{"delegate"}, "agents.default.delegates": []string{"researcher"}, "agents.researcher.model": "main",
		}}
	}, func(t *testing.T, s *scene, api *operator.Client) {
		location, err := time.LoadLocation(zone)
		s.must(err)
		began := time.Now().In(location)
		s.Feishu.AddToDepartment("alice", "od-company", "od-union")
		s.Feishu.AddToDepartment("alice", "od-company", "od-research") // her primary department
		s.Feishu.AddToDepartment("王芳", "od-company", "od-财务部")
		for n, user := range []string{"=1+1", "王芳", "alice"} {
			dm := s.App.Direct(user)
			dm.Say(question(n + 1))
			s.await(dm, n+1, patience)
		}
		finance := s.withKey("finance")
		finance.Await("/usage?by=person", "items.0.department", "research")
		finance.Await("/usage?by=person&q=王", "items.*.department", "财务部")
		finance.Await("/usage?by=person&q=%3D1", "items.*.name", "=1+1")
		finance.Get("/usage?by=department").Expect(t, "items.0.key", "research", "items.*.requests", "3,1,1", "total.requests", "5")
		finance.Get("/usage?by=agent").Expect(t, "items.*.key", "default,researcher", "items.*.requests", "4,1")

		page := finance.Get("/usage?by=person&limit=2").Expect(t, "items.*.requests", "3,1", "rows", "3", "total.requests", "5")
		finance.Get("/usage?by=person&limit=2&cursor=%s", page.Text("next")).Expect(t, "items.*.requests", "1", "next", "")
		finance.Get("/usage?by=month&from=%s", began.Format(time.DateOnly)).Expect(t, "total.requests", "5")
		finance.Get("/usage?to=%s", began.AddDate(0, 0, -1).Format(time.DateOnly)).Expect(t, "items", "[]")
		finance.Get("/usage?month=2024-02").Expect(t, "from", "2024-02-01", "to", "2024-02-29", "rows", "0")
		for query, cause := range map[string]string{
			"since=2026-01-01":              `no parameter "since"`,
			"by=day&by=person":              "more than once",
			"from=2026-02-30":               "from must be a date",
			"from=2026-02-02&to=2026-02-01": "not be later",
			"month=2026-13":                 "month must be",
			"month=2026-01&days=7":          "one way only",
			"format=csv&limit=5":            "all the rows",
			"days=7;by=person":              "cannot be read",
			"cursor=-1":                     "cursor must be",
		} {
			if refusal := finance.Do(http.StatusBadRequest, http.MethodGet, "/usage?"+query, nil); !strings.Contains(refusal.Text("error.message"), cause) {
				t.Errorf("%s got %v", query, refusal)
			}
		}
		s.checkUsageCSV()
		for _, path := range []string{"/audit?from=2026-01-01", "/activity?days=7", "/unanswered?month=2026-01", "/conversations?since=2026-01-01"} {
			api.Do(http.StatusBadRequest, http.MethodGet, path, nil)
		}

		api.Post(http.StatusOK, "/erasures", operator.Body{"bot": "main", "person": feishu.OpenID("alice")})
		finance.Get("/usage?by=person").Expect(t, "items.0.key", "", "items.0.name", "", "items.0.department", "", "items.0.requests", "3")
		finance.Get("/usage?by=agent").Expect(t, "items.*.key", "default,researcher", "items.*.requests", "4,1")
	})
}

func (s *scene) checkUsageCSV() {
	file, err := s.Get("/api/v1/usage?by=person&format=csv", "Authorization: Bearer token-of-finance")
	s.must(err)
	text, hasMark := strings.CutPrefix(file.Body, "\uFEFF")
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	s.must(err)
	if !hasMark || !strings.HasPrefix(text, "person,name,department,bot,requests,input,cached,output,cost\r\n") || len(records) != 4 {
		s.t.Fatalf("the file is %q", file.Body)
	}
	var names []string
	for _, record := range records[1:] {
		names = append(names, record[1]+"/"+record[2])
	}
	slices.Sort(names)
	if want := []string{"'=1+1/", "alice/research", "王芳/财务部"}; !slices.Equal(names, want) {
		s.t.Errorf("the file names %q, want %q", names, want)
	}
	if disposition := file.Header.Get("Content-Disposition"); !strings.HasPrefix(disposition, `attachment; filename="usage-by-person-`) {
		s.t.Errorf("Content-Disposition is %q", disposition)
	}
}
