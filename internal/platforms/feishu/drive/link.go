package drive

import (
	"net/url"
	"regexp"
	"strings"
)

// Type is a kind of thing that a link leads to. Its values are Feishu's own, where Feishu has one.
type Type string

// The types. A wiki or a folder may hold others too, such as "slides" and "mindnote".
const (
	Docx      Type = "docx"
	LegacyDoc Type = "doc"
	Sheet     Type = "sheet"
	Bitable   Type = "bitable"
	File      Type = "file"
	Minutes   Type = "minutes"
	Folder    Type = "folder"
	Wiki      Type = "wiki" // a node, which holds a thing of another type
	Space     Type = "space"
)

// Ref names a thing, and perhaps a part of it.
type Ref struct {
	Type  Type
	Token string
	Tab   string // the id of one tab of a sheet
	Table string // the id of one table of a Bitable
	View  string // the id of a view of that table
}

var (
	linkPath = regexp.MustCompile(
		`/(docx|docs|doc|wiki/settings|wiki/space|wiki|sheets|base|file|drive/folder|minutes|slides|mindnotes)/([A-Za-z0-9]{15,64})`)
	shareLinkPath = regexp.MustCompile(`^/(record|share/base)/`)
	leadingID     = regexp.MustCompile(`^[A-Za-z0-9]+`)

	typesByPath = map[string]Type{
		"docx": Docx, "docs": LegacyDoc, "doc": LegacyDoc, "wiki": Wiki, "wiki/settings": Space, "wiki/space": Space, "sheets": Sheet,
		"base": Bitable, "file": File, "drive/folder": Folder, "minutes": Minutes, "slides": "slides", "mindnotes": "mindnote",
	}
)

// ParseLink reads a link as people paste it. The link is never fetched, so its host does not matter.
func ParseLink(link string) (Ref, error) {
	address, err := url.Parse(strings.Trim(link, " \t\r\n<>"))
	if err != nil {
		return Ref{}, invalid("%.200q is not a link", link)
	}
	if shareLinkPath.MatchString(address.Path) {
		return Ref{}, Invalid("this is a link to a shared form, view or record, which Feishu's API cannot open; ask for the link of the Bitable itself")
	}
	match := linkPath.FindStringSubmatch(address.Path)
	if match == nil {
		return Ref{}, invalid("%.200q is not a link to a Feishu document, wiki page, sheet, Bitable, file, folder or minutes", link)
	}
	query := address.Query()
	return Ref{
		Type:  typesByPath[match[1]],
		Token: match[2],
		Tab:   leadingID.FindString(query.Get("sheet")),
		Table: leadingID.FindString(query.Get("table")),
		View:  leadingID.FindString(query.Get("view")),
	}, nil
}

// Link returns a link to the thing on a site, which is a scheme and a host such as "https://acme.feishu.cn".
func (r Ref) Link(site string) string {
	path := string(r.Type)
	switch r.Type {
	case LegacyDoc:
		path = "docs"
	case Sheet:
		path = "sheets"
	case Bitable:
		path = "base"
	case Folder:
		path = "drive/folder"
	case Space:
		path = "wiki/space"
	case "mindnote":
		path = "mindnotes"
	}
	return site + "/" + path + "/" + r.Token
}

// Site returns the scheme and the host of a link, or "" if it has none.
func Site(link string) string {
	address, err := url.Parse(strings.Trim(link, " \t\r\n<>"))
	if err != nil || address.Host == "" {
		return ""
	}
	return address.Scheme + "://" + address.Host
}
