package report

import (
	"testing"

	"github.com/phenoloom/phenoloom/engine/internal/disclosure"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

func TestLongByShortSweepIsPlottedAsCurves(t *testing.T) {
	axes := []Axis{{Name: "dimensions", Values: []data.Scalar{data.Int(2), data.Int(3)}}, {Name: "components"}}
	var points []Point
	for k := range 20 {
		axes[1].Values = append(axes[1].Values, data.Int(k))
		for d := range 2 {
			metrics := []disclosure.Metric{{Name: "bic", Value: data.Int(100*d + k)}}
			points = append(points, Point{Indices: []int{d, k}, Metrics: metrics, IsSelected: d == 1 && k == 7})
		}
	}
	f, _ := buildSweepFigure(axes, points, "bic")
	layers := f.Panels[0].Layers
	if len(layers) != 3 {
		t.Fatalf("%d layers, expected two curves and the selected point", len(layers))
	}
	second, selected := layers[1].(figure.Curve), layers[2].(figure.Curve)
	if second.Series != "dimensions = 3" || second.Y[19] != 119 || selected.X[0] != 7 || selected.Y[0] != 107 {
		t.Errorf("unexpected curve %+v or selected point %+v", second, selected)
	}
}

func TestSelectedPointsAreMarkedOnCurve(t *testing.T) {
	axes := []Axis{{Name: "components"}}
	var points []Point
	for k := range 5 {
		axes[0].Values = append(axes[0].Values, data.Int(k+2))
		points = append(points, Point{Indices: []int{k}, Metrics: []disclosure.Metric{{Name: "bic", Value: data.Int(k)}}, IsSelected: k%2 == 1})
	}
	f, _ := buildSweepFigure(axes, points, "bic")
	layers := f.Panels[0].Layers
	if len(layers) != 3 || layers[1].(figure.Rule).Label != "3" || layers[2].(figure.Rule).At != 5 {
		t.Errorf("layers = %+v, expected a curve and rules at 3 and 5", layers)
	}
}
