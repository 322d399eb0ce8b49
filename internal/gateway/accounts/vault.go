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

// ErrWrongKey reports tokens that were sealed under another key.
var ErrWrongKey = errors.New("stored tokens were encrypted under another key than " + keyFile + " in data_dir: " +
	"every replica needs the same file; if it is lost, people must reconnect")

// A vault seals secrets with AES-256-GCM under the key in a file, which it makes at first need.
type vault struct {
	dir string

	mu   sync.Mutex
	aead cipher.AEAD
	mark string // begins all that this key seals
}

// owner binds a sealed secret to its row, so that it opens in no other.
func owner(p connections.Person, name string) []byte {
	return fmt.Appendf(nil, "%q %q %q", p.Bot, p.ID, name)
}

func (v *vault) seal(plain, owner []byte) (string, error) {
	if err := v.load(); err != nil {
		return "", err
	}
	return v.mark + base64.StdEncoding.EncodeToString(v.aead.Seal(nil, nil, plain, owner)), nil
}

func (v *vault) open(sealed string, owner []byte) ([]byte, error) {
	if err := v.recognise(sealed); err != nil {
		return nil, err
	}
	raw, err := base64.StdEncoding.DecodeString(sealed[len(v.mark):])
	if err == nil {
		raw, err = v.aead.Open(nil, nil, raw, owner)
	}
	if err != nil {
		return nil, fmt.Errorf("a stored token is damaged: %w", err)
	}
	return raw, nil
}

// recognise fails unless this key sealed the secret.
func (v *vault) recognise(sealed string) error {
	err := v.load()
	if err == nil && !strings.HasPrefix(sealed, v.mark) {
		return ErrWrongKey
	}
	return err
}

func (v *vault) load() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.aead != nil {
		return nil
	}
	fresh := make([]byte, keySize)
	rand.Read(fresh)
	text, err := workspace.ReadOrCreate(filepath.Join(v.dir, keyFile), fmt.Appendf(nil, "%x\n", fresh))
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
	v.mark = fmt.Sprintf("%x:", sum[:4])
	v.aead, err = cipher.NewGCMWithRandomNonce(block)
	return err
}
