// Package engine checks, runs, verifies and packs studies. It depends on the stage contract, and on no particular stage.
//
// [Engine.Load] compiles a study to a [Plan]. [Plan.Run] executes the plan, and derives the output directory,
// the report and the lock from the record of that run. [Plan.DryRun] and [Plan.Verify] execute it without
// computing, and without the cache.
package engine

import (
	"io/fs"
	"slices"

	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/engine/internal/selection"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages"
)

// An Engine is a set of stages and pipelines.
type Engine struct {
	stages    []*stages.Definition
	pipelines fs.FS
}

// New returns an engine with the given stages and select.
// pipelines holds the built-in pipelines as NAME.yaml, and may be nil.
func New(definitions []*stages.Definition, pipelines fs.FS) *Engine {
	return &Engine{append(slices.Clip(definitions), selection.Definition), pipelines}
}

// Stages returns the stages that a study can name.
func (e *Engine) Stages() []*stages.Definition { return e.stages }

// Stage returns the named stage, or nil.
func (e *Engine) Stage(name string) *stages.Definition {
	if i := slices.Index(e.StageNames(), name); i >= 0 {
		return e.stages[i]
	}
	return nil
}

// StageNames returns the names of the stages.
func (e *Engine) StageNames() []string {
	names := make([]string, len(e.stages))
	for i, d := range e.stages {
		names[i] = d.Name
	}
	return names
}

// Pipelines returns the files of the built-in pipelines.
func (e *Engine) Pipelines() fs.FS { return e.pipelines }

// Overrides replace params of a study.
type Overrides struct {
	File string   // a YAML mapping
	Set  []string // each name=value; these take precedence over File
}

// A Plan is a checked study.
type Plan struct{ compiled *plan.Plan }

// Load reads and checks a study. Its error is a [schema.Diagnostics] with every error that can be found without computing.
func (e *Engine) Load(path string, overrides Overrides) (*Plan, error) {
	compiled, err := plan.Load(path, e.stages, schema.Options{Pipelines: e.pipelines, ParamsFile: overrides.File, Set: overrides.Set})
	if err != nil {
		return nil, err
	}
	return &Plan{compiled}, nil
}

// A Step summarizes one step of a plan.
type Step struct {
	Name         string   `json:"name"`
	Stage        string   `json:"stage"`
	Axes         []string `json:"axes,omitempty"`
	TaskCount    int      `json:"points"`
	Dependencies []string `json:"needs,omitempty"`
}

// Steps returns the enabled steps that have a stage, in topological order.
func (p *Plan) Steps() []Step {
	steps, _ := p.SelectSteps(Options{AllowScripts: true}) // these options cannot fail
	return steps
}

// SelectSteps returns those of [Plan.Steps] that a run with these options may compute.
// It fails as [Plan.Run] would if options.Steps names an unknown step, or a step runs a script that is not allowed.
func (p *Plan) SelectSteps(options Options) ([]Step, error) {
	selected, err := p.selectSteps(options)
	steps := []Step{}
	for _, s := range p.compiled.Steps {
		if !selected[s] || s.Kind == plan.PipelineStep || s.Disabled {
			continue
		}
		step := Step{Name: s.Name, Stage: s.Definition.Name, Axes: s.Grid.Names(), TaskCount: s.Grid.Len()}
		for _, dependency := range s.Dependencies {
			if !dependency.Disabled {
				step.Dependencies = append(step.Dependencies, dependency.Name)
			}
		}
		steps = append(steps, step)
	}
	return steps, err
}

func (p *Plan) selectSteps(options Options) (map[*plan.Step]bool, error) {
	selected, err := p.compiled.SelectSteps(options.Steps)
	if err == nil && !options.AllowScripts {
		err = p.compiled.RejectScripts(selected)
	}
	return selected, err
}
