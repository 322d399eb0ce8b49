package feishu

import (
	"cmp"
	"slices"
)

var wikiRefusals = docRefusals{refusal(400, 131005, "not found"), refusal(400, 131006, "permission denied")}

func (s *Server) wikiRoutes() map[string]userRoute {
	return map[string]userRoute{
		"GET /wiki/v2/spaces":                {"wiki:space:retrieve", s.listSpaces},
		"GET /wiki/v2/spaces/get_node":       {"wiki:node:read", s.getNode},
		"GET /wiki/v2/spaces/{token}/nodes":  {"wiki:node:retrieve", s.onDoc("space", MayView, wikiRefusals, s.listNodes)},
		"POST /wiki/v2/spaces/{token}/nodes": {"wiki:node:create", s.onDoc("space", MayEdit, wikiRefusals, s.createNode)},
	}
}

func (s *Server) listSpaces(c *call) (any, *apiError) {
	var spaces []object
	for _, d := range s.docs {
		if d.Type == "space" && d.allows(c, MayView) {
			spaces = append(spaces, object{"space_id": d.Token, "name": d.Title})
		}
	}
	return docPage(c, spaces, 20, 50)
}

// findNode returns the thing that a node holds, or the space if the token is empty.
func (s *Server) findNode(space *Doc, token string) *Doc {
	if token == "" {
		return space
	}
	i := slices.IndexFunc(s.docs, func(d *Doc) bool { return d.node == token && !d.deleted })
	if i < 0 {
		return nil
	}
	return s.docs[i]
}

func (s *Server) describeNode(d *Doc) object {
	space := d
	for space.parent != nil {
		space = space.parent
	}
	return object{
		"space_id": space.Token, "node_token": d.node, "parent_node_token": d.parent.node, "node_type": "origin",
		"obj_token": d.Token, "obj_type": d.Type, "title": d.Title, "obj_edit_time": d.editTime(),
		"has_child": len(s.nodesBelow(d)) > 0,
	}
}

func (s *Server) nodesBelow(parent *Doc) []*Doc {
	return slices.DeleteFunc(s.childrenOf(parent), func(d *Doc) bool { return d.node == "" })
}

func (s *Server) getNode(c *call) (any, *apiError) {
	d := s.findNode(nil, c.URL.Query().Get("token"))
	if d == nil {
		return nil, wikiRefusals.missing
	}
	if !d.allows(c, MayView) {
		return nil, wikiRefusals.denied
	}
	return object{"node": s.describeNode(d)}, nil
}

// listNodes begins with an empty page, as Feishu does when the caller may see none of a page's nodes.
func (s *Server) listNodes(c *call, space *Doc) (any, *apiError) {
	parent := s.findNode(space, c.URL.Query().Get("parent_node_token"))
	if parent == nil {
		return nil, wikiRefusals.missing
	}
	if !c.URL.Query().Has("page_token") {
		return object{"has_more": true, "page_token": "0"}, nil
	}
	var nodes []object
	for _, d := range s.nodesBelow(parent) {
		nodes = append(nodes, s.describeNode(d))
	}
	return docPage(c, nodes, 20, 50)
}

func (s *Server) createNode(c *call, space *Doc) (any, *apiError) {
	var req struct {
		Type     string `json:"obj_type"`
		NodeType string `json:"node_type"`
		Parent   string `json:"parent_node_token"`
		Title    string `json:"title"`
	}
	if c.decode(&req) != nil || req.Type != "docx" || req.NodeType != "origin" {
		return nil, refusal(400, 131002, "param err")
	}
	parent := s.findNode(space, req.Parent)
	if parent == nil {
		return nil, wikiRefusals.missing
	}
	d := s.newDocument(cmp.Or(c.user, c.app.ID), req.Title)
	d.moveTo(parent)
	return object{"node": s.describeNode(d)}, nil
}
