package figure_test

import (
	"fmt"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A stage's Present method returns a Section. Counts are wrapped so that the report can suppress small ones.
func ExampleSection() {
	levels, counts := []string{"mild", "severe"}, []int{84, 36}
	section := figure.Section{
		Method:   figure.NewText("Subjects were counted by severity."),
		Findings: []figure.Text{figure.Textf("%v of %v subjects had severe disease.", figure.NewCountOfTotal(36, 120), figure.NewCount(120))},
		Figures: []figure.Figure{{
			Name: "severity", Title: "Subjects by severity",
			Panels: []figure.Panel{{
				X:      figure.Axis{Levels: levels, Support: counts},
				Y:      figure.Axis{Label: "Subjects"},
				Layers: []figure.Layer{figure.Bars{Values: []float64{84, 36}, Support: counts}},
			}},
		}},
	}
	fmt.Println(section.Findings[0])
	// Output: 36 of 120 subjects had severe disease.
}

func ExampleNewNetwork() {
	network := figure.NewNetwork([]int{40, 25, 12}, []data.Edge{{From: 0, To: 1}, {From: 1, To: 2}})
	for _, link := range network.Links {
		fmt.Printf("%v -- %v\n", network.Nodes[link.From].Label, network.Nodes[link.To].Label)
	}
	// Output:
	// 1 -- 2
	// 2 -- 3
}

func ExamplePValue() {
	fmt.Println(figure.PValue(0.7279), figure.PValue(0.0004))
	// Output: 0.728 <0.001
}

func ExampleNumber() {
	fmt.Println(figure.Number(1903.8), figure.Number(-22.01), figure.Number(0.001234))
	// Output: 1904 -22.0 0.00123
}
