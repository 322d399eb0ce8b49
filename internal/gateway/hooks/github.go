package hooks

import (
	"cmp"
	"fmt"
)

// A gitHubEvent has the fields that are shown of any of GitHub's events. The kind of event is in a header.
type gitHubEvent struct {
	Action     string `json:"action"`
	Repository struct {
		Name string `json:"full_name"`
	} `json:"repository"`
	Organization gitHubAccount `json:"organization"`
	Sender       gitHubAccount `json:"sender"`

	// A push.
	Ref     string   `json:"ref"`
	Deleted bool     `json:"deleted"`
	Compare string   `json:"compare"`
	Commits []commit `json:"commits"`

	// A commit's status.
	State     string `json:"state"`
	Context   string `json:"context"`
	TargetURL string `json:"target_url"`

	// An event is about one of these.
	PullRequest *gitHubObject `json:"pull_request"`
	Issue       *gitHubObject `json:"issue"`
	Discussion  *gitHubObject `json:"discussion"`
	Release     *gitHubObject `json:"release"`
	WorkflowRun *gitHubObject `json:"workflow_run"`
	WorkflowJob *gitHubObject `json:"workflow_job"`
	CheckRun    *gitHubObject `json:"check_run"`
	CheckSuite  *gitHubObject `json:"check_suite"`
	Deployment  *gitHubObject `json:"deployment_status"`
	Alert       *gitHubObject `json:"alert"`

	// These come beside what they are on.
	Comment *gitHubObject `json:"comment"`
	Review  *gitHubObject `json:"review"`
}

type gitHubAccount struct {
	Login string `json:"login"`
}

type gitHubObject struct {
	Number      int64  `json:"number"`
	Title       string `json:"title"`
	Name        string `json:"name"`
	Tag         string `json:"tag_name"`
	Environment string `json:"environment"`
	Body        string `json:"body"`
	URL         string `json:"html_url"`
	State       string `json:"state"`
	Conclusion  string `json:"conclusion"`
	Branch      string `json:"head_branch"`
	Merged      bool   `json:"merged"`

	// A security alert says what it is about in one of these.
	Advisory struct {
		Summary string `json:"summary"`
	} `json:"security_advisory"`
	Rule struct {
		Description string `json:"description"`
	} `json:"rule"`
	SecretType string `json:"secret_type_display_name"`
}

func describeGitHub(s source) (string, error) {
	var e gitHubEvent
	if err := decodeKnownFields(s.payload, &e); err != nil {
		return "", err
	}
	kind := s.header.Get("X-GitHub-Event")
	if kind == "" {
		return describeJSON(s)
	}
	return e.activity(kind).describe(s.language), nil
}

func (e gitHubEvent) activity(kind string) activity {
	o := cmp.Or(e.PullRequest, e.Issue, e.Discussion, e.Release, e.WorkflowRun, e.WorkflowJob,
		e.CheckRun, e.CheckSuite, e.Deployment, e.Alert, &gitHubObject{})
	a := activity{
		repository: cmp.Or(e.Repository.Name, e.Organization.Login),
		kind:       kind,
		status:     cmp.Or(o.Conclusion, e.Action, e.State),
		ref:        cmp.Or(e.Ref, o.Branch, o.Tag),
		author:     e.Sender.Login,
		title:      cmp.Or(o.Title, o.Name, o.Environment, e.Context, o.Advisory.Summary, o.Rule.Description, o.SecretType),
		url:        cmp.Or(o.URL, e.Compare, e.TargetURL),
		commits:    e.Commits,
	}
	if o.Number != 0 {
		a.title = fmt.Sprintf("#%d %s", o.Number, a.title)
	}
	switch {
	case e.Comment != nil:
		a.body = e.Comment.Body
		a.url = cmp.Or(e.Comment.URL, a.url)
	case e.Review != nil:
		a.status += " " + e.Review.State
		a.body = e.Review.Body
		a.url = cmp.Or(e.Review.URL, a.url)
	case e.Deployment != nil:
		a.status = o.State
	case e.Deleted:
		a.status = "deleted"
	case e.Action == "closed" && o.Merged:
		a.status = "merged"
	case e.Action == "opened" || e.Action == "published":
		a.body = o.Body
	}
	return a
}
