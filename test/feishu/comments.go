package feishu

import (
	"slices"
	"strings"
	"time"
)

// repliesInThread is how many replies come with a comment. The rest must be listed.
const repliesInThread = 3

var (
	commentRefusals = docRefusals{refusal(400, 1069307, "not exist"), refusal(403, 1069303, "forbidden")}
	errBadComment   = refusal(400, 1069302, "param error")
)

// Comment is a thread of comments on a document.
type Comment struct {
	ID string

	doc     *Doc
	quote   string // empty for a comment on the whole document
	solved  bool
	replies []commentReply
}

type commentReply struct {
	id, author string
	at         time.Time
	elements   []commentElement
}

type commentElement struct {
	Type string `json:"type"`
	Run  struct {
		Text string `json:"text"`
	} `json:"text_run,omitzero"`
	Person struct {
		ID string `json:"user_id"`
	} `json:"person,omitzero"`
}

func (s *Server) commentRoutes() map[string]userRoute {
	const read, create = "docs:document.comment:read", "docs:document.comment:create"
	on := func(h docHandler) handler {
		return func(c *call) (any, *apiError) {
			return s.onDoc(c.URL.Query().Get("file_type"), MayView, commentRefusals, h)(c)
		}
	}
	return map[string]userRoute{
		"GET /drive/v1/files/{token}/comments":               {read, on(listComments)},
		"POST /drive/v1/files/{token}/comments/batch_query":  {read, on(queryComments)},
		"GET /drive/v1/files/{token}/comments/{id}/replies":  {read, on(listCommentReplies)},
		"POST /drive/v1/files/{token}/comments":              {create, on(createComment)},
		"POST /drive/v1/files/{token}/comments/{id}/replies": {create, on(createCommentReply)},
	}
}

// AddComment begins an empty thread on a passage, or on the whole document if the quote is empty.
func (d *Doc) AddComment(quote string) *Comment {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	return d.addComment(quote)
}

func (d *Doc) addComment(quote string) *Comment {
	m := &Comment{ID: newID("7")[:19], doc: d, quote: quote}
	d.comments = append(d.comments, m)
	return m
}

// Say adds a person's words to the thread, after a mention of each of the bots. An app that may view
// the document gets an event either way, and Say returns the last of those.
func (m *Comment) Say(user, words string, mentioned ...*App) (last *Event) {
	s := m.doc.server
	s.mu.Lock()
	defer s.mu.Unlock()
	elements := make([]commentElement, len(mentioned)+1)
	for i, app := range mentioned {
		elements[i].Type = "person"
		elements[i].Person.ID = app.BotOpenID
	}
	elements[len(mentioned)].Type = "text_run"
	elements[len(mentioned)].Run.Text = words
	return m.add(OpenID(user), elements)
}

func (m *Comment) add(author string, elements []commentElement) (last *Event) {
	reply := commentReply{id: newID("7")[:19], author: author, at: time.Now(), elements: elements}
	m.replies = append(m.replies, reply)
	notice := "add_reply"
	if len(m.replies) == 1 {
		notice = "add_comment"
	}
	for _, app := range m.doc.server.apps {
		if m.doc.rightOf(app.ID) == NoAccess {
			continue
		}
		last = app.publish("drive.notice.comment_add_v1", object{
			"comment_id": m.ID, "reply_id": reply.id,
			"is_mentioned": slices.ContainsFunc(elements, func(e commentElement) bool { return e.Person.ID == app.BotOpenID }),
			"notice_meta": object{
				"file_token": m.doc.Token, "file_type": m.doc.Type, "notice_type": notice,
				"from_user_id": userIDs(author), "to_user_id": userIDs(app.BotOpenID),
			},
		}, app.clock.Retries)
	}
	return last
}

// Resolve marks the thread as resolved, after which it takes no replies.
func (m *Comment) Resolve() {
	m.doc.server.mu.Lock()
	defer m.doc.server.mu.Unlock()
	m.solved = true
}

