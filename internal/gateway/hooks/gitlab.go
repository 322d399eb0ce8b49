package hooks

import (
	"cmp"
	"fmt"
	"strings"
)

// A gitLabEvent has the fields that are shown of any of GitLab's events. Each kind fills some of them.
type gitLabEvent struct {
	Kind    string `json:"object_kind"`
	Project struct {
		Path string `json:"path_with_namespace"`
		Name string `json:"name"`
		URL  string `json:"web_url"`
	} `json:"project"`
	User struct {
		Name string `json:"name"`
	} `json:"user"`
	Object gitLabObject `json:"object_attributes"`

	// A push.
	UserName     string   `json:"user_name"`
	Ref          string   `json:"ref"`
	After        string   `json:"after"`
	Commits      []commit `json:"commits"`
	TotalCommits int      `json:"total_commits_count"`

	// What a comment is on.
	MergeRequest gitLabObject `json:"merge_request"`
	Issue        gitLabObject `json:"issue"`

	// A pipeline.
	Commit commit `json:"commit"`
	Jobs   []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"builds"`

	// A job.
	ProjectName string `json:"project_name"`
	JobName     string `json:"build_name"`
	JobStatus   string `json:"build_status"`

	// A deployment.
	Environment   string `json:"environment"`
	Status        string `json:"status"`
	DeployableURL string `json:"deployable_url"`

	// A release.
	Action string `json:"action"`
	Name   string `json:"name"`
	URL    string `json:"url"`
}

type gitLabObject struct {
	ID           int64  `json:"id"`
	Number       int64  `json:"iid"`
	Title        string `json:"title"`
	Description  string `json:"description"`
	Note         string `json:"note"`
	URL          string `json:"url"`
	Action       string `json:"action"`
	Status       string `json:"status"`
	State        string `json:"state"`
	Ref          string `json:"ref"`
	SourceBranch string `json:"source_branch"`
	TargetBranch string `json:"target_branch"`
}

// titleWith returns the object's title after its number, such as "!12 Fix the build".
func (o gitLabObject) titleWith(sign string) string {
	if o.Number == 0 {
		return o.Title
	}
	return fmt.Sprintf("%s%d %s", sign, o.Number, o.Title)
}

func describeGitLab(s source) (string, error) {
	var e gitLabEvent
	if err := decodeKnownFields(s.payload, &e); err != nil {
		return "", err
	}
	if e.Kind == "" { // such as the events of a group's members, and system hooks
		return describeJSON(s)
	}
	return e.activity().describe(s.language), nil
}

func (e gitLabEvent) activity() activity {
	o := e.Object
	a := activity{
		repository: cmp.Or(e.Project.Path, e.Project.Name, e.ProjectName),
		kind:       e.Kind,
		status:     cmp.Or(o.Action, o.Status, o.State, e.JobStatus, e.Status, e.Action),
		ref:        cmp.Or(o.Ref, e.Ref),
		author:     cmp.Or(e.User.Name, e.UserName),
		title:      cmp.Or(o.titleWith("#"), e.JobName, e.Environment, e.Name),
		url:        cmp.Or(o.URL, e.DeployableURL, e.URL),
	}
	if o.Action == "open" {
		a.body = o.Description
	}
	switch e.Kind {
	case "push", "tag_push":
		a.commits = e.Commits
		a.totalCommits = e.TotalCommits
		if e.After != "" && strings.Trim(e.After, "0") == "" {
			a.status = "deleted"
		}
	case "merge_request":
		a.title = o.titleWith("!")
		if o.SourceBranch != "" {
			a.ref = o.SourceBranch + " → " + o.TargetBranch
		}
	case "note":
		a.kind = "comment"
		a.title = cmp.Or(e.MergeRequest.titleWith("!"), e.Issue.titleWith("#"), firstLine(e.Commit.Message))
		a.body = o.Note
	case "build":
		a.kind = "job"
	case "pipeline":
		a.title = fmt.Sprintf("#%d %s", o.ID, firstLine(e.Commit.Message))
		a.url = cmp.Or(o.URL, fmt.Sprintf("%s/-/pipelines/%d", e.Project.URL, o.ID))
		for _, job := range e.Jobs {
			if job.Status == "failed" {
				a.failedJobs = append(a.failedJobs, job.Name)
			}
		}
	}
	return a
}
