package knowledge

import (
	"slices"
	"time"
)

// The default pauses between syncs. Listing a wiki takes a call for each page that has others below it, and Feishu allows 100 a minute.
const (
	folderSyncInterval = time.Minute
	feishuSyncInterval = 30 * time.Minute
)

// Config describes one knowledge base.
type Config struct {
	// Paths are folders, which are read with all below them.
	Paths []string `mapstructure:"paths"`
	// Feishu has the links of wiki spaces, wiki pages, Drive folders and documents, which are read with all below them.
	Feishu []string `mapstructure:"feishu"`
	// FeishuBot is the bot whose app reads them. It may be empty if only one bot is on Feishu.
	FeishuBot string `mapstructure:"feishu_bot" ref:"bots,optional"`
	// FeishuCheckAccess shows a document only to an asker who may open it in Feishu, and only in a direct chat.
	FeishuCheckAccess bool `mapstructure:"feishu_check_access"`
	// Description tells the model what the base holds.
	Description string `mapstructure:"description"`
	// LinkURL is where people can open the files: a file's link is this, followed by its path within its folder.
	LinkURL string `mapstructure:"link_url" format:"url"`
	// SyncInterval is the pause between two looks for changes. Zero means the default, which depends on the sources.
	SyncInterval time.Duration `mapstructure:"sync_interval" min:"1s" max:"24h"`

	EmbeddingModel string `mapstructure:"embedding_model" ref:"models,optional"`
	// RerankURL is the whole URL of a reranker.
	RerankURL    string `mapstructure:"rerank_url" format:"url"`
	RerankModel  string `mapstructure:"rerank_model"`
	RerankAPIKey string `mapstructure:"rerank_api_key" secret:"true"`

	// AllowUsers and AllowDepartments limit the base to these people, in direct chats. If both are empty it is open to all.
	AllowUsers       []string `mapstructure:"allow_users"`
	AllowDepartments []string `mapstructure:"allow_departments"`
}

func (c Config) syncInterval() time.Duration {
	switch {
	case c.SyncInterval != 0:
		return c.SyncInterval
	case len(c.Feishu) > 0:
		return feishuSyncInterval
	default:
		return folderSyncInterval
	}
}

// Validate reports the faults that the fields' tags cannot express.
func (c Config) Validate(fault func(key, cause, fix string)) {
	if len(c.Paths) == 0 && len(c.Feishu) == 0 {
		fault("paths", "the base has no documents", "list a folder here, or a link under feishu")
	}
	if c.FeishuCheckAccess && len(c.Paths) > 0 {
		fault("feishu_check_access", "Feishu cannot say who may open the files in paths", "put the folders in a base of their own")
	}
	if c.RerankURL == "" && (c.RerankModel != "" || c.RerankAPIKey != "") {
		fault("rerank_url", "is missing", "give the reranker's whole URL, such as http://localhost:8000/v1/rerank")
	}
	if slices.Contains(c.AllowDepartments, everyone) {
		fault("allow_departments", `"*" is no department`, `write allow_users: ["*"] for everyone, in direct chats only`)
	}
}
