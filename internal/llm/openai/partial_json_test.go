package openai

import "testing"

func TestPartialJSONAgreesWithAParserAtEveryByte(t *testing.T) {
	for _, text := range []string{` {"a":{"b":"}\"{\\"},"c":[{}]} `, `{}{}`, `{"a":} }`, `}{}`, `[{}]`, `"{}"`} {
		var p partialJSON
		for i := range len(text) {
			p.add(text[i : i+1])
			if want := isObject(text[:i+1]); p.isObject() != want {
				t.Errorf("%s: got %v", text[:i+1], !want)
			}
		}
	}
}
