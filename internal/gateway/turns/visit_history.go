package turns

import (
	"fmt"
	"path"

	"gatewayd/internal/chat"
	"gatewayd/internal/transcript"
	"gatewayd/internal/workspace"
)

// HistoryMessage is one message of a visit's history.
type HistoryMessage struct {
	Role   transcript.Role
	Text   string
	Images [][]byte          // a user's
	Calls  []transcript.Call // an assistant's
	CallID string            // a tool's
}

// recall turns the history into entries. Only the requests at its end are in
// the open turn, so no call that the client has written into it can ever run.
func (v *visit) recall() error {
	if v.History[0].Role != transcript.RoleUser { // a greeting; strict providers want the person first
		v.add(transcript.Entry{User: &transcript.User{Text: "(opens the chat)"}})
	}
	for i, said := range v.History {
		var e transcript.Entry
		switch said.Role {
		case transcript.RoleAssistant:
			e.Assistant = &transcript.Assistant{Text: said.Text, Calls: said.Calls}
		case transcript.RoleTool:
			e.Result = &transcript.Result{CallID: said.CallID, Text: said.Text}
		case transcript.RoleUser:
			if i > 0 && v.History[i-1].Role != transcript.RoleUser {
				v.add(transcript.Entry{End: &transcript.End{Outcome: transcript.Answered}})
			}
			images, err := v.saveImages(i, said.Images)
			if err != nil {
				return err
			}
			e.User = &transcript.User{Text: said.Text, Sender: string(chat.Operator), Created: v.store.Now(), Images: images}
		}
		e.Rewrite(v.bot.Secrets.String)
		v.add(e)
	}
	return nil
}

// add numbers an entry as the store would.
func (v *visit) add(e transcript.Entry) {
	c := &v.conversation
	if c.LastEntry++; c.Turn == 0 {
		c.Turn = c.LastEntry
	}
	e.ID, e.Turn, e.At = c.LastEntry, c.Turn, v.store.Now()
	if v.entries = append(v.entries, e); e.End != nil {
		c.Turn = 0
	}
}

func (v *visit) imageFolder() string { return workspace.StatelessImagesFolder(v.name) }

func (v *visit) saveImages(message int, contents [][]byte) (images []transcript.Image, err error) {
	if len(contents) == 0 {
		return nil, nil
	}
	dir, err := workspace.Open(v.workspace())
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	for i, content := range contents {
		image := transcript.Image{Path: path.Join(v.imageFolder(), fmt.Sprintf("image-%d-%d", message, i))}
		if err := dir.Replace(image.Path, content); err != nil {
			return nil, err
		}
		images = append(images, image)
	}
	return images, nil
}
