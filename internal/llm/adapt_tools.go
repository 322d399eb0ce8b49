package llm

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.uber.org/zap"

	"gatewayd/internal/transcript"
)

// maxToolProbes bounds the requests of one search for refused tools. It is enough for six among 128.
const maxToolProbes = 80

// toolPosition matches the place of a tool in an error. Gemini lists its functions within a single tool.
var toolPosition = regexp.MustCompile(`(?:tools\[0\]\.function_?[dD]eclarations|tools)[.\[ ](\d+)`)

// adaptTools handles a refusal that the request's tools may have caused. It simplifies their schemas, and then
// leaves out the optional tools that the server still refuses. It reports whether the prompt changed.
func (l *retryLoop) adaptTools(ctx context.Context, key string, failure *Error) bool {
	if failure.Kind != BadRequest || len(l.prompt.Tools) == 0 {
		return false
	}
	switch failure.Objection {
	case ToSchemas:
		return l.addQuirk(flatSchemas) || l.addQuirk(basicSchemas) || l.leaveOutNamedTool(failure) || l.searchTools(ctx, key)
	case "", Unexplained:
		return l.searchTools(ctx, key)
	}
	return false
}

func (l *retryLoop) addQuirk(quirk Quirks) bool {
	return l.changeOptions(func(o *promptOptions) { o.quirks |= quirk })
}

// leaveOutNamedTool leaves out the tool that an error gives by its name or its position.
func (l *retryLoop) leaveOutNamedTool(failure *Error) bool {
	names := strings.Fields(unsafeInName.ReplaceAllString(failure.Detail, " "))
	if match := toolPosition.FindStringSubmatch(failure.Detail); match != nil {
		if i, err := strconv.Atoi(match[1]); err == nil && i < len(l.prompt.Tools) {
			names = append(names, l.prompt.Tools[i].Name)
		}
	}
	for _, name := range names {
		i := slices.IndexFunc(l.completion.req.Tools, func(tool Tool) bool { return tool.Optional && tool.Name == name })
		if i >= 0 {
			l.leaveOut(l.completion.req.Tools[i], failure)
			return l.rebuildWithoutRefusedTools()
		}
	}
	return false
}

func (l *retryLoop) leaveOut(tool Tool, failure *Error) {
	l.refusedTools.add(tool, failure.Detail)
	l.log.Warn("the model's server refuses a tool, which is left out", zap.String("tool", tool.Name), zap.String("cause", failure.Detail))
}

func (l *retryLoop) rebuildWithoutRefusedTools() bool {
	return l.changeOptions(func(o *promptOptions) { o.toolsLeftOut++ })
}

// searchTools finds the refused tools when the error names none, by sending them with a trivial request.
func (l *retryLoop) searchTools(ctx context.Context, key string) bool {
	if !slices.ContainsFunc(l.prompt.Tools, func(tool Tool) bool { return tool.Optional }) {
		return false
	}
	if l.searchedTools || l.refusedTools.searching.Acquire(ctx, 1) != nil {
		return false
	}
	defer l.refusedTools.searching.Release(1)
	if l.rebuildWithoutRefusedTools() { // another turn has just made the search
		return true
	}
	l.searchedTools = true

	search := toolSearch{loop: l, key: key, probesLeft: maxToolProbes}
	suspects := slices.DeleteFunc(l.refusedTools.removeFrom(l.completion.req.Tools), func(tool Tool) bool { return !tool.Optional })
	failure := search.probe(ctx, suspects)
	if failure == nil {
		return false // the cause is in the conversation
	}
	if search.probe(ctx, []Tool{{Name: "check", Description: "Does nothing."}}) != nil {
		return false // the server refuses any tool, or any request
	}
	search.bisect(ctx, suspects, failure)
	return l.rebuildWithoutRefusedTools()
}

// A toolSearch is the state of one call of [retryLoop.searchTools].
type toolSearch struct {
	loop       *retryLoop
	key        string
	probesLeft int
}

// bisect leaves out each of the tools that the server refuses by itself. Together they were refused with failure.
func (s *toolSearch) bisect(ctx context.Context, tools []Tool, failure *Error) {
	if len(tools) == 1 {
		s.loop.leaveOut(tools[0], failure)
		return
	}
	for half := range slices.Chunk(tools, (len(tools)+1)/2) {
		if failure := s.probe(ctx, half); failure != nil {
			s.bisect(ctx, half, failure)
		}
	}
}

// probe returns the server's error if it refuses a trivial request with these tools. Any other failure says
// nothing about the tools, and ends the search.
func (s *toolSearch) probe(ctx context.Context, tools []Tool) *Error {
	if s.probesLeft <= 0 || len(tools) == 0 {
		return nil
	}
	s.probesLeft--
	l := s.loop
	req := Request{
		Messages: []transcript.Message{{Role: transcript.RoleUser, Text: "Reply with just: OK"}},
		Tools:    tools, MayBeEmpty: true, Account: l.completion.req.Account,
	}
	prompt := l.buildPrompt(req, promptOptions{quirks: l.options.quirks, maxTokens: l.options.maxTokens})
	_, failure, refused := l.attempt(ctx, req, prompt, s.key)
	if failure != nil && failure.Kind == BadRequest {
		return failure
	}
	if failure != nil || refused != nil {
		s.probesLeft = 0
	}
	return nil
}
