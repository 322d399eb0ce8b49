package commands

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestManualListsEveryCommandAndNoOther(t *testing.T) {
	type listing struct {
		Aliases                   string
		TakesArgument, DuringTurn bool
		Right                     Right
	}
	want := map[string]listing{}
	for _, cmd := range table() {
		want[cmd.Name] = listing{strings.Join(cmd.Aliases, ","), cmd.Usage != "", cmd.DuringTurn, cmd.Right}
	}

	manual, err := os.ReadFile("../../../docs/reference/conversations.md")
	if err != nil {
		t.Fatal(err)
	}
	atOnce, waiting, _ := strings.Cut(string(manual), "they wait for a running turn")
	row := regexp.MustCompile("(?m)^\\| `/(\\w+)(.*?)` \\|(.*?)\\| (For \\w+:)?")
	bare := strings.NewReplacer("`", "", "/", "", " ", "")
	rights := map[string]Right{"": Talk, "For approvers:": Approve, "For admins:": Administer}
	got := map[string]listing{}
	for duringTurn, part := range map[bool]string{true: atOnce, false: waiting} {
		for _, cells := range row.FindAllStringSubmatch(part, -1) {
			got[cells[1]] = listing{bare.Replace(cells[3]), cells[2] != "", duringTurn, rights[cells[4]]}
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-table +manual):\n%s", diff)
	}
}
