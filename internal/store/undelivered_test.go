package store

import (
	"math"
	"testing"
	"time"

	"gatewayd/internal/chat"
)

func TestAFailedNoticeOfAnEarlierReleaseIsNeitherListedNorSentAgain(t *testing.T) {
	s := openAt(t, t.TempDir())
	for _, key := range []string{"answer", NoticeKeyPrefix + "answer"} {
		commit(t, s, func(tx *Tx) error {
			return tx.KeepUndelivered(OutboxReply{Bot: "main", Key: key, Lane: "x", Parts: []chat.Part{{Text: key}}, Created: tx.Now()})
		})
	}
	q := s.Read(t.Context())
	listed, err := q.UndeliveredReplies(RecordFilter{}, math.MaxInt64, 10)
	check(t, err)
	backlogs, err := q.Undelivered()
	check(t, err)
	var resent int
	commit(t, s, func(tx *Tx) (err error) {
		resent, err = tx.Resend("main", 0, time.UnixMilli(1))
		return err
	})
	if len(listed) != 1 || backlogs[0].Count != 1 || resent != 1 {
		t.Errorf("%d replies are listed, %d counted and %d sent again, want 1 each", len(listed), backlogs[0].Count, resent)
	}
}
