package commands

import (
	"errors"
	"strings"

	"gatewayd/internal/connections"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/store"
)

var (
	helpConnections = i18n.Phrase{English: "List the accounts and servers you have connected, or revoke one", Chinese: "查看或撤销你已连接的账号和服务"}
	noConnections   = i18n.Phrase{English: "You have connected nothing.", Chinese: "你还没有连接任何账号或服务。"}
	connectedSince  = i18n.Phrase{English: "- `%s`: connected on %s", Chinese: "- `%s`：连接于 %s"}
	installedSince  = i18n.Phrase{English: "- `%s`: installed on %s", Chinese: "- `%s`：安装于 %s"}
	connectionEnded = i18n.Phrase{English: "- `%s`: connected on %s, and needs connecting again", Chinese: "- `%s`：连接于 %s，需要重新连接"}
	howToRevoke     = i18n.Phrase{English: "`/connections revoke name` removes one.", Chinese: "发送 `/connections revoke 名称` 可以撤销。"}
	noSuchName      = i18n.Phrase{English: "You have no connection named %s.", Chinese: "你没有名为 %s 的连接。"}
	revokedName     = i18n.Phrase{
		English: "Revoked `%s`. I keep no token for it, and will not use it for you again.",
		Chinese: "已撤销 `%s`。我不再保存它的令牌，也不会再为你使用它。"}
)

// manageConnections only ever concerns the sender's own.
func manageConnections(c *Call) error {
	person := connections.Person{Bot: string(c.Bot.Name), ID: string(c.sender())}
	switch args := strings.Fields(strings.ToLower(c.argument())); {
	case len(args) == 0:
		return c.listConnections(person)
	case len(args) == 2 && (args[0] == "revoke" || args[0] == "撤销"):
		return c.revokeConnection(person, args[1])
	}
	return c.misused()
}

func (c *Call) listConnections(person connections.Person) error {
	held, err := c.Tx.Connections(person)
	if err != nil {
		return err
	} else if len(held) == 0 {
		return c.say(noConnections)
	}
	var lines []string
	for _, h := range held {
		phrase := connectedSince
		if h.Lapsed {
			phrase = connectionEnded
		} else if h.Kind == connections.Install {
			phrase = installedSince
		}
		lines = append(lines, c.word(phrase, h.Name, i18n.FormatTime(h.Since)))
	}
	return c.answer(i18n.Paragraphs(i18n.Lines(lines...), c.word(howToRevoke)))
}

func (c *Call) revokeConnection(person connections.Person, name string) error {
	if found, err := c.Tx.DeleteConnection(person, name); err != nil {
		return err
	} else if !found {
		return c.say(noSuchName, i18n.Quote(name))
	}
	return errors.Join(c.say(revokedName, name), c.Tx.Audit(store.Audit{
		Bot: c.Bot.Name, Conversation: c.Conversation.ID, Person: c.sender(), Action: "connection.revoked", Subject: name,
	}))
}
