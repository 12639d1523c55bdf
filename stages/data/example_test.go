package data_test

import (
	"fmt"
	"log"
	"math"
	"os"

	"github.com/phenoloom/phenoloom/stages/data"
)

func ExampleWriteCSV() {
	visits := data.NewSubjectTable(
		data.Texts("id", []string{"a", "a", "b"}),
		data.Integers("day", []int{0, 30, 0}),
		data.Numbers("bilirubin", []float64{1.2, math.NaN(), 0.8}),
	)
	if err := data.WriteCSV(os.Stdout, visits.All()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// id,day,bilirubin
	// a,0,1.2
	// a,30,
	// b,0,0.8
}

func ExampleTable_Complete() {
	table := data.NewTable(data.Numbers("albumin", []float64{3.5, math.NaN(), 4.1}))
	_, err := table.Complete("albumin")
	fmt.Println(err)
	// Output: column "albumin" is missing in row 2; impute it or filter those rows out first
}

// A stage returns new columns over the rows of its input, so that later steps can join them.
func ExampleRows_With() {
	patients := data.NewSubjectTable(data.Texts("id", []string{"a", "b"}), data.Numbers("age", []float64{54, 71}))
	flags := patients.With(data.Booleans("over_65", []bool{false, true}))
	if err := data.WriteCSV(os.Stdout, flags.All()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// id,over_65
	// a,false
	// b,true
}

func ExampleTexts() {
	sites := data.Texts("site", []string{"Oslo", "", "Bern", "Oslo"})
	fmt.Println(sites.Levels, sites.Codes)
	sorted := sites.AsCategory()
	fmt.Println(sorted.Levels, sorted.Codes)
	// Output:
	// [Oslo Bern] [0 -1 1 0]
	// [Bern Oslo] [1 -1 0 1]
}
