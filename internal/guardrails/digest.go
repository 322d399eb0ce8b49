package guardrails

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"maps"
	"strings"
)

// digest stands in for a text, so that a Guard keeps no arguments and no results.
type digest [16]byte

func (d digest) String() string { return hex.EncodeToString(d[:6]) }

func digestOf(parts ...string) digest {
	var data []byte
	for _, part := range parts {
		data = append(binary.AppendUvarint(data, uint64(len(part))), part...)
	}
	whole := sha256.Sum256(data)
	return digest(whole[:])
}

func callID(call Call) digest { return digestOf(call.Tool, canonical(call.Arguments)) }

// canonical sorts the keys of JSON and normalises its spacing and escapes.
func canonical(arguments string) string {
	arguments = strings.TrimSpace(arguments)
	if arguments == "" {
		return "{}"
	}
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber() // as floats, long ids would collide
	var value any
	if decoder.Decode(&value) != nil || decoder.InputOffset() != int64(len(arguments)) {
		return arguments
	}
	sorted, err := json.Marshal(value)
	if err != nil {
		return arguments
	}
	return string(sorted)
}

// generationSize is how many of the latest keys a boundedMap is sure to hold. It holds at most twice as many.
const generationSize = 4096

// boundedMap is a map that forgets its older half when full. The zero value is ready for use.
type boundedMap[V any] struct {
	current, previous map[digest]V
}

func (m *boundedMap[V]) get(key digest) V {
	if value, ok := m.current[key]; ok {
		return value
	}
	return m.previous[key]
}

func (m *boundedMap[V]) put(key digest, value V) {
	if m.current == nil || len(m.current) == generationSize {
		m.previous = m.current
		m.current = map[digest]V{}
	}
	m.current[key] = value
}

// clone returns a copy that can be changed by itself. The older half is shared, since it never changes.
func (m *boundedMap[V]) clone() boundedMap[V] {
	return boundedMap[V]{current: maps.Clone(m.current), previous: m.previous}
}

func increment(counts *boundedMap[int], key digest) int {
	n := counts.get(key) + 1
	counts.put(key, n)
	return n
}
