package replay

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gatewayd/internal/guardrails"
)

// Traits holds the traits of tools, by name.
type Traits map[string]guardrails.Traits

// ParseTraits reads a JSON object that gives each tool a list of traits. An empty list is a tool that writes.
func ParseTraits(data []byte) (Traits, error) {
	var lists map[string][]string
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &lists); err != nil {
		return nil, fmt.Errorf(`expected JSON such as {"search": ["read_only"], "create_event": []}: %w`, err)
	}
	traits := Traits{}
	for tool, names := range lists {
		var t guardrails.Traits
		for _, name := range names {
			switch name {
			case "read_only":
				t.ReadOnly = true
			case "idempotent":
				t.Idempotent = true
			case "poller":
				t.Poller = true
			case "repeatable":
				t.Repeatable = true
			case "sends":
				t.Sends = true
			default:
				return nil, fmt.Errorf("tool %q: %q is not one of read_only, idempotent, poller, repeatable and sends", tool, name)
			}
		}
		traits[tool] = t
	}
	return traits, nil
}

// declaredTraits reads the MCP annotations in a run's list of tools. Recorders put other things under that key too.
func declaredTraits(tools json.RawMessage) Traits {
	var definitions []struct {
		Name        string   `json:"name"`
		Function    function `json:"function"`
		Annotations *struct {
			ReadOnly   bool `json:"readOnlyHint"`
			Idempotent bool `json:"idempotentHint"`
		} `json:"annotations"`
	}
	if json.Unmarshal(tools, &definitions) != nil {
		return nil
	}
	traits := Traits{}
	for _, d := range definitions {
		if hints := d.Annotations; hints != nil {
			traits[cmp.Or(d.Name, d.Function.Name)] = guardrails.Traits{ReadOnly: hints.ReadOnly, Idempotent: hints.Idempotent}
		}
	}
	return traits
}

func traitsOf(tool string, given, declared Traits) guardrails.Traits {
	if traits, ok := given[tool]; ok {
		return traits
	}
	if traits, ok := declared[tool]; ok {
		return traits
	}
	return inferTraits(tool)
}

var (
	readingVerbs = strings.Fields("get list search read find view fetch browse query check lookup describe status 查询 搜索 获取 读取 查看 查找 列出")
	writingVerbs = strings.Fields("create add send insert append forward invite pay transfer update delete remove cancel publish upload " +
		"创建 新建 添加 发送 转发 邀请 支付 转账 更新 删除 取消 发布 预订 预约")
	// These words are nouns too, as in order_status, so they count only in a name that has no other verb.
	writingNouns = strings.Fields("post book order place comment reply schedule reserve purchase")

	nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|` + strings.Join(slices.DeleteFunc(slices.Concat(readingVerbs, writingVerbs), isASCII), "|"))
)

func isASCII(word string) bool { return word[0] < utf8.RuneSelf }

// inferTraits goes by the first verb in a tool's name. A tool such as bash may or
// may not write, so it counts as one that changes things and may be repeated.
func inferTraits(tool string) guardrails.Traits {
	traits := guardrails.Traits{Repeatable: true}
	for _, word := range nameWord.FindAllString(tool, -1) {
		word = strings.ToLower(word)
		switch {
		case slices.Contains(readingVerbs, word):
			return guardrails.Traits{ReadOnly: true}
		case slices.Contains(writingVerbs, word):
			return guardrails.Traits{}
		case slices.Contains(writingNouns, word):
			traits.Repeatable = false
		}
	}
	return traits
}
