package enrich

import "gatewayd/internal/store"

// HasWork reports whether Prepare could add anything to a message. Plain words in a direct chat are complete as they are.
func HasWork(item store.InboxItem) bool {
	m := item.Message
	return !m.Direct || m.Text == "" || len(m.Attachments) > 0 || m.Quotes != "" || m.Root != "" || m.Platform != nil
}
