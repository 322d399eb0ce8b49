package api

import "time"

// Operation is a kind of call. It is a metric label, and the same error code can mean different things for different operations.
type Operation string

// The operations. Their values are released metric labels.
const (
	OpEndpoint     Operation = "endpoint"
	OpToken        Operation = "token"
	OpBotInfo      Operation = "bot_info"
	OpAppInfo      Operation = "app_info"
	OpSend         Operation = "send"
	OpReply        Operation = "reply"
	OpEdit         Operation = "edit"
	OpPatch        Operation = "patch"
	OpUpload       Operation = "upload"
	OpRecall       Operation = "recall"
	OpReact        Operation = "react"
	OpReactions    Operation = "reactions"
	OpUnreact      Operation = "unreact"
	OpCardCreate   Operation = "card_create"
	OpCardStream   Operation = "card_stream"
	OpCardReplace  Operation = "card_replace"
	OpFetch        Operation = "fetch"
	OpDownload     Operation = "download"
	OpHistory      Operation = "history"
	OpGroupHistory Operation = "group_history"
	OpChatInfo     Operation = "chat_info"
	OpMembers      Operation = "members"
	OpNames        Operation = "names"
	OpDepartments  Operation = "departments"
	OpUserCall     Operation = "user_call"
	OpUserDownload Operation = "user_download"
	OpDrive        Operation = "drive"
	OpDriveFile    Operation = "drive_file"

	// These two describe a person to the model.
	OpProfile        Operation = "profile"
	OpDepartmentName Operation = "department_name"
)

// The scopes that widen what a bot sees. An operator grants them only for the settings that need them.
const (
	ScopeGroupMessages = "im:message.group_msg"
	ScopeContacts      = "contact:contact.base:readonly"
)

const (
	callTimeout     = 15 * time.Second
	transferTimeout = 5 * time.Minute // for an upload or a download
)

// Operations lists the metric labels of all operations.
func Operations() []string {
	var names []string
	for _, op := range []Operation{
		OpEndpoint, OpToken, OpBotInfo, OpAppInfo, OpSend, OpReply, OpEdit, OpPatch, OpUpload, OpRecall,
		OpReact, OpReactions, OpUnreact, OpCardCreate, OpCardStream, OpCardReplace,
		OpFetch, OpDownload, OpHistory, OpGroupHistory, OpChatInfo, OpMembers, OpNames, OpDepartments, OpProfile, OpDepartmentName,
		OpUserCall, OpUserDownload, OpDrive, OpDriveFile,
	} {
		names = append(names, string(op))
	}
	return names
}

// optionalScope returns the scope that op needs if the bot can work without op, and "" otherwise.
func (op Operation) optionalScope() string {
	switch op {
	case OpRecall:
		return "im:message:recall"
	case OpReact, OpUnreact:
		return "im:message.reactions:write_only"
	case OpReactions:
		return "im:message.reactions:read"
	case OpCardCreate, OpCardStream, OpCardReplace:
		return "cardkit:card:write"
	case OpFetch, OpDownload, OpHistory:
		return "im:message:readonly"
	case OpGroupHistory:
		return ScopeGroupMessages
	case OpChatInfo:
		return "im:chat:read"
	case OpMembers:
		return "im:chat.members:read"
	case OpNames:
		return "contact:user.basic_profile:readonly"
	case OpDepartments, OpProfile, OpDepartmentName:
		return ScopeContacts
	default:
		return ""
	}
}

// PostsMessage reports whether op adds a message to a chat.
func (op Operation) PostsMessage() bool { return op == OpSend || op == OpReply }

// sendsSecret reports whether op is authenticated by the app's secret instead of an access token.
func (op Operation) sendsSecret() bool { return op == OpToken || op == OpEndpoint }

func (op Operation) timeout() time.Duration {
	if op == OpUpload || op == OpDownload || op == OpUserDownload || op == OpDriveFile {
		return transferTimeout
	}
	return callTimeout
}
