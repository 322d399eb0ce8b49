package commands

import (
	"strings"

	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var (
	noConnections    = i18n.Phrase{English: "You have connected nothing.", Chinese: "你还没有连接任何账号或服务。"}
	connectedSince   = i18n.Phrase{English: "- `%s`: connected on %s", Chinese: "- `%s`：连接于 %s"}
	installedSince   = i18n.Phrase{English: "- `%s`: installed on %s", Chinese: "- `%s`：安装于 %s"}
	connectionLapsed = i18n.Phrase{
		English: "- `%s`: connected on %s, and needs connecting again",
		Chinese: "- `%s`：连接于 %s，需要重新连接",
	}
	howToRevoke = i18n.Phrase{
		English: "`/connections revoke name` removes one.",
		Chinese: "发送 `/connections revoke 名称` 可以撤销。",
	}
	noSuchConnection  = i18n.Phrase{English: "You have no connection named %s.", Chinese: "你没有名为 %s 的连接。"}
	connectionRevoked = i18n.Phrase{
		English: "Revoked `%s`. I keep no token for it, and will not use it for you again.",
		Chinese: "已撤销 `%s`。我不再保存它的令牌，也不会再为你使用它。",
	}
)

// runConnections lists or revokes the sender's own connections. Not even an admin can reach another person's.
func runConnections(in *Invocation) error {
	person := connections.Person{Bot: string(in.Bot.Name), ID: string(in.sender())}
	args := strings.Fields(strings.ToLower(in.argument()))
	if len(args) == 0 {
		return in.listConnections(person)
	}
	if len(args) == 2 && (args[0] == "revoke" || args[0] == "撤销") {
		return in.revokeConnection(person, args[1])
	}
	return in.replyUsage()
}

func (in *Invocation) listConnections(person connections.Person) error {
	all, err := in.Tx.Connections(person)
	if err != nil {
		return err
	}
	if len(all) == 0 {
		return in.reply(noConnections)
	}
	var lines []string
	for _, connection := range all {
		phrase := connectedSince
		if connection.Lapsed {
			phrase = connectionLapsed
		} else if connection.Kind == connections.Install {
			phrase = installedSince
		}
		lines = append(lines, in.text(phrase, connection.Name, i18n.FormatTime(connection.Since)))
	}
	return in.replyLines(i18n.Paragraphs(i18n.Lines(lines...), in.text(howToRevoke)))
}

func (in *Invocation) revokeConnection(person connections.Person, name string) error {
	found, err := in.Tx.DeleteConnection(person, name)
	if err != nil {
		return err
	}
	if !found {
		return in.reply(noSuchConnection, i18n.Quote(name))
	}
	if err := in.reply(connectionRevoked, name); err != nil {
		return err
	}
	return in.Tx.Audit(store.AuditRecord{
		Bot:          in.Bot.Name,
		Conversation: in.Conversation.ID,
		Person:       in.sender(),
		Action:       "connection.revoked",
		Subject:      name,
	})
}
