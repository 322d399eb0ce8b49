package knowledge

import (
	"slices"
	"time"
)

// Config describes one knowledge base.
type Config struct {
	// Paths are folders, which are read with all below them.
	Paths []string `mapstructure:"paths"`
	// Description tells the model what the base holds.
	Description string `mapstructure:"description"`
	// LinkURL is where people can open the files: a file's link is this, followed by its path within its folder.
	LinkURL string `mapstructure:"link_url" format:"url"`
	// SyncInterval is the pause between two looks for changes.
	SyncInterval time.Duration `mapstructure:"sync_interval" default:"1m" min:"1s" max:"24h"`

	EmbeddingModel string `mapstructure:"embedding_model" ref:"models,optional"`
	// RerankURL is the whole URL of a reranker.
	RerankURL    string `mapstructure:"rerank_url" format:"url"`
	RerankModel  string `mapstructure:"rerank_model"`
	RerankAPIKey string `mapstructure:"rerank_api_key" secret:"true"`

	// AllowUsers and AllowDepartments limit the base to these people, in direct chats. If both are empty it is open to all.
	AllowUsers       []string `mapstructure:"allow_users"`
	AllowDepartments []string `mapstructure:"allow_departments"`
}

// Validate reports the faults that the fields' tags cannot express.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if len(c.Paths) == 0 {
		fault("paths", "the base has no documents", "list a folder")
	}
	if c.RerankURL == "" && (c.RerankModel != "" || c.RerankAPIKey != "") {
		fault("rerank_url", "is missing", "give the reranker's whole URL, such as http://localhost:8000/v1/rerank")
	}
	if slices.Contains(c.AllowDepartments, everyone) {
		fault("allow_departments", `"*" is no department`, `write allow_users: ["*"] for everyone, in direct chats only`)
	}
}
