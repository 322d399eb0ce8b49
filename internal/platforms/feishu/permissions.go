package feishu

import (
	"slices"
	"strings"

	"gatewayd/internal/platforms/feishu/api"
	"gatewayd/internal/platforms/feishu/drive"
)

// The events and callbacks that the adapter acts on.
const (
	eventMessage         = "im.message.receive_v1"
	eventRecall          = "im.message.recalled_v1"
	eventReactionAdded   = "im.message.reaction.created_v1"
	eventReactionRemoved = "im.message.reaction.deleted_v1"
	eventChatEntered     = "im.chat.access_event.bot_p2p_chat_entered_v1"
	eventBotAdded        = "im.chat.member.bot.added_v1"
	eventMenu            = "application.bot.menu_v6"
	eventComment         = "drive.notice.comment_add_v1"
	callbackPress        = "card.action.trigger"
)

// Events lists the events that an app should subscribe to.
func Events() []string {
	return []string{eventMessage, eventChatEntered, eventBotAdded, eventMenu, eventRecall, eventReactionAdded, eventReactionRemoved, eventComment}
}

// Callbacks lists the callbacks that an app should subscribe to. The developer console lists them apart from events.
func Callbacks() []string { return []string{callbackPress} }

// Scopes lists the tenant scopes that every app should be granted. It leaves out those that widen
// what the bot sees, which an operator adds only if the bot's [Visibility] needs them.
func Scopes() []string {
	var names []string
	for _, s := range append(scopes(), commentScopes()...) {
		names = append(names, s.name)
	}
	return names
}

// ProfileScopes returns the tenant scopes with which the model is told the asker's department. A new app
// asks for them. They open the company's directory to the app, so doctor does not warn if they were declined.
func ProfileScopes() []string {
	return []string{api.ScopeContacts, scopeDepartments, "contact:department.base:readonly"}
}

const (
	scopeSelfManage  = "application:application:self_manage"
	scopeDepartments = "contact:user.department:readonly"
)

// scope is a permission of an app.
type scope struct {
	name         string
	neededFor    string // what the bot cannot do without the scope
	essential    bool
	alternatives []string // wider scopes that serve as well
}

func scopes() []scope {
	messages := []string{"im:message"}
	return []scope{
		{"im:message.p2p_msg:readonly", "hearing direct messages", true, []string{"im:message.p2p_msg"}},
		{"im:message.group_at_msg:readonly", "hearing mentions in groups", true, []string{
			"im:message.group_at_msg", api.ScopeGroupMessages, "im:message.group_at_msg.include_bot:readonly",
		}},
		{"im:message:send_as_bot", "answering", true, messages},
		{"im:message:readonly", "reading quotes, attachments and missed messages", false, messages},
		{"im:resource", "sending images and files", false, nil},
		{"cardkit:card:write", "live cards", false, nil},
		{"im:message.reactions:write_only", "the working reaction", false, messages},
		{"im:message.reactions:read", "hearing reactions", false, nil},
		{"im:message:recall", "taking an unfinished card away", false, []string{"im:message", "im:message:send_as_bot"}},
		{"im:chat:read", "group names and topic groups", false, []string{"im:chat", "im:chat:readonly"}},
		{"im:chat.members:bot_access", "hearing that it was added to a group", false, []string{"im:chat", "im:chat:readonly"}},
		{"im:chat.members:read", "telling who is in a group", false, []string{"im:chat", "im:chat:readonly"}},
		{"contact:user.basic_profile:readonly", "people's names", false, nil},
		{scopeSelfManage, "checking these scopes", false, nil},
	}
}

// commentScopes let the bot answer mentions in documents' comments. An app that lacks the first hears none, and needs no other.
func commentScopes() []scope {
	return []scope{
		{drive.ScopeCommentRead, "hearing mentions in documents' comments", false, []string{"drive:drive", "drive:drive:readonly"}},
		{drive.ScopeCommentCreate, "answering comments", false, []string{"drive:drive"}},
		{drive.ScopeDocumentRead, "reading the document that a comment is on", false, []string{"docx:document"}},
		{drive.ScopeMetadata, "the title of the document that a comment is on", false, []string{"drive:drive"}},
	}
}

// isAmong reports whether the scope, or a wider one, has been granted.
func (s scope) isAmong(granted map[string]bool) bool {
	return granted[s.name] || slices.ContainsFunc(s.alternatives, func(wider string) bool { return granted[wider] })
}

// Visibility is what a bot's settings need it to see, besides the messages that are addressed to it.
type Visibility struct {
	GroupMessages bool // messages in groups that do not mention it
	Bots          bool // other bots' messages
	Departments   bool // the departments that people belong to
}

// scopes returns the scopes that r needs. All are essential, because without one
// Feishu gives no error and the bot ignores people whom it is configured to answer.
func (r Visibility) scopes() (needed []scope) {
	const allGroupMessages = "im:message.group_msg.include_bot:read"
	need := func(name, setting string, alternatives ...string) {
		needed = append(needed, scope{name: name, neededFor: setting, essential: true, alternatives: alternatives})
	}
	if r.GroupMessages {
		need(api.ScopeGroupMessages, "require_mention: false and group_context", api.ScopeGroupMessages+":readonly", allGroupMessages)
	}
	if r.Bots {
		need("im:message.group_at_msg.include_bot:readonly", "allow_bots", allGroupMessages)
	}
	if r.Departments {
		contacts := []string{"contact:contact:readonly_as_app", "contact:contact:readonly", "contact:contact:access_as_app"}
		need(api.ScopeContacts, "allow_departments", contacts...)
		need(scopeDepartments, "allow_departments", contacts...)
	}
	return needed
}

// knowledgeScopes describes the scopes with which an app reads knowledge bases. None
// is essential, since a base that holds no Bitable, for example, needs none for those.
func knowledgeScopes(names []string) (needed []scope) {
	files := []string{"drive:drive", "drive:drive:readonly"}
	widerByPrefix := map[string][]string{
		"wiki":   {"wiki:wiki", "wiki:wiki:readonly"},
		"space":  files,
		"drive":  files,
		"docx":   {"docx:document"},
		"sheets": append([]string{"sheets:spreadsheet", "sheets:spreadsheet:readonly"}, files...),
		"base":   {"bitable:app", "bitable:app:readonly"},
	}
	for _, name := range names {
		prefix, _, _ := strings.Cut(name, ":")
		needed = append(needed, scope{name: name, neededFor: "reading knowledge bases", alternatives: widerByPrefix[prefix]})
	}
	return needed
}
