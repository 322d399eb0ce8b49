package people

import (
	"context"
	"fmt"
	"testing"

	"gatewayd/internal/tools"
	"gatewayd/internal/tools/feishu"
	emulator "gatewayd/test/feishu"
	"gatewayd/test/feishutools"
)

func addNamesakes(r *feishutools.Rig) {
	r.AddColleague("wei1", "张伟")
	r.AddToDepartment("wei1", "od-Sales")
	r.AddColleague("wei2", "张伟")
	r.AddToDepartment("wei2", "od-Legal")
	r.AddColleague("ann", "Ann")
	r.AddColleague("anna", "Anna Lee")
}

var choice = "- 张伟, Sales (" + emulator.OpenID("wei1") + ")\n- 张伟, Legal (" + emulator.OpenID("wei2") + ")"

func TestFind(t *testing.T) {
	r := feishutools.New(t, Definition())
	addNamesakes(r)
	r.Run("alice", `{"action":"find","name":"张伟"}`, choice, "Do not guess")
	r.Run("alice", `{"action":"find","name":"Zoe"}`, "No colleague")
	r.Fail("alice", `{"action":"find"}`, "name is missing")
}

func TestResolveNeverChoosesBetweenNamesakes(t *testing.T) {
	run := func(ctx context.Context, asker *feishu.Asker, args struct{ People []string }) (tools.Result, error) {
		found, err := Resolve(ctx, asker, args.People...)
		return feishu.Text("<%s>", Names(found)), err
	}
	actions := map[string]feishu.Action[struct{ People []string }]{"": {Scopes: Scopes(), Run: run}}
	r := feishutools.New(t, feishu.Define("resolve", "", "{}", actions))
	addNamesakes(r)
	r.Run("alice", `{"people":["ann","Lee","`+emulator.OpenID("wei2")+`","me","`+emulator.OpenID("ann")+`"]}`, "<Ann, Anna Lee, 张伟, alice>")
	r.Fail("alice", `{"people":["张伟"]}`, choice)
	r.Fail("alice", `{"people":["An"]}`, emulator.OpenID("ann")+")", emulator.OpenID("anna")+")")
}

func TestMembers(t *testing.T) {
	r := feishutools.New(t, Definition())
	here := r.NewGroup("alice")
	r.Scope.Chat = here.ID
	all := r.NewGroup("alice")
	all.SetName("All hands")
	for n := range 2000 {
		all.Join(fmt.Sprint("person", n))
	}
	if !r.Run("alice", `{"action":"members"}`, "1 members", "- alice ("+emulator.OpenID("alice")+")").ChatMaySee {
		t.Error("a chat may see its own members")
	}
	if r.Run("alice", `{"action":"members","chat":"all"}`, "2001 members", "give a name").ChatMaySee {
		t.Error("a chat may not see another's members")
	}
	r.Run("alice", `{"action":"members","chat":"all","name":"person1999"}`, "1 of them match")
	r.Fail("bob", `{"action":"members","chat":"`+all.ID+`"}`, "no access")
	here.SetName("All staff")
	r.Fail("alice", `{"action":"members","chat":"all"}`, "several groups", here.ID, all.ID)
}
