package inbox

import (
	"context"
	"slices"
	"time"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/approvals"
	"gatewayd/internal/gateway/bots"
	"gatewayd/internal/gateway/commands"
	"gatewayd/internal/gateway/i18n"
	"gatewayd/internal/gateway/questions"
	"gatewayd/internal/redact"
	"gatewayd/internal/store"
	"gatewayd/internal/tracing"
)

const (
	// maxWaiting bounds the messages that wait in one conversation.
	maxWaiting = 100
	// staleAfter is the age at which a command is refused, since its sender may no longer want it.
	staleAfter = time.Hour
)

// What a person is told about a message that is refused.
var (
	queueFullNotice = i18n.Phrase{
		English: "This message was refused: %d others are already waiting here. Please send it again once I have caught up.",
		Chinese: "这条消息未被接收：已有 %d 条消息在排队。请等我处理完后再发一次。",
	}
	tooFastNotice = i18n.Phrase{
		English: "You are writing faster than I take messages, so this one was refused. Any more than one every %v will be too, without another notice.",
		Chinese: "你发送得太快，这条消息未被接收。超过每 %v 一条的消息同样不会被接收，且不再提示。",
	}
	tooLongNotice = i18n.Phrase{
		English: "This message was refused: it is over the limit of %d KB. Please send it in parts, or as a file.",
		Chinese: "这条消息未被接收：长度超过了 %d KB 的上限。请分段发送，或以文件形式发送。",
	}
	unreadableNotice = i18n.Phrase{
		English: "Sorry, I cannot read this kind of message. Please send it as text.",
		Chinese: "抱歉，我无法读取这种消息，请改用文字发送。",
	}
	emptyNotice        = i18n.Phrase{English: "I am here. What can I do for you?", Chinese: "我在。有什么可以帮你？"}
	staleCommandNotice = i18n.Phrase{
		English: "I did not run /%s, because it reached me %s after you sent it. Please send it again if you still want it.",
		Chinese: "我没有执行 /%s：它在你发出 %s 之后才送达。如果仍然需要，请再发一次。",
	}
	mistypedNotice = i18n.Phrase{
		English: "That is not a command, so I did nothing. Did you mean `/%s`? `/help all` lists them all.",
		Chinese: "没有这个命令，所以我什么也没做。你是想用 `/%s` 吗？`/help all` 可以列出所有命令。",
	}
	noRightNotice = i18n.Phrase{
		English: "You do not have the right to use /%s here. /whoami shows your rights.",
		Chinese: "你没有权限在这里使用 /%s。用 /whoami 可以查看自己的权限。",
	}
)

// An arrival is one message on its way into the inbox. Only storing its inbox item
// shows that it is a duplicate, and that error rolls back all that was done for it.
type arrival struct {
	bot     *bots.Bot
	limiter *rateLimiter
	message chat.Message
	// isPrompt marks an operator's prompt.
	isPrompt bool
	// command is nil for an ordinary message.
	command  *commands.Command
	argument string
	// suggestion names the command that the message is a misspelling of, if it is one.
	suggestion string

	// language is the sender's. It stays empty for a message that is not for the bot.
	language chat.Language
	// hasAccess says whether the sender may talk to the bot in this chat.
	hasAccess bool
	// conversation stays zero for a message that reaches none.
	conversation store.Conversation
	outcome      outcome
}

func newArrival(bot *bots.Bot, limiter *rateLimiter, m chat.Message, isPrompt bool) *arrival {
	a := &arrival{bot: bot, limiter: limiter, message: redacted(m, bot.Secrets), isPrompt: isPrompt}
	if isPrompt {
		return a
	}
	a.command, a.argument = commands.Parse(bot, a.message)
	if a.command == nil {
		a.suggestion = commands.Suggest(bot, a.message)
	}
	return a
}

// startSpan begins the message's trace. What a group says among itself gets none.
func (a *arrival) startSpan(ctx context.Context) *tracing.Span {
	if !a.bot.IsAddressedBy(a.message) {
		return nil
	}
	return a.bot.Tracer.StartReceive(ctx, string(a.bot.Name), a.bot.Platform, string(a.message.ID))
}

