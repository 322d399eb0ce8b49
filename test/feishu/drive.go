package feishu

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// DocSite is the scheme and host of every document's link. Nothing answers there.
const DocSite = "https://acme.feishu.example"

// Right is what someone may do with a document. Each includes the one before.
type Right int

// The rights. Whoever may view a document may also comment on it.
const (
	NoAccess Right = iota
	MayView
	MayEdit
)

// Doc is anything that is kept in the cloud: a document, a spreadsheet, a Bitable, a file, minutes, a folder or a wiki space.
type Doc struct {
	Token, Title string
	Type         string // Feishu's name for it, or "space"

	server  *Server
	owner   string
	rights  map[string]Right // by a person's name or an app's id
	parent  *Doc             // whose rights apply too
	node    string           // its node's token, if it is in a wiki
	edited  time.Time
	deleted bool

	blocks   map[string]object
	data     []byte
	tabs     []*Tab
	tables   []*Table
	comments []*Comment
	answers  map[string]any // to the writes that had a client_token, by that token
}

// docRefusals are how one API says that a document is not there, or not the caller's to use.
type docRefusals struct{ missing, denied *apiError }

var (
	driveRefusals   = docRefusals{refusal(404, 1061003, "not found."), refusal(403, 1061004, "forbidden.")}
	minutesRefusals = docRefusals{refusal(404, 2091002, "resource not found"), refusal(403, 2091005, "permission deny")}

	uuidV4 = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)
)

// driveRoutes returns the calls for documents, which take a person's token or an app's.
func (s *Server) driveRoutes() map[string]userRoute {
	routes := map[string]userRoute{
		"GET /drive/v1/files":                        {"space:document:retrieve", s.listFolder},
		"GET /drive/v1/files/{token}/download":       {"drive:file:download", s.onDoc("file", MayView, driveRefusals, downloadDoc)},
		"POST /drive/v1/metas/batch_query":           {"drive:drive.metadata:readonly", s.queryMetadata},
		"POST /search/v2/doc_wiki/search":            {"search:docs:read", s.searchDocs},
		"GET /minutes/v1/minutes/{token}/transcript": {"minutes:minutes.transcript:export", s.onDoc("minutes", MayView, minutesRefusals, downloadDoc)},
	}
	for _, family := range []map[string]userRoute{s.docxRoutes(), s.wikiRoutes(), s.sheetRoutes(), s.bitableRoutes(), s.commentRoutes()} {
		maps.Copy(routes, family)
	}
	return routes
}

// withAppScopes refuses an app's call if [App.SetScopes] has left out one of the route's scopes.
func withAppScopes(route userRoute) handler {
	return func(c *call) (any, *apiError) {
		for scope := range strings.FieldsSeq(route.scopes) {
			if c.app.scopes != nil && !slices.Contains(c.app.scopes, scope) {
				return nil, errNoScope.withDetail(scope)
			}
		}
		return route.handle(c)
	}
}

func newDocToken() string { return "T" + newID("")[:26] }

func (s *Server) newDoc(kind, owner, title string) *Doc {
	d := &Doc{
		Token: newDocToken(), Title: title, Type: kind,
		server: s, owner: owner, rights: map[string]Right{owner: MayEdit}, edited: time.Now(), answers: map[string]any{},
	}
	s.docs = append(s.docs, d)
	return d
}

// AddDriveFile adds a thing of any type, such as a "file", "minutes", a "folder", a wiki "space", a "sheet" or a "bitable".
// Only its owner may use it. The data is a file's content or the transcript of minutes.
func (s *Server) AddDriveFile(kind, owner, title string, data []byte) *Doc {
	s.mu.Lock()
	defer s.mu.Unlock()
	d := s.newDoc(kind, owner, title)
	d.data = data
	return d
}

// Docs returns the things with this title.
func (s *Server) Docs(title string) []*Doc {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.docs), func(d *Doc) bool { return d.Title != title })
}

// Share sets the right of a person, by name, or of an app, by id. It applies to all that is below d too.
func (d *Doc) Share(who string, right Right) *Doc {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	d.rights[who] = right
	return d
}

// MoveTo puts d in a folder, in a wiki space, or below a thing that is in one.
func (d *Doc) MoveTo(parent *Doc) *Doc {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	d.moveTo(parent)
	return d
}

func (d *Doc) moveTo(parent *Doc) {
	d.parent = parent
	if parent.Type == "space" || parent.node != "" {
		d.node = newDocToken()
	}
}

// SetEdited sets the time of the latest edit.
func (d *Doc) SetEdited(at time.Time) {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	d.edited = at
}

// Delete removes d from every listing, and makes calls for it fail.
func (d *Doc) Delete() {
	d.server.mu.Lock()
	defer d.server.mu.Unlock()
	d.deleted = true
}

// Link returns the link that a person would copy: that of its node, if d is in a wiki.
func (d *Doc) Link() string {
	if d.node != "" {
		return DocSite + "/wiki/" + d.node
	}
	paths := map[string]string{"doc": "docs", "sheet": "sheets", "bitable": "base", "folder": "drive/folder", "space": "wiki/space"}
	return DocSite + "/" + cmp.Or(paths[d.Type], d.Type) + "/" + d.Token
}

func (d *Doc) allows(c *call, needed Right) bool {
	return d.rightOf(cmp.Or(c.user, c.app.ID)) >= needed
}

func (d *Doc) rightOf(who string) Right {
	if d == nil {
		return NoAccess
	}
	return max(d.rights[who], d.parent.rightOf(who))
}

func (d *Doc) editTime() string { return strconv.FormatInt(d.edited.Unix(), 10) }

