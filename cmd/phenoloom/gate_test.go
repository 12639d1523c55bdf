package main

import (
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/pipelines"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/all"
	"github.com/phenoloom/phenoloom/stages/data"
)

// gatedCommand is the command with an additional stage, gate, which lets a test block or crash a run.
const gatedCommand = "phenoloom-gated"

// gateVariable makes that stage panic, or names a file that it creates and then polls until it is removed.
// It is an environment variable and not a parameter, so that it changes no key.
const gateVariable = "TEST_GATE"

func newGatedApp() *app {
	a := newApp()
	a.engine = engine.New(append(all.Stages(), stages.Define(stages.Info{Name: "gate", Version: 1}, runGate)), pipelines.FS)
	return a
}

func runGatedMain() { os.Exit(newGatedApp().execute()) }

type gateStage struct {
	Data *data.Table `doc:"Any table."`
	File stages.File `doc:"A number, which is read after the wait."`
}

type gateResult struct {
	Table *data.Table `doc:"The number in every row." rows:"data" columns:"late"`
}

func runGate(g *gateStage, env *stages.Env) (*gateResult, error) {
	switch action := os.Getenv(gateVariable); action {
	case "":
	case "panic":
		panic(action)
	case "panic in a loop":
		return nil, env.Workers.For(100, 1, func(int, int) { panic(action) })
	default:
		err := os.WriteFile(action, nil, 0o600)
		for ; err == nil; _, err = os.Stat(action) {
			if err := env.Workers.For(1, 1, func(int, int) { time.Sleep(time.Millisecond) }); err != nil {
				return nil, err
			}
		}
	}
	file, err := g.File.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	late, err := strconv.ParseFloat(string(text), 64)
	column := data.Numbers("late", slices.Repeat([]float64{late}, g.Data.Len))
	return &gateResult{&data.Table{Rows: g.Data.Rows, Columns: []*data.Column{column}}}, err
}
