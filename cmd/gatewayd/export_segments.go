package main

import (
	"fmt"
	"iter"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/store"
	"gatewayd/internal/transcript"
)

// maxSegmentBytes is the amount of text after which the next turn begins a new segment.
// It keeps a line well within what replay reads.
const maxSegmentBytes = 16 << 20

// An exportedSegment is one line of an export: consecutive entries of one conversation.
type exportedSegment struct {
	ID       string            `json:"id"` // bot/conversation/first entry
	Chat     chat.ChatID       `json:"chat"`
	Thread   chat.ThreadID     `json:"thread,omitempty"`
	Started  time.Time         `json:"started"`
	Messages []exportedMessage `json:"messages"`
	bytes    int
}

type exportedMessage struct {
	Role       transcript.Role `json:"role"`
	Name       string          `json:"name,omitempty"` // a person's id
	Content    string          `json:"content"`
	ToolCalls  []exportedCall  `json:"tool_calls,omitempty"`
	ToolCallID string          `json:"tool_call_id,omitempty"`
}

type exportedCall struct {
	ID       string           `json:"id"`
	Type     string           `json:"type"`
	Function exportedFunction `json:"function"`
}

type exportedFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// segmentsOf splits a conversation into segments, which hold each message, tool call and result once and in full.
// They lack the summaries and the guardrail's notes that the model saw, which would change what a replay finds.
func segmentsOf(c store.Conversation, entries iter.Seq2[transcript.Entry, error], since time.Time) iter.Seq2[exportedSegment, error] {
	return func(yield func(exportedSegment, error) bool) {
		var segment exportedSegment
		reachedSince := since.IsZero()
		for e, err := range entries {
			if err != nil {
				yield(segment, err)
				return
			}
			beginsTurn := e.ID == e.Turn
			beginsSegment := e.Jump != nil || (beginsTurn && segment.bytes > maxSegmentBytes)
			if beginsSegment && segment.Messages != nil {
				if !yield(segment, nil) {
					return
				}
				segment = exportedSegment{}
			}
			if beginsTurn && !e.At.Before(since) {
				reachedSince = true
			}
			if reachedSince {
				segment.add(c, e)
			}
		}
		if segment.Messages != nil {
			yield(segment, nil)
		}
	}
}

func (segment *exportedSegment) add(c store.Conversation, e transcript.Entry) {
	var m exportedMessage
	switch {
	case e.User != nil && !e.User.Compress:
		m = exportedMessage{Role: transcript.RoleUser, Name: e.User.Sender, Content: e.User.Content()}
	case e.Assistant != nil:
		m = exportedMessage{Role: transcript.RoleAssistant, Content: e.Assistant.Text}
		for _, call := range e.Assistant.Calls {
			m.ToolCalls = append(m.ToolCalls, exportedCall{call.ID, "function", exportedFunction{call.Name, call.Arguments}})
			segment.bytes += len(call.Arguments)
		}
	case e.Result != nil:
		m = exportedMessage{Role: transcript.RoleTool, Content: e.Result.Text, ToolCallID: e.Result.CallID}
	default:
		return
	}
	if segment.Messages == nil {
		segment.ID = fmt.Sprintf("%s/%d/%d", c.Key.Bot, c.ID, e.ID)
		segment.Chat = c.Key.Chat
		segment.Thread = c.Key.Thread
		segment.Started = e.At
	}
	segment.Messages = append(segment.Messages, m)
	segment.bytes += len(m.Content)
}
