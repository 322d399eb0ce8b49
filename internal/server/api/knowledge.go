package api

import (
	"net/http"

	"gatewayd/internal/knowledge"
	"gatewayd/internal/server/rest"
)

func (a *API) knowledgeBases(r *request) (any, error) {
	library := a.Knowledge()
	statuses := []knowledge.Status{}
	for _, base := range library.Bases {
		status, err := library.Status(r.Context(), base)
		if err != nil {
			return nil, err
		}
		statuses = append(statuses, status)
	}
	return list[knowledge.Status]{Items: statuses}, nil
}

type knowledgeResults struct {
	Items []knowledge.Passage `json:"items"`
	// FailedStages names the stages that the search went on without. The causes may quote a server, so they are only logged.
	FailedStages []knowledge.Stage `json:"failed_stages,omitempty"`
}

func (a *API) searchKnowledge(r *request) (any, error) {
	query := r.required("q", r.query("q"))
	base := r.query("base")
	limit := r.count("limit", 6, knowledge.MaxResults)
	if r.err != nil {
		return nil, r.err
	}
	library := a.Knowledge()
	if base != "" && library.Base(base) == nil {
		return nil, rest.Refuse(http.StatusNotFound, "no knowledge base is named %q", base)
	}
	if base != "" {
		library = library.Only(base)
	}
	results, err := library.Search(r.Context(), knowledge.Asker{Operator: true}, query, limit)
	body := knowledgeResults{Items: append([]knowledge.Passage{}, results.Passages...)}
	for _, failure := range results.Failures {
		body.FailedStages = append(body.FailedStages, failure.Stage)
	}
	return body, err
}
