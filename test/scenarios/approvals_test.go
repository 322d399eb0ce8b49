package scenarios

import (
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
)

// An approvalScene is a group with a tool that pays, and with Carol as the approver.
type approvalScene struct {
	*scene
	group    *feishu.Chat
	payments atomic.Int32
	slow     atomic.Bool // a payment is made, and its answer never comes
}

func startApprovalScene(t *testing.T, config rig.Config) *approvalScene {
	o := new(approvalScene)
	bank := httptest.NewServer(model.MCPHandler(model.Tool{Name: "pay", Run: func(ctx context.Context, _ map[string]any) (string, error) {
		o.payments.Add(1)
		if o.slow.Load() {
			<-ctx.Done()
		}
		return "paid", nil
	}}))
	t.Cleanup(bank.Close)
	settings := rig.Config{"mcp_servers.bank.url": bank.URL, "agents.default.mcp": []string{"bank"}, "bots.main.approvers": []string{feishu.OpenID("carol")}}
	maps.Copy(settings, config)
	o.scene = start(t, rig.Options{Config: settings, Script: obedient})
	o.group = o.Feishu.NewGroup("alice", o.App)
	return o
}

func (o *approvalScene) pay(amount int) toolRequest {
	return o.order(o.group, "alice", "bank__pay", fmt.Sprintf(`{"amount": %d}`, amount))
}

// paid checks the count of payments, once a later turn in the same conversation has shown that nothing is still to come.
func (o *approvalScene) paid(want int32) {
	o.t.Helper()
	n := len(o.group.Messages())
	o.group.Post(feishu.Draft{Text: question(n), Mention: o.App})
	o.await(o.group, n, patience)
	if got := o.payments.Load(); got != want {
		o.fail(o.group, "%d payments were made, want %d", got, want)
	}
}

func TestWrongPersonsClickRunsNothing(t *testing.T) {
	o := startApprovalScene(t, nil)
	payment := o.pay(42)
	card := payment.card("Approve")
	payment.showing(`"amount": 42`)
	card.click("alice", "Approve", "Only an approver")
	card.click("mallory", "Approve", "Only an approver")
	o.group.Post(feishu.Draft{From: "mallory", Text: "/approve", Mention: o.App})
	payment.showing("approver")

	card.click("carol", "Deny", "Denied")
	payment.result("Not run")
	payment.closed(feishu.OpenID("carol"))
	o.paid(0)
}

func TestDoubleClickRunsTheToolOnce(t *testing.T) {
	o := startApprovalScene(t, nil)
	payment := o.pay(1)
	card := payment.card("Approve")
	toasts := make([]string, 2)
	var clicks sync.WaitGroup
	for i := range toasts {
		clicks.Go(func() { toasts[i], _ = o.group.ClickAsSeen("carol", card.Message, "Approve") })
	}
	clicks.Wait()
	slices.Sort(toasts)
	if toasts[0] != "Approved" || toasts[1] != "That call was decided already, or has expired." {
		o.fail(o.group, "the clicks were answered with %q", toasts)
	}
	payment.result("paid")
	payment.closed("Approved by")
	o.paid(1)
}

func TestOldCardApprovesNoLaterCall(t *testing.T) {
	o := startApprovalScene(t, nil)
	first := o.pay(1)
	stopped := first.card("Approve")
	o.group.Post(feishu.Draft{Text: "/stop", Mention: o.App})
	first.closed("Withdrawn")

	second := o.pay(1)
	used := second.card("Approve")
	stopped.click("carol", "Approve", "decided already")
	used.click("carol", "Approve", "Approved")
	second.result("paid")

	third := o.pay(1)
	open := third.card("Approve")
	used.click("carol", "Approve", "decided already")
	open.click("carol", "Deny", "Denied")
	third.result("Not run")
	o.paid(1)
}

func TestExpiredCardRunsNothing(t *testing.T) {
	o := startApprovalScene(t, rig.Config{"agents.default.approval_timeout": "1s"})
	card := o.briefCard(func() toolRequest { return o.pay(1) }, "Approve")
	payment := card.order
	payment.closed("Expired")
	card.click("carol", "Approve", "has expired")
	payment.result("nobody approved")
	o.paid(0)
}

func TestKillWhileWaitingThenApproveRunsTheToolOnce(t *testing.T) {
	o := startApprovalScene(t, nil)
	payment := o.pay(1)
	card := payment.card("Approve")
	o.killAndRestart()
	card.click("carol", "Approve", "Approved")
	payment.result("paid")
	o.paid(1)
}

func TestKillDuringAToolDoesNotRunItAgain(t *testing.T) {
	o := startApprovalScene(t, nil)
	o.slow.Store(true)
	payment := o.pay(1)
	payment.card("Approve").click("carol", "Approve", "Approved")
	if !eventually(patience, func() bool { return o.payments.Load() == 1 }) {
		o.fail(o.group, "the approved tool never ran")
	}
	o.killAndRestart()
	payment.result("unknown")
	o.paid(1)
}

func TestNoApproverNamesTheSetting(t *testing.T) {
	o := startApprovalScene(t, rig.Config{"bots.main.approvers": nil})
	o.pay(1).result("bots.main.approvers")
	o.paid(0)
}

// With so few workers, turns that held one while waiting would leave none.
func TestWaitingTurnsDelayNoOtherChat(t *testing.T) {
	const waiting = 2000
	o := startApprovalScene(t, rig.Config{"gateway.workers": 32, "bots.main.pacing": false})
	timed := func(n int) time.Duration {
		began := time.Now()
		o.ask(n)
		return time.Since(began)
	}
	timed(1)
	before := timed(2)

	var payments []toolRequest
	for batch := range slices.Chunk(make([]toolRequest, waiting), 100) {
		for i := range batch {
			person := fmt.Sprint("person", i)
			batch[i] = o.order(o.Feishu.NewGroup(person, o.App), person, "bank__pay", "{}")
		}
		for _, payment := range batch {
			payment.card("Approve")
		}
		payments = append(payments, batch...)
	}
	o.awaitMetric(0, "gatewayd_turns_active")
	o.awaitMetric(0, "gatewayd_pool_workers_busy", "pool=turns")
	o.figure("an answer took %v with none waiting, and %v with %d", before, timed(3), waiting)

	payments[0].card("Approve").click("carol", "Approve", "Approved")
	payments[0].result("paid")
	o.paid(1)
}
