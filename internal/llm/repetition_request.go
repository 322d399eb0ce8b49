package llm

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gatewayd/internal/transcript"
)

// countOfCopies matches the number in requests such as "write it 200 times" and "抄一百遍".
var countOfCopies = regexp.MustCompile(
	`(?i)(\d[\d,]*|hundred|thousand) (?:\w+ )?(?:times|copies|lines|rows)\b|(\d[\d,]*|[十百千万])[零一二两三四五六七八九十百千万]* ?[遍次行份]`)

// mostCopies is more copies than any answer may hold.
const mostCopies = 10_000

// boundsOfWords gives, for the largest unit in a number that is written in words, a count above that number.
var boundsOfWords = map[string]int{
	"十": 100, "百": 1000, "hundred": 1000, "千": mostCopies, "万": mostCopies, "thousand": mostCopies,
}

// requestedCopies returns the most copies of a passage that the messages since the model's last answer may ask for.
func requestedCopies(messages []transcript.Message) (copies int) {
	for _, m := range slices.Backward(messages) {
		if m.Role == transcript.RoleAssistant && len(m.Calls) == 0 {
			break
		}
		if m.Role != transcript.RoleUser || m.Note {
			continue
		}
		for _, match := range countOfCopies.FindAllStringSubmatch(bothEnds(m.Text), -1) {
			copies = max(copies, boundOf(match[1]+match[2]))
		}
	}
	return copies
}

// bothEnds returns the start and the end of a long message, since a request stands before or after what was pasted with it.
func bothEnds(text string) string {
	const size = 1 << 10
	if len(text) <= 2*size {
		return text
	}
	return text[:size] + "\n" + text[len(text)-size:]
}

// boundOf returns a count safely above a number, since models do not count exactly.
func boundOf(number string) int {
	count, err := strconv.Atoi(strings.ReplaceAll(number, ",", ""))
	if err != nil {
		return boundsOfWords[strings.ToLower(number)]
	}
	return 2 * min(count, mostCopies)
}
