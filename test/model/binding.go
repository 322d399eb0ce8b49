package model

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
)

// A signature of a thinking block has two halves: a digest of its text, and a digest of what preceded it.
// Claude refuses a block after a change to either.

// sign returns the signature of a thinking block that follows the request's tools and its messages so far.
func (r *Request) sign(thinking string) string {
	prefix := fmt.Sprint(r.Definitions, r.Messages)
	return fmt.Sprintf("%x.%x", sha256.Sum256([]byte(thinking)), sha256.Sum256([]byte(prefix)))
}

// checkSignature checks a thinking block that follows the messages that have been parsed so far.
func (r *Request) checkSignature(b wireBlock) error {
	want := r.sign(b.Thinking)
	ofText, _, _ := strings.Cut(want, ".")
	switch {
	case !strings.HasPrefix(b.Signature, ofText):
		return errors.New("invalid `signature` in `thinking` block")
	case b.Signature != want:
		return errors.New("the `thinking` block is bound to a different conversation")
	}
	return nil
}
