package report

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/engine/internal/disclosure"
	"github.com/phenoloom/phenoloom/engine/internal/report/draw"
	"github.com/phenoloom/phenoloom/stages/figure"
)

func TestFacetsHaveTitlesTagsAndOneColorScale(t *testing.T) {
	newFacet := func(title string, values ...float64) figure.Panel {
		return figure.Panel{Title: title, Layers: []figure.Layer{figure.Network{
			Nodes: []figure.Node{{Tag: "start"}, {}}, Colorings: []figure.Coloring{{Name: "change", Values: values}},
		}}}
	}
	f := figure.Figure{Panels: []figure.Panel{newFacet("first", 0, -1), newFacet("second", 0, 4)}}
	facets := make([]explorer, len(f.Panels))
	for i, encoded := range encodeExplorers(f, disclosure.Policy{}) {
		if err := json.Unmarshal([]byte(encoded), &facets[i]); err != nil {
			t.Fatal(err)
		}
	}
	for i, e := range facets {
		if e.Title != f.Panels[i].Title || e.Nodes[0].Tag != "start" {
			t.Errorf("facet %d has the title %q and the tag %q", i, e.Title, e.Nodes[0].Tag)
		}
		if c := e.Colorings[0]; c.Colors[0] != draw.GetDivergingColor(0.5) || !slices.Equal(c.Legend, facets[0].Colorings[0].Legend) {
			t.Errorf("facet %d has the coloring %v, expected a shared scale centered on 0", i, c)
		}
	}
}
