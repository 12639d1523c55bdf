package schema_test

import (
	"fmt"
	"log"

	"github.com/phenoloom/phenoloom/schema"
)

func ExampleLoad() {
	study, diagnostics := schema.Load("testdata/study.yaml", schema.Options{Set: []string{"max_components=4"}})
	if err := diagnostics.Err(); err != nil {
		log.Fatal(err)
	}
	for _, step := range study.Steps {
		fmt.Println(step.Name, step.Stage, step.Sweep.Len())
	}
	// Output:
	// visits read 1
	// fits gmm 3
}

func ExampleDiagnostic() {
	_, diagnostics := schema.Load("testdata/study.yaml", schema.Options{Set: []string{"max_component=4"}})
	for _, d := range diagnostics {
		fmt.Printf("%s: %s; %s\n", d.Pos, d.Message, d.Hint)
	}
	// Output: --set max_component: the study has no param "max_component"; did you mean "max_components"?
}
