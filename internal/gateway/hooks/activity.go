package hooks

import (
	"strings"

	"gatewayd/internal/chat"
	"gatewayd/internal/gateway/i18n"
)

// shortHash is how many digits of a commit's hash are shown.
const shortHash = 8

// An activity is something that happened in a repository. GitLab's and GitHub's events are both shown as one.
// Its kind and status stay in the sender's own words, by which people know them.
type activity struct {
	repository string
	kind       string
	status     string
	// ref is a branch or a tag.
	ref    string
	author string
	title  string
	url    string
	body   string
	// commits may be fewer than totalCommits.
	commits      []commit
	totalCommits int
	failedJobs   []string
}

// A commit has the same fields in GitLab's pushes and in GitHub's.
type commit struct {
	ID      string `json:"id"`
	Message string `json:"message"`
	URL     string `json:"url"`
}

var failedJobs = i18n.Phrase{English: "Failed jobs: %s", Chinese: "失败的作业：%s"}

func (a activity) describe(language chat.Language) string {
	what := strings.ReplaceAll(a.kind+" "+a.status, "_", " ")
	ref := strings.TrimPrefix(strings.TrimPrefix(a.ref, "refs/heads/"), "refs/tags/")
	var commits []string
	for _, c := range a.commits[:min(len(a.commits), maxListed)] {
		commits = append(commits, link(c.ID[:min(len(c.ID), shortHash)], c.URL)+" "+plain(firstLine(c.Message)))
	}
	title := link(a.title, a.url)
	if title == "" {
		title = plainOrLink(a.url)
	}
	var failures string
	if len(a.failedJobs) > 0 {
		failures = failedJobs.In(language, plain(strings.Join(a.failedJobs, ", ")))
	}
	return i18n.Paragraphs(
		joinParts(bold(a.repository), plain(what), plain(ref), plain(a.author)),
		title, plainBody(a.body), failures,
		list(commits, max(a.totalCommits, len(a.commits)), language))
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}
