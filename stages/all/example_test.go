package all_test

import (
	"fmt"
	"log"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/all"
)

func ExampleStages() {
	for _, definition := range all.Stages()[:3] {
		fmt.Println(definition.Name)
	}
	// Output:
	// read
	// simulate
	// derive
}

func ExampleReadFile() {
	file := stages.NewMemoryFile("visits.csv", []byte("day,bili\n0,0.8\n182,1.1\n"))
	table, err := all.ReadFile(new(stages.Env), file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(table.Len, table.Column("bili").Values)
	// Output: 2 [0.8 1.1]
}
