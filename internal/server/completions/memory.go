package completions

import (
	"io"
	"net/http"
	"time"

	"gatewayd/internal/memlimit"
)

const (
	// memoryPerByte is the memory that one byte of a request takes while it is decoded: the decoder's buffer, which
	// grows by doubling, the strings, and the pictures' bytes. The turn then keeps only a share for its text.
	memoryPerByte = 6
	// likelyText is the most text that a request is expected to have. The rest of a larger body is usually pictures.
	likelyText = 2 << 20
	// readTimeout is how long a client has to send the next part of its body.
	readTimeout = time.Minute
)

// takeShares waits until there is memory for the turn and for decoding the request, whose body meanwhile
// stays with the client. It fails only if the client has gone.
func (s *Service) takeShares(w http.ResponseWriter, r *http.Request) (turn, decoding *memlimit.Share, err error) {
	declared := max(r.ContentLength, 1)
	if declared > maxBody {
		declared = 1 // it is refused unread
	}
	// The server's own deadline began with the request, and must not count the wait.
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // it fails only for a test's recorder
	budget := s.Gateway.Memory()
	turn, err = budget.Turns.Take(r.Context(), 2*min(declared, likelyText))
	if err != nil {
		return nil, nil, err
	}
	decoding = budget.Work.NewShare()
	if err := decoding.Cover(r.Context(), memoryPerByte*declared); err != nil {
		turn.Release()
		return nil, nil, err
	}
	r.Body = io.NopCloser(decoding.Reader(r.Context(), timedBody{w, r.Body}, memoryPerByte))
	return turn, decoding, nil
}

// A timedBody gives each read a deadline of its own.
type timedBody struct {
	w    http.ResponseWriter
	body io.Reader
}

func (b timedBody) Read(p []byte) (int, error) {
	controller := http.NewResponseController(b.w)
	_ = controller.SetReadDeadline(time.Now().Add(readTimeout))
	defer func() { _ = controller.SetReadDeadline(time.Time{}) }()
	return b.body.Read(p)
}
