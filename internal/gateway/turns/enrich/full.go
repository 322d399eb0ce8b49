package enrich

import (
	"context"

	"go.uber.org/zap"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
	"gatewayd/internal/workspace"
)

var (
	diskFull = i18n.Phrase{
		English: "I could not save what you attached, because the server's disk is nearly full. Please tell the operator.",
		Chinese: "服务器磁盘快满了，没能保存你发来的附件。请告知管理员。",
	}
	diskFullForOperator = i18n.Phrase{
		English: "I could not save what you attached, because the server's disk is nearly full. Make room on it, and send the file again.",
		Chinese: "服务器磁盘快满了，没能保存你发来的附件。请腾出空间后重新发送。",
	}
	workspaceFullForOperator = i18n.Phrase{
		English: "I could not save what you attached, because the files of this conversation may take %d MB at most. " +
			"Ask me to clear files that are no longer needed, or raise the limit in the configuration.",
		Chinese: "这个对话的文件最多占用 %d MB，没能保存你发来的附件。可以让我清理不再需要的文件，或在配置中调高上限。",
	}
	workspaceFull = i18n.Phrase{
		English: "I could not save what you attached, because the files of this conversation may take %d MB at most. " +
			"Ask me to clear files that are no longer needed, or ask the operator for more room.",
		Chinese: "这个对话的文件最多占用 %d MB，没能保存你发来的附件。可以让我清理不再需要的文件，或请管理员增加空间。",
	}
)

// tellFull tells a message's sender that a limit on the disk kept its attachments out. The reply's
// key comes from the message, so the platform shows it once even if the message is prepared again.
func (e Enricher) tellFull(ctx context.Context, m chat.Message, full *workspace.FullError) {
	e.Log.Warn("an attachment was not saved", zap.String("limit", string(full.Limit)))
	language := e.Bot.Language(e.Conversation.Language)
	ofDisk, ofWorkspace := diskFull, workspaceFull
	if e.Bot.OperatorOwned {
		ofDisk, ofWorkspace = diskFullForOperator, workspaceFullForOperator
	}
	text := ofDisk.In(language)
	if full.Limit == workspace.Quota {
		text = ofWorkspace.In(language, full.QuotaMB)
	}
	reply := chat.Reply{Key: "full/" + string(m.ID), To: m.ReplyAddress(), Language: language, Text: text}
	err := e.Store.Fenced(ctx, e.Conversation.Lease, func(tx *store.Tx) error { return e.Bot.Outbox.Post(tx, e.Conversation.ID, reply) })
	if err != nil {
		e.Log.Warn("cannot say that an attachment was not saved", zap.Error(err))
	}
}
