package office

import "testing"

// pptx returns a deck whose first slide is stored second.
func pptx(t testing.TB, shapes, notes string) []byte {
	return pack(t, "ppt/presentation.xml", parts{
		"ppt/presentation.xml": `<presentation xmlns:r="r"><sldIdLst><sldId id="257" r:id="first"/><sldId id="256" r:id="second"/></sldIdLst></presentation>`,

		"ppt/_rels/presentation.xml.rels":  rels("first slides/slide2.xml", "second slides/slide1.xml"),
		"ppt/slides/slide2.xml":            `<sld xmlns:r="r"><cSld><spTree>` + shapes + `</spTree></cSld></sld>`,
		"ppt/slides/_rels/slide2.xml.rels": rels("notesSlide ../notes/notes1.xml", "data ../diagrams/data1.xml"),
		"ppt/slides/slide1.xml":            `<sld show="0"/>`,
		"ppt/notes/notes1.xml":             `<notes>` + notes + `</notes>`,
		"ppt/diagrams/data1.xml":           `<dataModel>` + p("Plan") + p("Build") + `</dataModel>`,
	})
}

func placeholder(kind, paragraphs string) string {
	return `<sp><nvSpPr><nvPr><ph type="` + kind + `"/></nvPr></nvSpPr><txBody>` + paragraphs + `</txBody></sp>`
}

var (
	numbered   = `<p><pPr lvl="1"><buAutoNum type="alphaLcParenR"/></pPr>` + run("step") + `</p>`
	testShapes = placeholder("body", p("Point")+numbered+numbered) + placeholder("title", p("Road")+p("map")) + placeholder("sldNum", p("1")) +
		`<grpSp><grpSp><sp><txBody>` + p("Grouped") + `</txBody></sp></grpSp></grpSp>` +
		`<graphicData><tbl><tr><tc><txBody>` + p("Q1") + `</txBody></tc><tc><txBody>` + p("5") + `</txBody></tc></tr>` +
		`<tr><tc vMerge="1"/><tc><txBody>` + p("6") + `</txBody></tc></tr></tbl></graphicData>` +
		`<graphicData><relIds r:dm="data"/></graphicData><graphicData><chart r:id="missing"/></graphicData>`
	testNotes = placeholder("sldNum", p("1")) + placeholder("body", p("Say hello"))
)

func TestPresentation(t *testing.T) {
	expectText(t, pptx(t, testShapes, testNotes), `## Slide 1: Road map

- Point
  a) step
  b) step

Grouped

| Q1 | 5 |
| --- | --- |
| Q1 | 6 |

- Plan
- Build

[A chart or diagram that cannot be read]

Speaker notes:
Say hello

## Slide 2 (hidden)
`)
}

func FuzzPresentation(f *testing.F) {
	f.Add(testShapes, testNotes)
	f.Fuzz(func(t *testing.T, shapes, notes string) { expectOrderly(t, pptx(t, shapes, notes)) })
}
