package drive

import (
	"context"
	"fmt"
	"net/url"
	"time"
)

// Item is a node of a wiki or an entry of a folder.
type Item struct {
	// Ref is what the item holds. For a wiki node that is the document, and not the node.
	Ref    Ref
	Title  string
	Edited time.Time
	// URL is empty if Feishu gave none. [Item.Link] always has one.
	URL string
	// Node and Space are set for a node of a wiki.
	Node, Space string
	// HasChildren is set for a folder, and for a node that has nodes below it.
	HasChildren bool
	// Shortcut means that the item only points to a thing that is kept elsewhere.
	Shortcut bool
}

// Link returns the item's link. The site is as for [Ref.Link].
func (i Item) Link(site string) string {
	switch {
	case i.URL != "":
		return i.URL
	case i.Node != "":
		return Ref{Type: Wiki, Token: i.Node}.Link(site)
	default:
		return i.Ref.Link(site)
	}
}

type wikiNode struct {
	Space    string `json:"space_id"`
	Token    string `json:"node_token"`
	NodeType string `json:"node_type"`
	Object   string `json:"obj_token"`
	Type     Type   `json:"obj_type"`
	Title    string `json:"title"`
	HasChild bool   `json:"has_child"`
	Edited   string `json:"obj_edit_time"`
	URL      string `json:"url"`
}

func (n wikiNode) item() Item {
	return Item{
		Ref: Ref{Type: n.Type, Token: n.Object}, Title: n.Title, Edited: unixSeconds(n.Edited), URL: n.URL,
		Node: n.Token, Space: n.Space, HasChildren: n.HasChild, Shortcut: n.NodeType == "shortcut",
	}
}

// Resolve returns what a wiki node holds, with the tab or table that ref names. For any other ref it makes no call.
func (c Client) Resolve(ctx context.Context, ref Ref) (Item, error) {
	if ref.Type != Wiki {
		return Item{Ref: ref, HasChildren: ref.Type == Folder || ref.Type == Space}, nil
	}
	var data struct {
		Node wikiNode `json:"node"`
	}
	if err := c.Caller.Call(ctx, get(ScopeNodeRead, "/wiki/v2/spaces/get_node", url.Values{"token": {ref.Token}}), &data); err != nil {
		return Item{}, err
	}
	item := data.Node.item()
	ref.Type = item.Ref.Type
	ref.Token = item.Ref.Token
	item.Ref = ref
	return item, nil
}

// Spaces lists the wiki spaces that the caller belongs to. An app belongs to none until it is added to one.
func (c Client) Spaces(ctx context.Context) ([]Item, error) {
	type space struct {
		ID   string `json:"space_id"`
		Name string `json:"name"`
	}
	spaces, err := listAll[space](ctx, c, get(ScopeSpaceList, "/wiki/v2/spaces", nil), 50)
	var items []Item
	for _, s := range spaces {
		items = append(items, Item{Ref: Ref{Type: Space, Token: s.ID}, Title: s.Name, HasChildren: true})
	}
	return items, err
}

// Children lists what is directly below a space, a node or a folder.
func (c Client) Children(ctx context.Context, parent Item) ([]Item, error) {
	switch {
	case !parent.HasChildren:
		return nil, nil
	case parent.Node != "":
		return c.nodes(ctx, parent.Space, url.Values{"parent_node_token": {parent.Node}})
	case parent.Ref.Type == Space:
		return c.nodes(ctx, parent.Ref.Token, nil)
	default:
		return c.folder(ctx, parent.Ref.Token)
	}
}

func (c Client) nodes(ctx context.Context, space string, query url.Values) ([]Item, error) {
	nodes, err := listAll[wikiNode](ctx, c, get(ScopeNodeList, "/wiki/v2/spaces/"+url.PathEscape(space)+"/nodes", query), 50)
	var items []Item
	for _, node := range nodes {
		items = append(items, node.item())
	}
	return items, err
}

// folder lists a folder. Its pages have other field names than those of every other list.
func (c Client) folder(ctx context.Context, token string) ([]Item, error) {
	var items []Item
	query := url.Values{"folder_token": {token}, "page_size": {"200"}}
	for range maxPages {
		var data struct {
			Files []struct {
				Token    string `json:"token"`
				Type     Type   `json:"type"`
				Name     string `json:"name"`
				URL      string `json:"url"`
				Modified string `json:"modified_time"`
			} `json:"files"`
			More bool   `json:"has_more"`
			Next string `json:"next_page_token"`
		}
		if err := c.Caller.Call(ctx, get(ScopeFolderList, "/drive/v1/files", query), &data); err != nil {
			return nil, err
		}
		for _, f := range data.Files {
			items = append(items, Item{
				Ref: Ref{Type: f.Type, Token: f.Token}, Title: f.Name, Edited: unixSeconds(f.Modified), URL: f.URL,
				HasChildren: f.Type == Folder, Shortcut: f.Type == "shortcut",
			})
		}
		if !data.More {
			return items, nil
		}
		query.Set("page_token", data.Next)
	}
	return nil, fmt.Errorf("the folder has more than %d pages", maxPages)
}
