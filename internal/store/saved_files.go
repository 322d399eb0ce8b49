package store

import "gatewayd/internal/transcript"

// SavedFiles returns the names of the workspace files that were saved for a conversation, on all branches of its transcript.
// Of the entries that are not public it includes only those of one turn.
func (q Queries) SavedFiles(conversation int64, turn transcript.ID) (names []string, _ error) {
	// The patterns only spare decoding the many entries that name no file.
	candidates := paged(func(last transcript.Entry) ([]transcript.Entry, error) {
		return queryAll(q, scanEntry, `SELECT id, turn, at, body FROM entries WHERE conversation = $1 AND id > $2
			AND (body LIKE '%"path":%' OR body LIKE '%"files":%' OR body LIKE '%.outputs/%' OR body LIKE '%.mcp/%')
			ORDER BY id LIMIT 64`, conversation, last.ID)
	})
	for entry, err := range candidates {
		if err != nil {
			return nil, err
		}
		if entry.Privacy == transcript.Public || entry.Turn == turn {
			names = append(names, entry.SavedFiles()...)
		}
	}
	return names, nil
}
