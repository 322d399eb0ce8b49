package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"gatewayd/test/feishu"
	"gatewayd/test/model"
	"gatewayd/test/rig"
	"gatewayd/test/tinymodel"
)

func TestAnAnswerWithoutSourcesIsGivenThem(t *testing.T) {
	forgetful := func(r *model.Request) model.Reply {
		if r.Messages[len(r.Messages)-1].Role == "tool" {
			return model.Reply{Text: "Fifteen days."}
		}
		return model.Call("search_knowledge", map[string]any{"query": "fifteen"})
	}
	s, leave := startWithWiki(t, forgetful, nil)
	request := s.watch(s.dm)
	s.dm.Say("How much leave do I get?")
	if text := request.showing("Fifteen days.").Text; !strings.HasSuffix(text, "[Leave]("+leave.Link()+"), Days") {
		t.Errorf("the answer is %q", text)
	}
}

func TestAReplicaFinishesTheSyncOfOneThatWasKilled(t *testing.T) {
	const documents = 20
	const readRoute = "GET /open-apis/docx/v1/documents/{token}/blocks"
	s := prepare(t, rig.Options{Script: obedient})
	folder := s.Feishu.AddDriveFile("folder", "alice", "Staff", nil).Share(s.App.ID, feishu.MayView)
	for i := range documents {
		s.Feishu.AddDocument("alice", fmt.Sprint("Rule ", i), fmt.Sprint("topic", i)).MoveTo(folder).SetEdited(time.Unix(1000, 0))
	}
	s.Feishu.AddDriveFile("file", "alice", "last.txt", []byte("the end")).MoveTo(folder).SetEdited(time.Unix(1000, 0))
	s.must(s.Configure(rig.Config{
		"store.url": databases.Database(t), "knowledge.wiki.feishu": []string{folder.Link()}, "agents.default.knowledge": []string{"wiki"},
	}))
	download := s.Feishu.Inject(feishu.Fault{Kind: feishu.Hang, Route: "/download", Times: 1})
	s.must(s.Start())
	if !eventually(patience, func() bool { return download.Hits() == 1 }) {
		t.Fatal("the sync never reached the last file")
	}
	second := s.join("key-2")
	second.order(s.dm, "alice", "search_knowledge", `{"query":"end"}`).result("not fully indexed")
	if reads := s.Feishu.Calls()[readRoute]; reads != documents {
		t.Errorf("%d documents were read while the first replica held the base", reads)
	}

	s.Kill()
	second.awaitMetric(documents+1, "gatewayd_knowledge_chunks")
	found := second.order(s.dm, "alice", "search_knowledge", `{"query":"topic7 end"}`).result("topic7", "the end")
	if strings.Count(found, "<passage id=") != 2 {
		t.Errorf("found:\n%s", found)
	}
}

// llama-server refuses a text of more than 512 tokens, with HTTP 500.
func TestLlamaServerEmbedsAndReranksLongPassages(t *testing.T) {
	s := prepare(t, rig.Options{Script: helpful})
	page := s.Feishu.AddDocument(s.App.ID, "Leave", strings.Repeat("Staff get fifteen days. ", 80))
	s.must(s.Configure(rig.Config{
		"knowledge.wiki.feishu": []string{page.Link()}, "knowledge.wiki.embedding_model": "embed",
		"models.embed.base_url": tinymodel.ServeWith(t, "--embeddings", "--pooling", "mean"), "models.embed.name": "tiny",
		"knowledge.wiki.rerank_url": tinymodel.ServeWith(t, "--reranking") + "/rerank",
	}))
	s.must(s.Start())
	s.awaitMetric(1, "gatewayd_knowledge_chunks")
	s.knowledgeCommand("1, of which 1 are embedded", "status")
	result, err := s.Run(patience, "knowledge", "search", "--config", s.ConfigFile, "holiday")
	s.must(err)
	if !strings.Contains(result.Stdout, "1. Leave") || result.Stderr != "" {
		t.Errorf("the search prints:\n%s%s", result.Stdout, result.Stderr)
	}
}
