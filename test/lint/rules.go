//go:build ruleguard

// Package lint holds the project's own lint rules. golangci-lint runs them through ruleguard.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

// sideEffectInHeader allows only a declaration before the condition of an if or a switch.
func sideEffectInHeader(m dsl.Matcher) {
	m.Match(
		`if $init; $_ { $*_ }`,
		`if $init; $_ { $*_ } else { $*_ }`,
		`if $init; $_ { $*_ } else if $*_ { $*_ }`,
		`switch $init; { $*_ }`,
		`switch $init; $_ { $*_ }`,
	).
		Where(!m["init"].Text.Matches(`^[\w, ]+ := `)).
		At(m["init"]).
		Report("move this statement out of the header, to a line of its own")
}

func mixedCondition(m dsl.Matcher) {
	m.Match(`$_ && $_ || $_`, `$_ || $_ && $_`).
		Report("put brackets around the && beside ||, or name the condition")
}

// statementsInJoin keeps a transaction's statements out of errors.Join, which runs each of them whatever came before.
func statementsInJoin(m dsl.Matcher) {
	m.Match(`errors.Join($*_, tx.$_($*_), $*_)`, `errors.Join($*_, $_($*_, tx, $*_), $*_)`).
		Report("return at the first error; errors.Join is for clean-ups")
}

func ownTransport(m dsl.Matcher) {
	m.Match(`http.Transport{$*_}`, `websocket.Dialer{$*_}`, `http.DefaultTransport`).
		Where(m.File().PkgPath.Matches(`^gatewayd/internal/`) &&
			!m.File().PkgPath.Matches(`/outbound$`) &&
			!m.File().Name.Matches(`_test\.go$`)).
		Report("start from the transport or dialer of package outbound")
}

func zeroTimer(m dsl.Matcher) {
	m.Match(`time.NewTimer($d)`, `time.After($d)`, `time.AfterFunc($d, $_)`).
		Where(m["d"].Const && m["d"].Value.Int() == 0).
		Report("do the work without a timer; on the fake clock, one that is already due can crash the race detector")
}
