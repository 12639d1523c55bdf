package stages_test

import (
	"fmt"
	"log"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

type threshold struct {
	Data   *data.Table   `doc:"The rows to classify."`
	Column stages.Column `doc:"The column to compare with the cutoff."`
	Cutoff float64       `doc:"The smallest value that is high." default:"2"`
}

type thresholdResult struct {
	Table     *data.Table `doc:"1 where the value is high, and 0 elsewhere." extends:"data" columns:"high"`
	HighCount int         `doc:"The number of rows with a high value."`
}

func (s *threshold) run(*stages.Env) (*thresholdResult, error) {
	high, count := make([]float64, s.Data.Len), 0
	for i, x := range s.Data.Column(string(s.Column)).Values {
		if x >= s.Cutoff {
			high[i], count = 1, count+1
		}
	}
	return &thresholdResult{s.Data.With(data.Numbers("high", high)), count}, nil
}

var thresholdStage = stages.Define(stages.Info{
	Name: "threshold", Version: 1, Summary: "Marks the rows at or above a cutoff.",
}, (*threshold).run)

// A stage is defined by two structs and a function. The engine sets the fields and calls Run.
func Example() {
	s := thresholdStage.New().(*threshold)
	s.Data, s.Column = data.NewTable(data.Numbers("bili", []float64{0.8, 2.5, 14.5})), "bili"
	result, err := thresholdStage.Run(s, new(stages.Env))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Outputs[0].(*data.Table).Column("high").Values)
	fmt.Println(result.Metrics[0].Name, result.Metrics[0].Value)
	// Output:
	// [0 1 1]
	// high_count 2
}

func ExampleDefinition_Check() {
	inputs := map[string]*data.Schema{"data": {Columns: []data.ColumnSchema{{Name: "bili"}}}}
	c := thresholdStage.Check(&threshold{Column: "billi"}, "step", "step", inputs)
	for _, d := range c.Diagnostics {
		fmt.Printf("%s: %s; %s\n", d.Key, d.Message, d.Hint)
	}
	// Output: column: data has no column "billi"; did you mean "bili"?
}

func ExampleEnv_Warnf() {
	env := new(stages.Env)
	env.Warnf("%q is missing in %d of %d rows", "bili", 3, 200)
	fmt.Println(env.Messages[0])
	// Output: "bili" is missing in 3 of 200 rows
}
