// Package redact removes known secrets from text.
package redact

import (
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	// Mask is the text that replaces a secret.
	Mask = "[redacted]"
	// MinLength is the length in bytes below which a value is ignored: masking "admin" or
	// "1234" everywhere would garble text and give the value away.
	MinLength = 8
	// MaxLearned is how many secrets from [Redactor.Add] are remembered.
	MaxLearned = 4096
)

// Redactor masks secrets, both as they are and in their URL, JSON and base64 encodings.
// It is safe for concurrent use, and redacting never waits for Add.
type Redactor struct {
	index atomic.Pointer[index]

	mu      sync.Mutex
	fixed   []secret
	learned []secret // oldest first
}

type secret struct {
	value string
	forms []string
}

// New returns a Redactor that never forgets the given secrets.
func New(secrets ...string) *Redactor {
	r := &Redactor{}
	r.Keep(secrets...)
	return r
}

// Keep adds secrets that are never forgotten, unlike those of [Redactor.Add].
func (r *Redactor) Keep(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, value := range usable(secrets) {
		if !slices.ContainsFunc(r.fixed, func(s secret) bool { return s.value == value }) {
			r.fixed = append(r.fixed, secret{value, encodedForms(value)})
		}
	}
	r.index.Store(newIndex(slices.Concat(r.fixed, r.learned)))
}

// Add learns more secrets, such as access tokens. Beyond [MaxLearned] it forgets the one added
// longest ago. Adding a secret again renews it, and is cheap.
func (r *Redactor) Add(secrets ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	changed := false
	for _, value := range usable(secrets) {
		if i := slices.IndexFunc(r.learned, func(s secret) bool { return s.value == value }); i >= 0 {
			known := r.learned[i]
			r.learned = append(slices.Delete(r.learned, i, i+1), known)
		} else {
			r.learned = append(r.learned, secret{value, encodedForms(value)})
			changed = true
		}
	}
	if changed {
		r.learned = slices.Delete(r.learned, 0, max(0, len(r.learned)-MaxLearned))
		r.index.Store(newIndex(slices.Concat(r.fixed, r.learned)))
	}
}

// String masks every secret in text. Secrets that overlap become one mask.
func (r *Redactor) String(text string) string {
	return r.index.Load().mask(text, len(text))
}

// Partial is String for a text that is still growing: it also holds back an ending that could
// become a secret. Pass the whole text so far, and use String once it is complete.
func (r *Redactor) Partial(text string) string {
	index := r.index.Load()
	return index.mask(text, index.partialSecretStart(text))
}

// usable trims the values, and returns those of at least MinLength bytes.
func usable(values []string) []string {
	var kept []string
	for _, value := range values {
		value = strings.TrimSpace(value)
		if len(value) >= MinLength {
			kept = append(kept, value)
		}
	}
	return kept
}

// Writer returns a writer that redacts what it passes to w. Each Write is redacted by itself,
// which suits a logger that writes whole entries.
func (r *Redactor) Writer(w io.Writer) io.Writer {
	return writer{r, w}
}

type writer struct {
	redactor *Redactor
	out      io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.out, w.redactor.String(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
