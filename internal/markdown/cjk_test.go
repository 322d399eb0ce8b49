package markdown

import "testing"

func TestMarksWorkBesideChinesePunctuation(t *testing.T) {
	for source, want := range map[string]string{
		"**注意：**周五停电":           "<strong>注意：</strong>周五停电",
		"点击**“保存”**或**《取消》**即可": "点击<strong>“保存”</strong>或<strong>《取消》</strong>即可",
		"**价格：**100元，*好！*吧":     "<strong>价格：</strong>100元，<em>好！</em>吧",
		"旧~~（作废）~~新":            "旧<del>（作废）</del>新",
		"用**`code`**表示":         "用<strong><code>code</code></strong>表示",
		"**外*内*外**":             "<strong>外<em>内</em>外</strong>",
		"单价*（数量）*税率":            "单价*（数量）*税率",
		"**Note:**Friday":       "**Note:**Friday",
	} {
		if got := HTML(source); got != "<p>"+want+"</p>\n" {
			t.Errorf("%s became %s", source, got)
		}
	}
}
