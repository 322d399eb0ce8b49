package feishu

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"gatewayd/internal/chat"
	"gatewayd/internal/platforms/feishu/api"
)

// maxMemberPages covers a group of 10,000 people.
const maxMemberPages = 200

// FindMembers implements [chat.MemberFinder]. Feishu answers only with the whole list, which is read until everyone is found.
func (a *Adapter) FindMembers(ctx context.Context, in chat.ChatID, ids ...chat.UserID) (members []chat.Person, err error) {
	if _, isDocument := documentOf(in); isDocument {
		return nil, nil
	}
	type member struct {
		ID   chat.UserID `json:"member_id"`
		Name string      `json:"name"`
	}
	path := "/open-apis/im/v1/chats/" + url.PathEscape(string(in)) + "/members"
	query := larkcore.QueryParams{"member_id_type": {"open_id"}}
	err = api.EachItem(ctx, a.client.Client, api.OpMembers, path, query, maxMemberPages, func(m member) bool {
		if slices.Contains(ids, m.ID) {
			members = append(members, chat.Person{ID: m.ID, Name: m.Name})
		}
		return len(members) < len(ids)
	})
	return members, err
}

// The forms of a mention. Feishu fills in the name.
const (
	mentionInText = `<at user_id="%s"></at>`
	mentionInCard = `<at id=%s></at>`
)

// withMentions escapes every tag in text that could notify someone, and then writes a tag in this form for each of its marked mentions.
func withMentions(text string, people []chat.UserID, form string) string {
	var out strings.Builder
	for _, segment := range chat.SplitMentions(escapeMentions(text), people) {
		if segment.Mention == "" {
			out.WriteString(segment.Text)
		} else {
			fmt.Fprintf(&out, form, segment.Mention)
		}
	}
	return out.String()
}
