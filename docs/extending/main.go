// This program adds a stage of its own to Phenoloom, and runs a study that uses it.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/phenoloom/phenoloom"
	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/exact"
)

var albiStage = stages.Define(stages.Info{
	Name: "albi", Version: 1, Summary: "Scores liver function from albumin and bilirubin.",
}, (*albi).run)

type albi struct {
	Data      *data.Table   `doc:"The rows to score."`
	Bilirubin stages.Column `doc:"Bilirubin in mg/dL."`
	Albumin   stages.Column `doc:"Albumin in g/dL."`
}

type albiResult struct {
	Scores *data.Table `doc:"Each row's score." rows:"data" columns:"albi"`
	Mean   *float64    `doc:"The mean score."`
}

func (s *albi) run(env *stages.Env) (*albiResult, error) {
	bilirubin, badBilirubin := s.Data.Complete(string(s.Bilirubin))
	albumin, badAlbumin := s.Data.Complete(string(s.Albumin))
	if err := errors.Join(badBilirubin, badAlbumin); err != nil {
		return nil, err
	}
	scores := make([]float64, s.Data.Len)
	err := env.Workers.For(len(scores), 4096, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			scores[i] = float64(0.66*exact.Log10(17.1*bilirubin[i])) - float64(0.85*albumin[i])
		}
	})
	return &albiResult{s.Data.With(data.Numbers("albi", scores)), stages.Optional(exact.Mean(scores))}, err
}

func main() {
	if err := run("study.yaml"); err != nil {
		log.Fatal(err)
	}
}

func run(study string) error {
	result, err := phenoloom.Run(context.Background(), study, engine.Options{}, albiStage)
	if err != nil {
		return err
	}
	table, err := result.Table("risk.coefficients")
	if err == nil {
		fmt.Println("Results are in", result.Out)
		err = data.WriteCSV(os.Stdout, table.All())
	}
	return errors.Join(err, result.Close())
}
