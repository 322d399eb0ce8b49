package messages

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/tools/feishu"
	"gatewayd/internal/tools/feishu/people"
)

// chatInfo is what tells a chat from the others in a list of hits.
type chatInfo struct {
	ID   chat.ChatID `json:"chat_id"`
	Name string      `json:"name"`
	// Partner is the other person, if the chat is a direct one.
	Partner string `json:"p2p_target_id"`
}

// formatHits writes a line for each message that a search has found. Feishu gives those with ids alone, so it looks up the names.
func formatHits(ctx context.Context, asker *feishu.Asker, hits []chat.Message) (lines []string) {
	chats := chatsOf(ctx, asker, hits)
	var unnamed []string
	for _, m := range hits {
		if m.Sender.Name == "" && !m.Sender.IsBot {
			unnamed = append(unnamed, string(m.Sender.ID))
		}
		if partner := chats[m.Chat].Partner; partner != "" {
			unnamed = append(unnamed, partner)
		}
	}
	names := asker.Drive().Names(ctx, unnamed)
	for _, m := range hits {
		m.Sender.Name = cmp.Or(m.Sender.Name, names[string(m.Sender.ID)])
		place := ", in chat " + string(m.Chat)
		switch info := chats[m.Chat]; {
		case string(m.Chat) == asker.Scope.Chat:
			place = ", in this chat"
		case names[info.Partner] != "":
			place = fmt.Sprintf(", in the direct chat with %s (%s)", feishu.OneLine(names[info.Partner]), m.Chat)
		case info.Name != "":
			place = fmt.Sprintf(", in %q (%s)", feishu.OneLine(info.Name), m.Chat)
		}
		lines = append(lines, format(asker, m, place))
	}
	return lines
}

// chatsOf describes the chats of the messages, as far as Feishu does.
func chatsOf(ctx context.Context, asker *feishu.Asker, messages []chat.Message) map[chat.ChatID]chatInfo {
	var body struct {
		IDs []chat.ChatID `json:"chat_ids"`
	}
	for _, m := range messages {
		if string(m.Chat) != asker.Scope.Chat && !slices.Contains(body.IDs, m.Chat) {
			body.IDs = append(body.IDs, m.Chat)
		}
	}
	if len(body.IDs) == 0 {
		return nil
	}
	var data struct {
		Items []chatInfo `json:"items"`
	}
	request := feishu.Request{Scopes: []string{people.ScopeChats}, Path: "/im/v1/chats/batch_query", Body: body}
	_ = asker.Read(ctx, request, &data) // the hits are worth listing even without their chats' names
	chats := map[chat.ChatID]chatInfo{}
	for _, info := range data.Items {
		chats[info.ID] = info
	}
	return chats
}
