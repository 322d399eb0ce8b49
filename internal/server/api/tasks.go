package api

import (
	"fmt"
	"time"

	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

type task struct {
	ID         int64              `json:"id"`
	Turn       transcript.ID      `json:"turn,omitempty"`
	Title      string             `json:"title"`
	Agent      string             `json:"agent,omitempty"`
	Background bool               `json:"background"`
	Started    time.Time          `json:"started_at"`
	Ended      time.Time          `json:"ended_at,omitzero"`
	Outcome    transcript.Outcome `json:"outcome,omitempty"`
	Usage      transcript.Usage   `json:"usage"`
	Requests   int                `json:"requests"`
	Cost       float64            `json:"cost"`
}

func (a *API) tasks(r *request) (any, error) {
	id := r.conversationID()
	before := r.idCursor()
	limit := r.limit()
	if r.err != nil {
		return nil, r.err
	}
	if _, err := r.db.Conversation(id); err != nil {
		return nil, err
	}
	found, err := r.db.TasksIn(id, before, limit+1)
	if err != nil {
		return nil, err
	}
	shown, err := a.describeTasks(r.db, found[:min(len(found), limit)])
	page := list[task]{Items: shown}
	if len(found) > limit {
		page.Next = fmt.Sprint(found[limit-1].ID)
	}
	return page, err
}

// addTasks gives each of a conversation's turns the tasks that it has started.
func (a *API) addTasks(db store.Queries, conversation int64, turns []turn) error {
	for i := range turns {
		found, err := db.TasksOfTurn(conversation, turns[i].ID)
		if err != nil {
			return err
		}
		turns[i].Tasks, err = a.describeTasks(db, found)
		if err != nil {
			return err
		}
	}
	return nil
}

func (a *API) describeTasks(db store.Queries, found []store.Task) ([]task, error) {
	shown := make([]task, len(found))
	for i, t := range found {
		d, err := db.Delegation(t.Delegation)
		if err != nil {
			return nil, err
		}
		c, err := db.Conversation(t.ID)
		if err != nil {
			return nil, err
		}
		spent, err := db.SpentInConversation(store.Payer{Conversation: t.ID})
		if err != nil {
			return nil, err
		}
		agent, err := a.agentOf(db, c)
		if err != nil {
			return nil, err
		}
		shown[i] = task{
			ID: t.ID, Turn: d.Turn, Title: t.Title, Agent: agent, Background: d.Background,
			Started: d.Started, Ended: t.Ended, Outcome: t.Outcome, Usage: spent.Usage, Requests: spent.Requests, Cost: spent.Cost,
		}
	}
	return shown, nil
}