// redacted returns a copy of m without secrets in anything that people wrote.
func redacted(m chat.Message, secrets *redact.Redactor) chat.Message {
	m.Text = secrets.String(m.Text)
	m.Attachments = slices.Clone(m.Attachments)
	for i := range m.Attachments {
		m.Attachments[i].Name = secrets.String(m.Attachments[i].Name)
	}
	if m.Quoted != nil {
		m.Quoted = new(redacted(*m.Quoted, secrets))
	}
	return m
}

// save decides what becomes of the message, and stores its inbox item together with any reply.
func (a *arrival) save(tx *store.Tx) error {
	m := a.message
	var err error
	if a.bot.IsAddressedBy(m) {
		a.language, err = a.senderLanguage(tx)
		if err != nil {
			return err
		}
	}
	if dropped, err := a.dropIfUnwanted(tx); err != nil || dropped {
		return err
	}
	a.conversation, err = a.openConversation(tx)
	if err != nil {
		return err
	}
	if a.command == nil && !a.isPrompt && a.conversation.Turn != 0 {
		a.command = commands.ParseStopWord(m.Text)
	}
	item := a.waitingItem()
	if refused, err := a.refuseIfTooFast(tx, item); err != nil || refused {
		return err
	}
	switch {
	case len(m.Text) > chat.MaxText:
		return a.refuse(tx, tooLong, tooLongNotice, chat.MaxText>>10)
	case a.command != nil:
		return a.saveCommand(tx, item)
	case a.suggestion != "":
		return a.refuse(tx, notACommand, mistypedNotice, a.suggestion)
	case m.Unreadable != "":
		return a.refuse(tx, unreadable, unreadableNotice)
	case m.Direct && isEmpty(m): // in a group, a bare mention may refer to what was sent just before
		return a.refuse(tx, empty, emptyNotice)
	}
	return a.saveOrdinary(tx, item)
}

// saveOrdinary stores a message that is no command. It may be the answer that a turn is waiting for.
func (a *arrival) saveOrdinary(tx *store.Tx, item store.InboxItem) error {
	m := a.message
	use, err := questions.HandleMessage(tx, a.bot, a.conversation.ID, m)
	switch {
	case err != nil:
		return err
	case use == questions.WholeAnswer:
		return a.drop(tx, store.Done, accepted)
	case use == questions.AnswerToJoin:
		item.Mode = store.Interrupt
		return a.enqueue(tx, item)
	}
	hint, err := approvals.HintFor(tx, a.bot, m, a.bot.Language(a.conversation.Language))
	if err != nil {
		return err
	}
	if hint != "" {
		return a.refuseWithText(tx, notACommand, hint)
	}
	if m.Direct && m.Quotes == "" { // a message that follows a group's private answer is read as a reply to it
		item.Message.Quotes, err = tx.UnseenPrivateAnswer(a.conversation, m.Sender.ID)
		if err != nil {
			return err
		}
	}
	return a.enqueue(tx, item)
}

func isEmpty(m chat.Message) bool {
	return m.Text == "" && len(m.Attachments) == 0 && m.Quotes == "" && m.Platform == nil
}

// waitingItem returns the inbox item that the message has if it is not refused.
func (a *arrival) waitingItem() store.InboxItem {
	item := store.InboxItem{
		Bot:          a.bot.Name,
		Conversation: a.conversation.ID,
		State:        store.Waiting,
		Message:      a.message,
		Mode:         a.bot.BusyMode(a.conversation),
		Language:     a.language,
	}
	if a.isPrompt {
		item.Mode = store.Queue
	}
	if a.command != nil {
		item.Command = a.command.Name
		item.Message.Text = a.argument
	}
	item.AnswersInChat = !a.message.Direct && commands.AsksForAnswerHere(item.Message.Text)
	return item
}

