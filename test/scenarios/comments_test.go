package scenarios

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/operator"
	"gatewayd/test/rig"
)

// sharedDocument returns a document of Alice's that the bot may open.
func (s *scene) sharedDocument() *feishu.Doc {
	return s.Feishu.AddDocument("alice", "Launch plan", "We ship on Friday.").Share(s.App.ID, feishu.MayView)
}

// awaitComments waits until the bot has written just these comments, by the quote of their thread.
func (s *scene) awaitComments(d *feishu.Doc, want map[string][]string) {
	s.t.Helper()
	diff := func() string { return cmp.Diff(want, d.CommentsBy(s.App.BotOpenID)) }
	if !eventually(patience, func() bool { return diff() == "" }) {
		s.t.Fatalf("the bot's comments differ, -want +got:\n%s", diff())
	}
}

// fullAnswer is all that the helpful model says to a question.
func fullAnswer(n int) string { return "Here you are: " + answer(n) }

func TestMentionInACommentIsAnsweredThere(t *testing.T) {
	s := start(t, rig.Options{Config: rig.Config{"bots.main.allow_users": []string{feishu.OpenID("alice")}}})
	budget := s.Feishu.AddDriveFile("sheet", "alice", "", nil)
	budget.AddTab("", []any{"Ads", 4200})
	d := s.sharedDocument().Embed(budget)

	thread := d.AddComment("Friday")
	for range 4 {
		thread.Say("bob", "Too early")
	}
	thread.Say("alice", " "+question(1), s.App)
	s.awaitComments(d, map[string][]string{"Friday": {fullAnswer(1)}})
	prompt := s.promptFor(1)
	for _, want := range []string{
		"Launch plan", "We ship on Friday.", "| Ads | 4200 |", `the passage "Friday"`, "bob", "Too early", "Everyone who can open", d.Link(),
	} {
		if !strings.Contains(prompt, want) {
			t.Errorf("the prompt lacks %q:\n%s", want, prompt)
		}
	}

	d.AddComment("").Say("alice", question(2), s.App)
	s.awaitComments(d, map[string][]string{"Friday": {fullAnswer(1)}, "": {fullAnswer(2)}})

	refused := d.AddComment("ship").Say("mallory", question(3), s.App)
	<-refused.Settled()
	s.ask(4)
	if comments := strings.Join(d.CommentsBy(s.App.BotOpenID)["ship"], ""); strings.Contains(comments, answer(3)) {
		t.Errorf("a person without access was answered: %s", comments)
	}
	if refusals := s.Feishu.Refusals(); len(refusals) > 0 {
		t.Errorf("Feishu refused %q", refusals)
	}
}

func TestErasureReachesAReplyThatACommentQuoted(t *testing.T) {
	onBothStores(t, eraseTheAuthorOfAnEarlierReply)
}

func eraseTheAuthorOfAnEarlierReply(t *testing.T, database storeURL) {
	s := start(t, withToken(rig.Options{Config: rig.Config{"store.url": database(t)}}))
	d := s.sharedDocument()
	thread := d.AddComment("Friday")
	thread.Say("bob", "I am in hospital then")
	thread.Say("alice", question(1), s.App)
	s.awaitComments(d, map[string][]string{"Friday": {fullAnswer(1)}})

	api := s.operator()
	conversation := api.Get("/conversations?q=%s", question(1)).Text("items.0.id")
	quotesBob := func() bool {
		return strings.Contains(api.Get("/conversations/%s/transcript", conversation).Text("items"), "hospital")
	}
	if !quotesBob() {
		t.Fatal("the transcript never held Bob's reply")
	}
	api.Post(http.StatusOK, "/erasures", operator.Body{"bot": "main", "person": feishu.OpenID("bob")})
	if quotesBob() {
		t.Error("the transcript still holds Bob's reply")
	}
}

func TestWhatACommentHasReadAsItsAuthorStaysOutOfTheDocument(t *testing.T) {
	s := startWithWorkTools(t, nil)
	s.Feishu.AddTask(feishu.Task{Title: "PLUM", Assignees: []string{"alice"}})
	d := s.sharedDocument()
	direct := s.watch(s.dm)
	d.AddComment("Friday").Say("alice", "CALL feishu_tasks "+listTasks, s.App)
	direct.consentAs("alice")
	direct.result("PLUM")
	comments := func() string { return strings.Join(d.CommentsBy(s.App.BotOpenID)["Friday"], "\n") }
	if !eventually(patience, func() bool { return comments() != "" }) || strings.Contains(comments(), "PLUM") {
		t.Errorf("the thread should say only where the answer is, and says %q", comments())
	}
}

func TestCommentIsAnsweredOnceThroughFaultsAndAKill(t *testing.T) {
	t.Parallel()
	for name, quote := range map[string]string{"in a thread": "Friday", "on the whole document": ""} {
		t.Run(name, func(t *testing.T) {
			s := start(t, rig.Options{})
			d := s.sharedDocument()
			s.Feishu.Inject(feishu.Fault{Kind: feishu.ServerError, Route: "comments/batch_query", Times: 1})
			lost := s.Feishu.Inject(feishu.Fault{Kind: feishu.ResponseLost, Carrying: answer(1), Times: 1})
			thread := d.AddComment(quote)
			thread.Say("alice", question(1), s.App)
			if !eventually(patience, func() bool { return lost.Hits() > 0 }) {
				t.Fatal("no answer was posted")
			}
			s.killAndRestart()
			thread.Say("alice", question(2), s.App) // its answer leaves only after the first has been settled
			s.awaitComments(d, map[string][]string{quote: {fullAnswer(1), fullAnswer(2)}})
		})
	}
}

func TestCardForACommentGoesToTheAskersChat(t *testing.T) {
	script := func(r *model.Request) model.Reply {
		if r.Messages[len(r.Messages)-1].Role == "tool" {
			return model.Reply{Text: "**Done**, <at id=all></at>"}
		}
		return model.Call("write_file", map[string]any{"path": "a.txt", "content": "x"})
	}
	s := start(t, rig.Options{Script: script, Config: rig.Config{
		"bots.main.admins":                   []string{feishu.OpenID("alice")},
		"agents.default.tools":               []string{"write_file"},
		"agents.default.approval.write_file": "always",
	}})
	d := s.sharedDocument()
	d.AddComment("Friday").Say("alice", "Note this", s.App)
	inChat := toolRequest{s: s, chat: s.dm}
	inChat.card("Approve").click("alice", "Approve", "")
	s.awaitComments(d, map[string][]string{"Friday": {"Done, &lt;at id=all&gt;&lt;/at&gt;"}})
}
