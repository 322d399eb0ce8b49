package compressor

import "testing"

func TestASummaryShowsItsStructure(t *testing.T) {
	for text, want := range map[string]bool{
		"## Goal\nMove.\n## Finished\nPacking.\n## Open\nKeys.":                      true,
		"**Goal:** Move.\n**Decisions:** Friday.\n**Open:** Keys.":                   true,
		"## 目标\n搬家。\n## 已完成\n打包。\n## 待办\n钥匙。":                                        true,
		"## Ziel\nUmzug.\n## Vorgaben\n## Beschlüsse\n## Fertig\n## Offen\n## Werte": true,

		"I'm sorry, but I can't help with that.":                       false,
		"抱歉，这个问题我暂时无法回答。":                                              false,
		"## Goal\nI cannot summarise this.":                            false,
		"## Goal\n## Decisions\n## Finished\n## Open\n":                false,
		"## Your move\nPack.\n## The lift\nBook it.\n## Keys\nReturn.": false,
	} {
		if isSummary(text) != want {
			t.Errorf("isSummary(%q) = %t", text, !want)
		}
	}
}
