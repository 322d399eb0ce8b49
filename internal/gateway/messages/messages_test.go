package messages

import (
	"strings"
	"testing"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/store"
	"gatewayd/internal/tools"
	"gatewayd/internal/tools/message"
	"gatewayd/test/bottest"
)

func TestFindNeverGuesses(t *testing.T) {
	bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
		for id, name := range map[chat.UserID]string{"u1": "Li Wei", "u2": "Li Wei", "u3": "Ann", "u4": "Annabel", "u5": "Sam"} {
			f.Write(func(tx *store.Tx) error { return tx.SaveName(f.Name, id, name) })
		}
		f.Platform.Names = map[chat.UserID]string{"u6": "Newcomer"}
		f.Platform.Members = map[chat.ChatID][]chat.UserID{"g1": {"alice"}, "g3": {"alice"}}
		f.Config.Chats = []bots.ChatConfig{{ID: "g3", AllowUsers: []string{"bob"}}}
		for id, name := range map[chat.ChatID]string{"g1": "Sales", "g2": "Sales Europe", "g3": "Board"} {
			f.Accept(chat.Message{Chat: id, ChatName: name})
		}
		c := f.BeginTurn(chat.Message{Mentions: []chat.Person{{ID: "u7", Name: "Sam"}, {ID: "b1", Name: "Robot", IsBot: true}}})
		scope := tools.Scope{Bot: "main", Conversation: c.ID, Chat: "alice", Direct: true, User: "alice"}

		for to, want := range map[message.Addressee]struct{ label, refusal string }{
			{Person: "ann"}:         {label: "Ann (u3)"},
			{Person: "u2"}:          {label: "Li Wei (u2)"},
			{Person: "Sam"}:         {label: "Sam (u7)"}, // the request mentions this one
			{Person: "u6"}:          {label: "Newcomer (u6)"},
			{Person: "Li Wei"}:      {refusal: "may mean: Li Wei"},
			{Person: "Annab"}:       {refusal: "may mean: Annabel (u4)"},
			{Person: "Robot"}:       {refusal: "nobody called"},
			{Group: "sales"}:        {label: "Sales (g1)"},
			{Group: "Europe"}:       {refusal: "may mean: Sales Europe (g2)"},
			{Group: "Sales Europe"}: {refusal: "does not confirm"}, // she has left it
			{Group: "Board"}:        {refusal: "may not use this bot"},
			{Group: "here"}:         {refusal: "does not confirm"},
		} {
			got, err := Service{Store: f.Store, Bots: f.Find}.Find(t.Context(), scope, to)
			if err == nil && got.Label != want.label {
				t.Errorf("%+v gave %+v, want %+v", to, got, want)
			}
			if err != nil && (want.refusal == "" || !strings.Contains(err.Error(), want.refusal)) {
				t.Errorf("%+v gave the error %v, want %+v", to, err, want)
			}
		}
	})
}

func TestARepeatedCallSendsOnceAndLearnsTheSameOutcome(t *testing.T) {
	for name, test := range map[string]struct {
		failure *chat.SendError
		want    message.Delivery
	}{
		"sent":     {nil, message.Delivered},
		"rejected": {&chat.SendError{Reason: chat.Rejected}, message.Undeliverable},
		"delayed":  {&chat.SendError{Reason: chat.Unavailable}, message.Queued},
	} {
		t.Run(name, func(t *testing.T) {
			bottest.Run(t, func(t *testing.T, f *bottest.Fixture) {
				f.Platform.SendError = test.failure
				service := Service{Store: f.Store, Bots: f.Find}
				call := tools.Call{Key: "call", Scope: tools.Scope{Bot: "main", Chat: "alice", User: "alice", UserName: "Alice"}}
				for _, repeat := range []bool{false, true} {
					if hasSent, err := service.HasSent(t.Context(), call); err != nil || hasSent != repeat {
						t.Errorf("HasSent gave %t and %v, want %t", hasSent, err, repeat)
					}
					got, err := service.Send(t.Context(), call, message.Recipient{Address: chat.Address{User: "bob", Direct: true}}, "Hello")
					if err != nil || got != test.want {
						t.Errorf("Send gave %v and %v, want %v", got, err, test.want)
					}
				}
				sent := f.Sent()
				if test.failure == nil && (len(sent) != 1 || sent[0].Text != "Message from “Alice” (`alice`):\n\nHello") {
					t.Errorf("the bot sent %+v", sent)
				}
			})
		})
	}
}