// openDoc returns the thing of this type and token, if the caller has the right to it.
func (s *Server) openDoc(c *call, kind, token string, needed Right, refusals docRefusals) (*Doc, *apiError) {
	i := slices.IndexFunc(s.docs, func(d *Doc) bool { return d.Token == token && d.Type == kind && !d.deleted })
	if i < 0 {
		return nil, refusals.missing
	}
	if !s.docs[i].allows(c, needed) {
		return nil, refusals.denied
	}
	return s.docs[i], nil
}

type docHandler func(*call, *Doc) (any, *apiError)

func (s *Server) onDoc(kind string, needed Right, refusals docRefusals, h docHandler) handler {
	return func(c *call) (any, *apiError) {
		d, err := s.openDoc(c, kind, c.PathValue("token"), needed, refusals)
		if err != nil {
			return nil, err
		}
		result, err := h(c, d)
		if err == nil && needed == MayEdit {
			d.edited = time.Now()
		}
		return result, err
	}
}

// once applies a write, unless its client_token has been seen before. It then gives the first answer again.
func (d *Doc) once(c *call, badToken *apiError, apply func() (any, *apiError)) (any, *apiError) {
	token := c.URL.Query().Get("client_token")
	if token != "" && !uuidV4.MatchString(token) {
		return nil, badToken
	}
	if answer, seen := d.answers[token]; seen {
		return answer, nil
	}
	answer, err := apply()
	if err == nil && token != "" {
		d.answers[token] = answer
	}
	return answer, err
}

// docPage returns the page of items that a call asks for.
func docPage(c *call, items []object, defaultSize, maxSize int) (object, *apiError) {
	size, _ := strconv.Atoi(c.URL.Query().Get("page_size"))
	start, _ := strconv.Atoi(c.URL.Query().Get("page_token"))
	if size < 0 || size > maxSize || start < 0 || start > len(items) {
		return nil, invalidField("page_size")
	}
	end := min(start+cmp.Or(size, defaultSize), len(items))
	return object{"items": items[start:end], "has_more": end < len(items), "page_token": strconv.Itoa(end), "total": len(items)}, nil
}

func (s *Server) childrenOf(parent *Doc) []*Doc {
	return slices.DeleteFunc(slices.Clone(s.docs), func(d *Doc) bool { return d.parent != parent || d.deleted })
}

func downloadDoc(_ *call, d *Doc) (any, *apiError) { return File{Name: d.Title, Data: d.data}, nil }

func (s *Server) listFolder(c *call) (any, *apiError) {
	folder, err := s.openDoc(c, "folder", c.URL.Query().Get("folder_token"), MayView, driveRefusals)
	if err != nil {
		return nil, err
	}
	var files []object
	for _, d := range s.childrenOf(folder) {
		files = append(files, object{"token": d.Token, "type": d.Type, "name": d.Title, "url": d.Link(), "modified_time": d.editTime()})
	}
	page, err := docPage(c, files, 100, 200)
	return object{"files": page["items"], "has_more": page["has_more"], "next_page_token": page["page_token"]}, err
}

func (s *Server) queryMetadata(c *call) (any, *apiError) {
	var req struct {
		Docs []struct {
			Token string `json:"doc_token"`
			Type  string `json:"doc_type"`
		} `json:"request_docs"`
		WithURL bool `json:"with_url"`
	}
	if c.decode(&req) != nil || len(req.Docs) == 0 || len(req.Docs) > 200 {
		return nil, invalidField("request_docs")
	}
	var found, failed []object
	for _, asked := range req.Docs {
		d, err := s.openDoc(c, asked.Type, asked.Token, MayView, docRefusals{refusal(200, 970005, ""), refusal(200, 970003, "")})
		if err != nil {
			failed = append(failed, object{"token": asked.Token, "code": err.code})
			continue
		}
		meta := object{"doc_token": d.Token, "doc_type": d.Type, "title": d.Title, "owner_id": OpenID(d.owner), "latest_modify_time": d.editTime()}
		if req.WithURL {
			meta["url"] = d.Link()
		}
		found = append(found, meta)
	}
	return object{"metas": found, "failed_list": failed}, nil
}

func (s *Server) searchDocs(c *call) (any, *apiError) {
	var req struct {
		Query string    `json:"query"`
		Docs  *struct{} `json:"doc_filter"`
		Wiki  *struct{} `json:"wiki_filter"`
		Size  int       `json:"page_size"`
	}
	if c.user == "" {
		return nil, errBadUserToken
	}
	if c.decode(&req) != nil || len([]rune(req.Query)) > 50 || req.Size > 20 || (req.Docs == nil && req.Wiki == nil) {
		return nil, errBadField
	}
	highlight := strings.NewReplacer(req.Query, "<h>"+req.Query+"</h>")
	var units []object
	for _, d := range s.docs {
		text := d.outline()
		filtered := (d.node == "" && req.Docs == nil) || (d.node != "" && req.Wiki == nil)
		if d.deleted || filtered || !d.allows(c, MayView) || !strings.Contains(d.Title+"\n"+text, req.Query) {
			continue
		}
		units = append(units, object{
			"title_highlighted":   highlight.Replace(d.Title),
			"summary_highlighted": highlight.Replace(string([]rune(text)[:min(len([]rune(text)), 80)])),
			"result_meta": object{
				"token": d.Token, "url": d.Link(), "doc_types": strings.ToUpper(d.Type), "owner_name": d.owner, "update_time": d.edited.Unix(),
			},
		})
	}
	size := min(len(units), cmp.Or(req.Size, 15))
	return object{"res_units": units[:size], "total": len(units), "has_more": size < len(units)}, nil
}
