package main

import (
	"encoding/json"

	"github.com/phenoloom/phenoloom/engine"
)

func (a *app) printJSON(v any) error {
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

type runJSON struct {
	Study   string     `json:"study"`
	OK      bool       `json:"ok"`
	Results string     `json:"results"`
	Steps   []stepJSON `json:"steps"`
}

type stepJSON struct {
	Name         string         `json:"name"`
	Stage        string         `json:"stage,omitempty"`
	Status       string         `json:"status"`
	Points       int            `json:"points"`
	Counts       map[string]int `json:"counts"`
	RerunReasons []string       `json:"why,omitempty"`
	// Tasks holds the only task of a step, or the points of a sweep that have a reason, a warning or an expectation.
	Tasks []taskJSON `json:"tasks,omitempty"`
}

type taskJSON struct {
	Point    string         `json:"point,omitempty"`
	Status   string         `json:"status"`
	Reason   string         `json:"reason,omitempty"`
	Metrics  engine.Metrics `json:"metrics,omitempty"`
	Warnings []string       `json:"warnings,omitempty"`
	Expect   []expectJSON   `json:"expect,omitempty"`
}

type expectJSON struct {
	Condition string         `json:"condition"`
	Passed    bool           `json:"holds"`
	Actual    engine.Metrics `json:"seen"`
}

func newRunJSON(result *engine.Result) runJSON {
	run := runJSON{Study: result.Name, OK: result.Err() == nil, Results: result.Out}
	for _, s := range result.Steps {
		step := stepJSON{Name: s.Name, Stage: s.Stage, Status: s.FormatStatus(), Points: len(s.Tasks), Counts: map[string]int{}, RerunReasons: s.RerunReasons}
		for i := range s.Tasks {
			t := &s.Tasks[i]
			if step.Counts[t.Status.String()]++; !s.IsSwept() || t.Reason != "" || len(t.Warnings)+len(t.Expectations) > 0 {
				step.Tasks = append(step.Tasks, newTaskJSON(t))
			}
		}
		run.Steps = append(run.Steps, step)
	}
	return run
}

func newTaskJSON(t *engine.Task) taskJSON {
	task := taskJSON{Point: t.FormatPoint(), Status: t.Status.String(), Reason: t.Reason, Metrics: t.Metrics, Warnings: t.FormatWarnings()}
	for _, e := range t.Expectations {
		task.Expect = append(task.Expect, expectJSON{e.Condition, e.Passed, e.Actual})
	}
	return task
}
