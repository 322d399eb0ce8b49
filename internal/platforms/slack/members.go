package slack

import (
	"context"
	"slices"

	slackapi "github.com/slack-go/slack"

	"gatewayd/internal/chat"
)

// These cover a channel of 50,000 people.
const (
	membersPerPage = 500
	maxMemberPages = 100
)

// FindMembers implements [chat.MemberFinder]. Slack answers only with the whole list, which is read until everyone is found.
func (a *Adapter) FindMembers(ctx context.Context, in chat.ChatID, ids ...chat.UserID) (members []chat.Person, err error) {
	params := &slackapi.GetUsersInConversationParameters{ChannelID: string(in), Limit: membersPerPage}
	for range maxMemberPages {
		page, err := callForResult(ctx, a.client, opMembers, func(ctx context.Context) (page memberPage, err error) {
			page.ids, page.next, err = a.client.api.GetUsersInConversationContext(ctx, params)
			return page, err
		})
		if err != nil {
			return members, err
		}
		for _, id := range page.ids {
			if slices.Contains(ids, chat.UserID(id)) {
				name, _ := a.directory.userName(ctx, id) // a member without a name is still a member
				members = append(members, chat.Person{ID: chat.UserID(id), Name: name})
			}
		}
		if page.next == "" || len(members) == len(ids) {
			break
		}
		params.Cursor = page.next
	}
	return members, nil
}

type memberPage struct {
	ids  []string
	next string
}

// insertMentions puts a mention element in the place of each marked mention in the paragraphs and lists of rich text.
func insertMentions(blocks []slackapi.Block, people []chat.UserID) {
	for _, block := range blocks {
		if rich, ok := block.(*slackapi.RichTextBlock); ok {
			insertMentionsIn(rich.Elements, people)
		}
	}
}

func insertMentionsIn(elements []slackapi.RichTextElement, people []chat.UserID) {
	for _, element := range elements {
		switch element := element.(type) {
		case *slackapi.RichTextList:
			insertMentionsIn(element.Elements, people)
		case *slackapi.RichTextSection:
			element.Elements = withMentions(element.Elements, people)
		}
	}
}

func withMentions(spans []span, people []chat.UserID) (out []span) {
	for _, s := range spans {
		text, ok := s.(*slackapi.RichTextSectionTextElement)
		if !ok {
			out = append(out, s)
			continue
		}
		for _, segment := range chat.SplitMentions(text.Text, people) {
			if segment.Mention == "" {
				out = append(out, slackapi.NewRichTextSectionTextElement(segment.Text, text.Style))
			} else {
				out = append(out, slackapi.NewRichTextSectionUserElement(string(segment.Mention), nil))
			}
		}
	}
	return out
}
