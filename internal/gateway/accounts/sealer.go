package accounts

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"gatewayd/internal/connections"
	"gatewayd/internal/workspace"
)

const (
	keyFile = "connections.key"
	keySize = 32
)

// ErrWrongKey means that stored tokens were encrypted with another key than the one in the key file.
var ErrWrongKey = errors.New("stored tokens were encrypted under another key than " + keyFile + " in data_dir: " +
	"every replica needs the same file; if it is lost, people must reconnect")

// A sealer encrypts secrets for storage with AES-256-GCM. Its key is in a file, which it creates when first needed.
type sealer struct {
	dir string

	mu    sync.Mutex
	aead  cipher.AEAD
	keyID string // a fingerprint of the key, and the prefix of everything that it seals
}

// rowID identifies the row that a secret is stored in. It is authenticated
// together with the secret, so a secret that is copied to another row cannot be decrypted.
func rowID(p connections.Person, name string) []byte {
	return fmt.Appendf(nil, "%q %q %q", p.Bot, p.ID, name)
}

func (s *sealer) seal(plain, row []byte) (string, error) {
	if err := s.loadKey(); err != nil {
		return "", err
	}
	return s.keyID + base64.StdEncoding.EncodeToString(s.aead.Seal(nil, nil, plain, row)), nil
}

func (s *sealer) unseal(sealed string, row []byte) ([]byte, error) {
	if err := s.checkKey(sealed); err != nil {
		return nil, err
	}
	raw, err := base64.StdEncoding.DecodeString(sealed[len(s.keyID):])
	if err != nil {
		return nil, fmt.Errorf("a stored token is damaged: %w", err)
	}
	plain, err := s.aead.Open(nil, nil, raw, row)
	if err != nil {
		return nil, fmt.Errorf("a stored token is damaged: %w", err)
	}
	return plain, nil
}

// checkKey returns ErrWrongKey unless the secret was sealed with this key.
func (s *sealer) checkKey(sealed string) error {
	if err := s.loadKey(); err != nil {
		return err
	}
	if !strings.HasPrefix(sealed, s.keyID) {
		return ErrWrongKey
	}
	return nil
}

// loadKey reads the key file once, creating it if it does not exist.
func (s *sealer) loadKey() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.aead != nil {
		return nil
	}
	fresh := make([]byte, keySize)
	rand.Read(fresh)
	text, err := workspace.ReadOrCreate(filepath.Join(s.dir, keyFile), fmt.Appendf(nil, "%x\n", fresh))
	if err != nil {
		return fmt.Errorf("the key for people's tokens: %w", err)
	}
	key, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil || len(key) != keySize {
		return fmt.Errorf("%s in data_dir must hold %d hexadecimal digits", keyFile, 2*keySize)
	}
	block, err := aes.NewCipher(key)
	if err != nil {
		return err
	}
	sum := sha256.Sum256(key)
	s.keyID = fmt.Sprintf("%x:", sum[:4])
	s.aead, err = cipher.NewGCMWithRandomNonce(block)
	return err
}
