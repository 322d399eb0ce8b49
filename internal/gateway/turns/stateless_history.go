package turns

import (
	"bytes"
	"fmt"
	"path"
	"time"

	"gatewayd/internal/documents"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// HistoryMessage is one message in the history of a stateless turn.
type HistoryMessage struct {
	Role   transcript.Role
	Text   string
	Images [][]byte          // only in a user's message; the turn clears them
	Calls  []transcript.Call // only in an assistant's message
	CallID string            // only in a tool's message
}

// loadHistory turns the client's history into entries. Only the user's messages at its end
// are in the open turn, so a tool call that the client has written into the history never runs.
func (s *statelessState) loadHistory() error {
	history := s.input.History
	if history[0].Role != transcript.RoleUser {
		// The history begins with a greeting, but strict providers require a user's message first.
		s.addEntry(transcript.Entry{User: &transcript.User{Text: "(opens the chat)"}})
	}
	for i, message := range history {
		var e transcript.Entry
		switch message.Role {
		case transcript.RoleAssistant:
			e.Assistant = &transcript.Assistant{Text: message.Text, Calls: message.Calls}
		case transcript.RoleTool:
			e.Result = &transcript.Result{CallID: message.CallID, Text: message.Text}
		case transcript.RoleUser:
			if i > 0 && history[i-1].Role != transcript.RoleUser {
				s.addEntry(transcript.Entry{End: &transcript.End{Outcome: transcript.Answered}})
			}
			images, err := s.saveImages(i, message.Images)
			if err != nil {
				return err
			}
			clear(message.Images) // the files hold them now, so the turn needs no memory for them
			e.User = &transcript.User{Text: message.Text, Sender: string(s.input.Sender.ID), Created: s.store.Now(), Images: images}
		}
		e.EditTexts(s.bot.Secrets.String)
		s.addEntry(e)
	}
	transcript.OpenTurn(s.entries)[0].User.Note.Time = bots.DescribeTime(s.store.Now(), time.Local)
	return nil
}

// addEntry appends an entry to the transcript in memory, numbered as the store would number it.
func (s *statelessState) addEntry(e transcript.Entry) {
	c := &s.conversation
	c.LastEntry++
	if c.Turn == 0 {
		c.Turn = c.LastEntry
	}
	e.ID = c.LastEntry
	e.Turn = c.Turn
	e.At = s.store.Now()
	s.entries = append(s.entries, e)
	s.savedFiles.add(e)
	if e.End != nil {
		c.Turn = 0
	}
}

// workspacePath returns the agent's shared workspace if it has one, and otherwise a folder for this turn alone.
func (s *statelessState) workspacePath() string {
	if shared := s.agent.Config().Workspace; shared != "" {
		return shared
	}
	return workspace.StatelessPath(s.bot.Workspaces, s.bot.Name, s.id)
}

// saveImages writes the images of the history's nth message to the workspace, from where model calls read them.
func (s *statelessState) saveImages(n int, contents [][]byte) ([]transcript.Image, error) {
	var images []transcript.Image
	for i, content := range contents {
		name := path.Join(workspace.StatelessImagesFolder(s.id), fmt.Sprintf("image-%d-%d", n, i))
		if err := s.bot.Disk.Save(s.workspacePath(), name, content); err != nil {
			return nil, err
		}
		images = append(images, transcript.Image{Path: name, Slices: documents.CountSlices(bytes.NewReader(content), int64(len(content)))})
	}
	return images, nil
}

// removeFiles removes the turn's own workspace. From a shared workspace it removes only the turn's images.
func (s *statelessState) removeFiles() error {
	if s.agent.Config().Workspace == "" {
		return workspace.Remove(s.workspacePath())
	}
	shared, err := workspace.OpenExisting(s.workspacePath())
	if err != nil {
		return nil // if the workspace cannot be opened, no image was saved in it
	}
	defer shared.Close()
	return shared.RemoveAll(workspace.StatelessImagesFolder(s.id))
}
