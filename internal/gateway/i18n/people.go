package i18n

import "gatewayd/internal/chat"

// Who identifies a person in Markdown. The id is always there, since anyone can take any name.
func Who(p chat.Person) string {
	if p.Name == "" {
		return "`" + string(p.ID) + "`"
	}
	return Quote(p.Name) + " (`" + string(p.ID) + "`)"
}