// refuseIfTooFast counts the message against its sender's rate limit, and refuses it if they are over it.
func (a *arrival) refuseIfTooFast(tx *store.Tx, item store.InboxItem) (refused bool, err error) {
	if a.command != nil {
		skips, err := a.command.SkipsRateLimit(commands.NewInvocation(tx, a.bot, a.conversation, item))
		if err != nil || skips {
			return false, err
		}
	}
	limit := a.bot.Config.RateLimit
	switch a.limiter.count(tx, limit, a.message) {
	case firstOverLimit:
		return true, a.refuse(tx, tooFast, tooFastNotice, limit.Every)
	case overLimit:
		return true, a.drop(tx, store.Refused, tooFast)
	}
	return false, nil
}

// saveCommand runs a command in the transaction that stores it, so that it overtakes
// any turn. A command that changes the transcript is enqueued instead.
func (a *arrival) saveCommand(tx *store.Tx, item store.InboxItem) error {
	cmd := a.command
	age := tx.Now().Sub(a.message.Created)
	allowed, err := cmd.AllowedTo(tx, a.bot, a.message.Sender.ID)
	switch {
	case err != nil:
		return err
	case !allowed:
		return a.refuse(tx, noRight, noRightNotice, cmd.Name)
	case age > staleAfter && !cmd.Forwards:
		return a.refuse(tx, staleCommand, staleCommandNotice, cmd.Name, age.Round(time.Minute))
	case !cmd.DuringTurn:
		return a.enqueue(tx, item)
	}
	invocation := commands.NewInvocation(tx, a.bot, a.conversation, item)
	if err := cmd.Run(invocation); err != nil {
		return err
	}
	if invocation.Item.Command == "" { // the command passed its argument on as an ordinary message
		return a.enqueue(tx, invocation.Item)
	}
	a.outcome = command
	item.State = store.Done
	return tx.Accept(item)
}

// enqueue stores a waiting item, unless the conversation's queue is full. Storing it makes the conversation
// due, and the turn runner may claim it and begin the turn before tx commits: see [store.Store.Intercept].
func (a *arrival) enqueue(tx *store.Tx, item store.InboxItem) error {
	waiting, err := tx.CountWaiting(a.conversation.ID)
	if err != nil {
		return err
	}
	if waiting >= maxWaiting {
		return a.refuse(tx, queueFull, queueFullNotice, waiting)
	}
	a.outcome = accepted
	if item.Command != "" {
		a.outcome = command
	}
	if err := a.remind(tx, item); err != nil {
		return err
	}
	return tx.Accept(item)
}

// remind tells the sender if the turn ahead of their message is itself waiting.
func (a *arrival) remind(tx *store.Tx, item store.InboxItem) error {
	c, m := a.conversation, a.message
	if c.Turn == 0 || c.Stopping || m.Sender.IsBot || m.Anchor != "" {
		return nil
	}
	return a.bot.Waits.Remind(tx, c, item, a.bot.Language(c.Language))
}

// drop records that the message was seen and why it goes no further. It does not store what the message said.
func (a *arrival) drop(tx *store.Tx, state store.InboxState, reason outcome) error {
	a.outcome = reason
	return tx.Accept(store.InboxItem{
		Bot:          a.bot.Name,
		Conversation: a.conversation.ID,
		State:        state,
		Reason:       string(reason),
		Message:      a.message.Envelope(),
		Language:     a.language,
	})
}

// refuse drops the message and tells its sender why.
func (a *arrival) refuse(tx *store.Tx, reason outcome, notice i18n.Phrase, args ...any) error {
	return a.refuseWithText(tx, reason, notice.In(a.bot.Language(a.conversation.Language), args...))
}

func (a *arrival) refuseWithText(tx *store.Tx, reason outcome, text string) error {
	if err := a.drop(tx, store.Refused, reason); err != nil {
		return err
	}
	return a.bot.Outbox.Post(tx, a.conversation.ID, chat.Reply{
		To:       a.message.ReplyAddress(),
		Language: a.bot.Language(a.conversation.Language),
		Text:     text,
	})
}
