package llm

import (
	"strings"
	"sync"

	"slices"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/semaphore"

	"gatewayd/internal/documents"
	"gatewayd/internal/memlimit"
)

// Options configure a [Catalog].
type Options struct {
	Models map[string]Config
	// NewProvider returns the provider for a model's API.
	NewProvider func(Config) Provider
	// Decoders converts pictures. If it is nil, they are converted outside any limit on memory.
	Decoders *documents.Pool
	Log      *zap.Logger
	Metrics  *Metrics
}

// Catalog holds a client for each configured model.
type Catalog struct {
	clients map[string]*Client
}

// NewCatalog prepares the clients. It makes no request.
func NewCatalog(options Options) *Catalog {
	if options.Decoders == nil {
		options.Decoders = documents.NewPool(memlimit.Unlimited())
	}
	catalog := &Catalog{clients: make(map[string]*Client, len(options.Models))}
	for name, config := range options.Models {
		client := &Client{
			name:     name,
			origin:   config.origin(),
			config:   config,
			provider: options.NewProvider(config),
			keys:     newKeyPool(config.APIKeys),
			decoders: options.Decoders,
			log:      options.Log.With(zap.String("model", name)),
			metrics:  options.Metrics.forModel(name),

			hasVisionName: sync.OnceValue(func() bool { return visionModelName.MatchString(strings.ToLower(config.Name)) }),
		}
		if config.MaxConcurrent > 0 {
			client.slots = semaphore.NewWeighted(int64(config.MaxConcurrent))
		}
		client.quirks.Store(uint32(knownQuirks(config)))
		client.startsInReasoning.Store(config.nameContains("deepseek-r1", "qwq", "thinking", "minimax-m"))
		client.refusedTools.searching = semaphore.NewWeighted(1)
		client.cutPromptWarning.Interval = time.Hour
		catalog.clients[name] = client
	}
	for _, client := range catalog.clients {
		client.chain = catalog.chainFrom(client)
	}
	return catalog
}

// chainFrom lists a model, its fallbacks and then theirs, each once.
func (c *Catalog) chainFrom(first *Client) []*Client {
	chain := []*Client{first}
	for i := 0; i < len(chain); i++ {
		for _, name := range chain[i].config.Fallback {
			if next := c.clients[name]; next != nil && !slices.Contains(chain, next) {
				chain = append(chain, next)
			}
		}
	}
	return chain
}

// Model returns the client of the model with this name, or nil if there is none.
func (c *Catalog) Model(name string) *Client { return c.clients[name] }

// Close closes idle sockets. Calls in flight are not disturbed.
func (c *Catalog) Close() {
	for _, client := range c.clients {
		client.provider.Close()
	}
}