// CommentsBy returns what the person or bot with this open_id has written in each thread, by the thread's
// quote. Comments on the whole document are under "". A mention shows as "<person>".
func (d *Doc) CommentsBy(openID string) map[string][]string {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	written := map[string][]string{}
	for _, m := range d.comments {
		for _, reply := range m.replies {
			var words strings.Builder
			for _, e := range reply.elements {
				words.WriteString(e.Run.Text)
				if e.Type != "text_run" {
					words.WriteString("<" + e.Type + ">")
				}
			}
			if reply.author == openID {
				written[m.quote] = append(written[m.quote], words.String())
			}
		}
	}
	return written
}

func (m *Comment) describeReplies() (replies []object) {
	for _, r := range m.replies {
		replies = append(replies, object{"reply_id": r.id, "user_id": r.author, "create_time": r.at.Unix(), "content": object{"elements": r.elements}})
	}
	return replies
}

func (d *Doc) describeComments(wanted func(*Comment) bool) (items []object) {
	for _, m := range d.comments {
		if replies := m.describeReplies(); wanted(m) && len(replies) > 0 {
			items = append(items, object{
				"comment_id": m.ID, "quote": m.quote, "is_whole": m.quote == "", "is_solved": m.solved,
				"reply_list": object{"replies": replies[:min(len(replies), repliesInThread)]}, "has_more": len(replies) > repliesInThread,
			})
		}
	}
	return items
}

func listComments(c *call, d *Doc) (any, *apiError) {
	return docPage(c, d.describeComments(func(*Comment) bool { return true }), 50, 100)
}

func queryComments(c *call, d *Doc) (any, *apiError) {
	var req struct {
		IDs []string `json:"comment_ids"`
	}
	if c.decode(&req) != nil || len(req.IDs) == 0 {
		return nil, errBadComment
	}
	return object{"items": d.describeComments(func(m *Comment) bool { return slices.Contains(req.IDs, m.ID) })}, nil
}

func (d *Doc) findComment(c *call) *Comment {
	i := slices.IndexFunc(d.comments, func(m *Comment) bool { return m.ID == c.PathValue("id") })
	if i < 0 {
		return nil
	}
	return d.comments[i]
}

func listCommentReplies(c *call, d *Doc) (any, *apiError) {
	m := d.findComment(c)
	if m == nil {
		return nil, commentRefusals.missing
	}
	return docPage(c, m.describeReplies(), 50, 100)
}

type newCommentReply struct {
	Content struct {
		Elements []commentElement `json:"elements"`
	} `json:"content"`
}

func (r newCommentReply) valid() bool {
	elements := r.Content.Elements
	return len(elements) > 0 && len(elements) <= 100 && !slices.ContainsFunc(elements, func(e commentElement) bool {
		return len([]rune(e.Run.Text)) > 10_000 || strings.ContainsAny(e.Run.Text, "<>") || (e.Type == "text_run" && e.Run.Text == "")
	})
}

func commentAuthor(c *call) string {
	if c.user == "" {
		return c.app.BotOpenID
	}
	return OpenID(c.user)
}

func createComment(c *call, d *Doc) (any, *apiError) {
	var req struct {
		List struct {
			Replies []newCommentReply `json:"replies"`
		} `json:"reply_list"`
	}
	if c.decode(&req) != nil || len(req.List.Replies) != 1 || !req.List.Replies[0].valid() {
		return nil, errBadComment
	}
	m := d.addComment("")
	m.add(commentAuthor(c), req.List.Replies[0].Content.Elements)
	return object{"comment_id": m.ID, "is_whole": true}, nil
}

func createCommentReply(c *call, d *Doc) (any, *apiError) {
	var req newCommentReply
	m := d.findComment(c)
	if m == nil {
		return nil, commentRefusals.missing
	}
	if c.decode(&req) != nil || !req.valid() || m.quote == "" || m.solved {
		return nil, errBadComment
	}
	m.add(commentAuthor(c), req.Content.Elements)
	return object{"reply_id": m.replies[len(m.replies)-1].id}, nil
}
