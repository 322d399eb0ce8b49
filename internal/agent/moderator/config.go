package moderator

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"gatewayd/internal/moderation"
	"gatewayd/internal/tools"
)

const (
	maxWordFileBytes = 16 << 20
	// maxWordLength is in characters. Anything longer is most likely a list with a separator that is not known here.
	maxWordLength = 200
)

// Config says what is kept from an agent's models, and from the people whom it answers.
type Config struct {
	Mask []string `mapstructure:"mask" oneof:"cn_id phone bank_card email"`
	// MaskExcept holds numbers and addresses that are not masked, such as the help desk's.
	MaskExcept     []string `mapstructure:"mask_except"`
	BlockWords     []string `mapstructure:"block_words"`
	BlockWordsFile string   `mapstructure:"block_words_file"`

	// URL is the whole URL of a service that speaks OpenAI's moderations protocol.
	URL     string        `mapstructure:"url" format:"url"`
	APIKey  string        `mapstructure:"api_key" secret:"true"`
	Timeout time.Duration `mapstructure:"timeout" default:"5s" min:"100ms" max:"1m"`
	// FailOpen lets text pass while the service gives no verdict.
	FailOpen bool `mapstructure:"fail_open"`
}

// Validate reports the faults that the fields' tags cannot express.
func (c Config) Validate(fault func(key, cause, fix string)) {
	for _, word := range c.BlockWords {
		if moderation.IsBlank(word) {
			fault("block_words", fmt.Sprintf("%q has only spacing, which is ignored, so it blocks nothing", word), "remove it")
		}
	}
	if _, err := c.wordsInFile(); err != nil {
		fault("block_words_file", err.Error(), "name a text file with one word or phrase on each line")
	}
	if c.URL == "" && (c.APIKey != "" || c.FailOpen) {
		fault("url", "is missing", "give the service's whole URL, such as http://localhost:8000/v1/moderations")
	}
}

// Masker returns the masker that c describes.
func (c Config) Masker() moderation.Masker {
	masker := moderation.Masker{Except: c.MaskExcept}
	for _, kind := range c.Mask {
		masker.Kinds = append(masker.Kinds, moderation.Kind(kind))
	}
	return masker
}

func (c Config) wordsInFile() ([]string, error) {
	if c.BlockWordsFile == "" {
		return nil, nil
	}
	file, err := os.Open(c.BlockWordsFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxWordFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxWordFileBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", maxWordFileBytes>>20)
	}
	encoding, err := tools.DetectEncoding(data)
	if err != nil {
		return nil, err
	}
	data, err = encoding.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(data) {
		return nil, errors.New("a part of it is not in the encoding of the rest; save it as UTF-8")
	}
	return parseWords(string(data))
}

// parseWords reads a list whose words are separated by line ends, commas or the like. A line that begins with "# " is a comment.
func parseWords(text string) (words []string, err error) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line == "#" || strings.HasPrefix(line, "# ") {
			continue
		}
		for field := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(",，、;；|\t", r) }) {
			word := strings.Trim(strings.TrimSpace(field), `"`) // as a spreadsheet quotes a cell
			if utf8.RuneCountInString(word) > maxWordLength {
				return nil, fmt.Errorf("the entry that begins %.20q is longer than %d characters", word, maxWordLength)
			}
			if !moderation.IsBlank(word) {
				words = append(words, word)
			}
		}
	}
	return words, nil
}
