package office

import (
	"fmt"
	"strings"
	"testing"
)

func docx(t testing.TB, body string, others parts) []byte {
	others["word/document.xml"] = `<document xmlns:r="r"><body>` + body + `</body></document>`
	others["word/_rels/document.xml.rels"] = rels("styles styles.xml", "numbering numbering.xml", "footnotes footnotes.xml",
		"comments comments.xml", "header header1.xml", "footer footer1.xml", "chart charts/chart1.xml",
		"web https://wiki.example/a(b)", "script javascript:alert")
	return pack(t, "word/document.xml", others)
}

func run(text string) string { return "<r><t>" + text + "</t></r>" }
func p(text string) string   { return "<p>" + run(text) + "</p>" }

func styled(style, text string) string {
	return fmt.Sprintf(`<p><pPr><pStyle val=%q/></pPr>%s</p>`, style, run(text))
}

func item(list, level int, text string) string {
	return fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="%d"/></numPr></pPr>%s</p>`, level, list, run(text))
}

const (
	testStyles = `<styles>
		<style styleId="1"><name val="heading 1"/><pPr><numPr><numId val="1"/></numPr></pPr></style>
		<style styleId="own"><name val="条款"/><basedOn val="1"/><pPr><outlineLvl val="1"/><numPr><ilvl val="1"/></numPr></pPr></style>
		<style styleId="toc"><basedOn val="1"/><pPr><outlineLvl val="9"/><numPr><numId val="0"/></numPr></pPr></style>
		<style styleId="circle"><basedOn val="circle"/></style></styles>`
	testNumbering = `<numbering>
		<abstractNum abstractNumId="0">
			<lvl ilvl="0"><start val="1"/><numFmt val="chineseCounting"/><lvlText val="第%1章"/></lvl>
			<lvl ilvl="1"><start val="1"/><isLgl/><lvlText val="%1.%2"/></lvl></abstractNum>
		<abstractNum abstractNumId="1">
			<lvl ilvl="0"><start val="1"/><numFmt val="lowerLetter"/><lvlText val="(%1)"/></lvl>
			<lvl ilvl="1"><numFmt val="bullet"/><lvlText val="o"/></lvl></abstractNum>
		<num numId="1"><abstractNumId val="0"/></num><num numId="2"><abstractNumId val="1"/></num>
		<num numId="3"><abstractNumId val="1"/></num>
		<num numId="4"><abstractNumId val="1"/><lvlOverride ilvl="0"><startOverride val="1"/></lvlOverride></num></numbering>`
	testChart = `<chartSpace><chart><title><t>Sales</t></title><ser><tx><v>2025</v></tx>
		<cat><pt idx="0"><v>North</v></pt><pt idx="1"><v>South</v></pt></cat>
		<val><pt idx="1"><v>7</v></pt><pt idx="999999999"><v>1</v></pt></val></ser></chart></chartSpace>`
)

var wordCases = map[string]struct{ body, want string }{
	"headings": {
		styled("toc", "目录") + styled("1", "总则") + styled("own", "目的") + styled("1", "假期") + styled("own", "年假") + styled("circle", "正文"),
		"目录\n\n# 第一章 总则\n\n## 1.1 目的\n\n# 第二章 假期\n\n## 2.1 年假\n\n正文\n",
	},
	"lists go on and restart": {
		item(2, 0, "one") + item(2, 1, "inner") + item(3, 0, "two") + item(4, 0, "anew") + item(4, 0, "next"),
		"(a) one\n\n  - inner\n\n(b) two\n\n(a) anew\n\n(b) next\n",
	},
	"tracked changes are accepted": {
		`<p><del><r><delText>old </delText></r></del><ins>` + run("new ") + `</ins><moveFrom>` + run("moved ") + `</moveFrom>` +
			`<r><rPr><vanish/></rPr><t>hidden </t></r><r><instrText>PAGEREF</instrText></r>` + run("text") + `</p>` +
			`<p><pPr><numPr><numId val="2"/></numPr><rPr><del/></rPr></pPr></p>` + item(2, 0, "first"),
		"new text\n\n(a) first\n",
	},
	"crossed-out text is marked": {
		`<p>` + run("Limit ") + `<r><rPr><strike/></rPr><t>5</t></r><proofErr/><r><rPr><dstrike/></rPr><t>00</t></r>` +
			`<r><rPr><strike val="0"/></rPr><t>800</t></r></p>`,
		"Limit ~~500~~800\n",
	},
	"a text box appears once": {
		`<p>` + run("Before") + `<r><AlternateContent><Choice><drawing><txbxContent>` + p("Boxed") + `</txbxContent></drawing></Choice>` +
			`<Fallback><pict><txbxContent>` + p("Boxed") + `</txbxContent></pict></Fallback></AlternateContent></r></p>`,
		"Before\n\nBoxed\n",
	},
	"tables": {
		`<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr>` + p("A|B") + `</tc><tc>` + styled("toc", "C") + `</tc></tr>` +
			`<tr><tc><tcPr><vMerge val="restart"/></tcPr>` + p("HR") + `</tc><tc>` + p("1") + p("2") + `</tc></tr>` +
			`<tr><tc><tcPr><vMerge/></tcPr><p/></tc><tc><tbl><tr><tc>` + p("x") + `</tc><tc>` + p("y") + `</tc></tr></tbl></tc></tr>` +
			`<tr><trPr><del/></trPr><tc>` + p("gone") + `</tc></tr></tbl>`,
		"| A\\|B | | C |\n| --- | --- | --- |\n| HR | 1<br>2 | |\n| HR | x; y | |\n",
	},
	"text stays text": {
		p("# not a heading") + `<p><hyperlink r:id="web">` + run("wiki") + `</hyperlink><hyperlink r:id="script">` + run(" click") + `</hyperlink></p>`,
		"\\# not a heading\n\n[wiki](https://wiki.example/a%28b%29) click\n",
	},
	"forms and formulas": {
		`<sdt><sdtPr><t>placeholder</t></sdtPr><sdtContent><p><r><sym font="Wingdings 2" char="F052"/></r>` + run("10") +
			`<r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r>` + run(" = ") +
			`<oMath><f><num>` + run("a") + `</num><den>` + run("b") + `</den></f></oMath></p></sdtContent></sdt>`,
		"☑10^2 = (a)/(b)\n",
	},
	"pictures and charts": {
		`<p><r><drawing><inline><docPr descr="The logo"/><blip/></inline></drawing>` +
			`<drawing><graphicData><chart r:id="chart"/></graphicData></drawing></r></p>`,
		"[Picture: The logo]\n\n[Chart: Sales]\n\n| | 2025 |\n| --- | --- |\n| North | |\n| South | 7 |\n",
	},
}

func TestWord(t *testing.T) {
	for name, c := range wordCases {
		t.Run(name, func(t *testing.T) {
			others := parts{"word/styles.xml": testStyles, "word/numbering.xml": testNumbering, "word/charts/chart1.xml": testChart}
			expectText(t, docx(t, c.body, others), c.want)
		})
	}
}

func TestWordNotesAndHeaders(t *testing.T) {
	expectText(t, docx(t, `<p>`+run("Claim")+`<r><footnoteReference id="2"/><commentReference id="0"/></r></p>`, parts{
		"word/footnotes.xml": `<footnotes><footnote id="0"><p/></footnote><footnote id="2">` + p("Source") + `</footnote></footnotes>`,
		"word/comments.xml":  `<comments><comment id="0" author="Reviewer">` + p("Sure?") + `</comment></comments>`,
		"word/header1.xml":   `<hdr>` + p("Confidential") + `</hdr>`,
		"word/footer1.xml":   `<ftr>` + p("- 1 -") + `</ftr>`,
	}), "Claim[^2][^comment0]\n\n[^2]: Source\n\n[^comment0]: Reviewer: Sure?\n\n[Page header: Confidential]\n")
}

func TestNumberFormats(t *testing.T) {
	for format, want := range map[string]string{
		"chineseCounting":        "一 十 十一 二十 一百零一 一百一十 一千零九",
		"chineseLegalSimplified": "壹 拾 拾壹 贰拾 壹佰零壹 壹佰壹拾 壹仟零玖",
		"upperRoman":             "I X XI XX CI CX MIX",
		"decimalEnclosedCircle":  "① ⑩ ⑪ ⑳ 101 110 1009",
		"ideographDigital":       "一 一〇 一一 二〇 一〇一 一一〇 一〇〇九",
	} {
		var got []string
		for _, n := range []int{1, 10, 11, 20, 101, 110, 1009} {
			got = append(got, formatNumber(n, format))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", format, got, want)
		}
	}
}

func FuzzWord(f *testing.F) {
	for _, c := range wordCases {
		f.Add(c.body, testStyles, testNumbering, testChart)
	}
	f.Fuzz(func(t *testing.T, body, styles, numbering, chart string) {
		expectOrderly(t, docx(t, body, parts{"word/styles.xml": styles, "word/numbering.xml": numbering, "word/charts/chart1.xml": chart}))
	})
}
