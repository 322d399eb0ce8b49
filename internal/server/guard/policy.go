package guard

import (
	"crypto/sha256"
	"crypto/subtle"
	"slices"

	"gatewayd/internal/chat"
	"gatewayd/internal/server/login"
	"gatewayd/internal/store"
)

type digest = [sha256.Size]byte

// A policy is the configuration in force. It never changes: a reload makes another.
type policy struct {
	tokens   []tokenHolder // of http.token, and of each key
	members  []Member
	provider login.Provider // nil without http.login
	proxies  proxies
}

type tokenHolder struct {
	token     digest
	principal Principal
}

func newPolicy(token string, config Config, provider login.Provider) *policy {
	p := &policy{members: config.Members, provider: provider}
	p.addToken(token, chat.Person{ID: chat.Operator}, Assignment{Role: Admin})
	for _, key := range config.Keys {
		p.addToken(key.Token, chat.Person{ID: chat.KeyID(key.Name), Name: key.Name}, key.Assignment)
	}
	for _, proxy := range config.TrustedProxies {
		trusted, _ := parseRange(proxy) // Config.Check has refused any that is faulty
		p.proxies = append(p.proxies, trusted)
	}
	return p
}

func (p *policy) addToken(token string, holder chat.Person, assignment Assignment) {
	p.tokens = append(p.tokens, tokenHolder{sha256.Sum256([]byte(token)), Principal{Person: holder, Assignments: []Assignment{assignment}}})
}

// holderOf finds a token by its digest, so that the time taken reveals nothing of a token, not even its length.
func (p *policy) holderOf(token digest) (Principal, bool) {
	for _, holder := range p.tokens {
		if subtle.ConstantTimeCompare(token[:], holder.token[:]) == 1 {
			return holder.principal, true
		}
	}
	return Principal{}, false
}

// ownerOf returns whose a session is, and the credential that they would log in with now: the digest
// of a token, or the id of the sign-in provider. It reports false if the configuration gives them no role.
func (p *policy) ownerOf(s store.Session) (owner Principal, credential []byte, found bool) {
	for _, holder := range p.tokens {
		if holder.principal.ID == s.Person.ID {
			return holder.principal, holder.token[:], true
		}
	}
	if p.provider == nil {
		return Principal{}, nil, false
	}
	owner = Principal{Person: s.Person, Assignments: assignmentsOf(p.members, s.Person.ID, s.Groups)}
	return owner, []byte(p.provider.ID()), len(owner.Assignments) > 0
}

// namedGroups returns those of a person's groups that have a role. A session stores no others.
func (p *policy) namedGroups(groups []string) []string {
	var named []string
	for _, member := range p.members {
		if slices.Contains(groups, member.ID) {
			named = append(named, member.ID)
		}
	}
	return named
}
