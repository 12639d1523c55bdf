package stagetest_test

import (
	"fmt"
	"io"
	"log"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

type prefix struct {
	Path   stages.File `doc:"The file to read."`
	Length int         `doc:"The number of bytes to return." default:"2"`
}

type prefixResult struct {
	Text string `doc:"The first bytes of the file."`
}

func (s *prefix) run(*stages.Env) (*prefixResult, error) {
	file, err := s.Path.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return &prefixResult{string(content[:min(s.Length, len(content))])}, err
}

var prefixStage = stages.Define(stages.Info{Name: "prefix", Version: 1}, (*prefix).run)

// A test starts from the stage's defaults, sets the other parameters and calls the stage directly.
func Example() {
	s := stagetest.New[prefix](prefixStage)
	s.Path = stagetest.NewFile("visits.csv", "id,bili\n1,0.8\n")
	result, err := s.run(new(stages.Env))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
	// Output: id
}
