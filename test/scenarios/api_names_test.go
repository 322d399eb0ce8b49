package scenarios

import (
	"net/http"
	"net/url"
	"testing"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

func TestAPIFindsByNameAndFilters(t *testing.T) {
	onBothEngines(t, func() rig.Options {
		return rig.Options{Script: func(r *model.Request) model.Reply {
			switch {
			case !asks(r, 2):
				return helpful(r)
			case r.Text("tool") == "":
				return model.Call("read_file", map[string]any{"path": "notes.txt"})
			}
			return model.Reply{Status: http.StatusUnauthorized}
		}}
	}, func(t *testing.T, s *scene, api *operator.Client) {
		const name = "Élodie 100%"
		id := feishu.OpenID(name)
		elodie := s.App.Direct(name)
		elodie.Say(question(1))
		s.await(elodie, 1, patience)
		elodie.Say(question(2))
		api.Await("/unanswered", "items.*.reason", "failed")
		group := s.Feishu.NewGroup("张伟", s.App)
		group.SetName("读书会")
		group.Say("not for the bot")

		api.Await("/names?q="+url.QueryEscape("伟"), "items.*.id", feishu.OpenID("张伟"))
		api.Await("/names?kind=group&q="+url.QueryEscape("读书"), "items.*.id", group.ID)
		api.Await("/names?q="+url.QueryEscape("éLODIE"), "items.*.name", name)
		api.Get("/names?q=%s", id).Expect(t, "items.*.name", name)
		for _, other := range []string{"alodie", "E%", "_", "ou_"} {
			api.Get("/names?q=%s", url.QueryEscape(other)).Expect(t, "items", "[]")
		}
		api.Get("/names?kind=chat").Expect(t, "items.*.id", group.ID+","+elodie.ID, "items.1.direct", "true")
		api.Get("/names?kind=chat&q=%s", elodie.ID).Expect(t, "items.*.name", name)
		api.Get("/names?kind=chat&q=%s", url.QueryEscape("伟")).Expect(t, "items", "[]") // he has no direct chat
		api.Get("/names?kind=tool&q=READ").Expect(t, "items.*.id", "read_file")
		conversation := api.Get("/conversations?q=%s", url.QueryEscape("die 100%")).Expect(t, "items.*.chat", elodie.ID).Text("items.0.id")
		api.Get("/conversations/%s/transcript?at=1&limit=1", conversation).Expect(t, "items.*.outcome", "answered", "items.0.items.0.sender_name", name)

		for filter, want := range map[string]string{
			"person=" + id:               "failed",
			"chat=" + group.ID:           "not_mentioned",
			"tool=read_file":             "failed",
			"tool=read":                  "",
			"since=2001-01-01T00:00:00Z": "not_mentioned,failed",
			"until=2001-01-01T00:00:00Z": "",
		} {
			api.Get("/unanswered?%s", filter).Expect(t, "items.*.reason", want)
		}
		api.Get("/audit?person=%s&chat=%s&tool=read_file", id, elodie.ID).Expect(t, "items.*.action", "tool.failed,tool.started", "items.0.name", name)
		api.Get("/audit?chat=%s", group.ID).Expect(t, "items", "[]")
		api.Do(http.StatusBadRequest, http.MethodGet, "/audit?since=yesterday", nil)
		api.Post(http.StatusConflict, "/conversations/"+conversation+"/truncate", operator.Body{"after": 0, "last_entry": 1})

		s.Feishu.Inject(feishu.Fault{Kind: feishu.Refused, Code: 230013, Carrying: answer(3), Times: 1})
		s.dm.Say(question(3))
		api.Await("/undelivered?person="+feishu.OpenID("alice")+"&chat="+s.dm.ID, "items.*.recipient.name", "alice")
		for _, filter := range []string{"person=" + id, "chat=" + group.ID, "tool=read_file", "until=2001-01-01T00:00:00Z"} {
			api.Get("/undelivered?%s", filter).Expect(t, "items", "[]")
		}
		api.Get("/waiting").Expect(t, "approvals", "0", "admissions", "0", "undelivered", "1")

		// No page brings back the name of someone who was erased.
		for _, person := range []string{name, "张伟"} {
			api.Post(http.StatusOK, "/erasures", operator.Body{"bot": "main", "person": feishu.OpenID(person)})
			api.Get("/audit?person=%s", feishu.OpenID(person)).Expect(t, "items.0.action", "person.erased", "items.0.subject_name", "")
		}
		api.Get("/names").Expect(t, "items.*.name", "alice")
	})
}
