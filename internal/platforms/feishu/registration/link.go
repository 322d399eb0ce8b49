package registration

import "net/url"

// larkLink returns the form of a confirmation link that Lark's own command-line tool shows.
// Lark's clients call the link that the server gives expired, however new it is.
func larkLink(link string) string {
	u, err := url.Parse(link)
	if err != nil {
		return link
	}
	u.Path = "/page/cli"
	if u.Host == "open.feishu.cn" {
		u.Host = "open.larksuite.com"
	}
	return u.String()
}
