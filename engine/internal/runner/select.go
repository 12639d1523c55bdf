package runner

import (
	"errors"
	"slices"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/compute"
	"github.com/phenoloom/phenoloom/engine/internal/plan"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/engine/internal/selection"
	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// maxRankingLength is the number of candidates that the record of a select lists.
const maxRankingLength = 10

func (e *execution) runSelect() error {
	t, values := e.task, e.Inputs[0].Values
	eligible, err := selection.Choose(e.Rule(), e.listCandidates(), e.listLikelihoods())
	if failure, ok := errors.AsType[*stages.FitError](err); ok {
		t.setFitFailure(failure.Message)
		return nil
	} else if err != nil {
		return err
	}
	value := values[eligible[0].Index]
	chosenID := value.Parts[0].Task
	if err := e.cacheChoice(chosenID); err != nil {
		return err
	}
	chosen := e.r.tasks[chosenID]
	t.choice, t.observationDigest, t.Selection = value.Point, chosen.observationDigest, e.describeSelection(eligible)
	for _, axis := range e.Step.ReducedAxes {
		t.setMetric(e.Step.AxisMetricName(axis), value.Point.Value(axis.Name).Scalar())
	}
	t.Metrics, t.Warnings = append(t.Metrics, chosen.Metrics...), chosen.Warnings
	t.setMetric("points", data.Int(len(values)))
	t.setMetric("candidates", data.Int(len(eligible)))
	t.inputs = []*plan.InputValue{value}
	e.ForwardResult(chosenID)
	e.attachOutputs(slices.Clone(chosen.Outputs))
	if informed, isTest := t.Metric(contract.InformedMetric); isTest && informed.Value == 0 {
		return e.setInformedMetric()
	}
	return nil
}

// listCandidates returns the points that match at. Index refers to the values of the select's input.
func (e *execution) listCandidates() (candidates []selection.Candidate) {
	var referenceChoice schema.Point
	if reference := e.Step.Reference; reference != nil {
		referenceChoice = e.r.tasks[reference.TaskAt(e.Point)].choice
	}
	for i, value := range e.Inputs[0].Values {
		if id := value.Parts[0].Task; e.MatchesAt(value.Point, referenceChoice) {
			candidate := selection.Candidate{Index: i, Task: taskView{e.r, id}, FitFailure: value.FitFailure, ObservationDigest: e.r.tasks[id].observationDigest}
			if axes := e.Step.ReducedAxes; len(axes) > 0 {
				candidate.Position = value.Point.Value(axes[0].Name).Scalar().Value
			}
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

func (e *execution) listLikelihoods() []string {
	_, objective := e.Rule().Criterion()
	return slices.DeleteFunc(objective.Columns(), func(name string) bool {
		f := e.Step.Source.MetricField(name)
		return f == nil || !f.Likelihood
	})
}

// cacheChoice stores an empty entry for the choice. Choosing is cheap, but the status tells users whether it changed.
func (e *execution) cacheChoice(chosenID int) error {
	keys := cache.NewHasher()
	for _, value := range e.Inputs[0].Values {
		keys.Write(e.r.tasks[value.Parts[0].Task].Key[:])
	}
	keys.Write(e.r.tasks[chosenID].Key[:])
	components := append(e.buildParamComponents(), compute.KeyComponent{Kind: compute.InputComponent, Name: "from", Value: keys.Digest().String()})
	// A key never covers the name of a step.
	components = slices.DeleteFunc(components, func(c compute.KeyComponent) bool { return c.Key == "at" && e.Step.Reference != nil })
	_, err := e.loadOrCompute(components, func() (*artifact.Entry, error) { return new(artifact.Entry), nil })
	if errors.Is(err, errCacheMiss) {
		e.task.Status, err = runrecord.CacheMiss, nil // the result is still set, so that dependents can be looked up
	}
	return err
}

func (e *execution) describeSelection(eligible []selection.Candidate) *runrecord.Selection {
	described, values := new(runrecord.Selection), e.Inputs[0].Values
	for _, c := range eligible[:min(len(eligible), maxRankingLength)] {
		candidate := runrecord.Candidate{Task: e.r.newTaskRef(values[c.Index].Parts[0].Task)}
		for _, axis := range e.Step.ReducedAxes {
			candidate.Point = append(candidate.Point, slices.Index(axis.Values, values[c.Index].Point.Value(axis.Name)))
		}
		described.Ranking = append(described.Ranking, candidate)
	}
	for _, id := range e.r.plan.ListUpstreamTasks(e.Step, values[eligible[0].Index].Parts[0].Task) {
		described.Path = append(described.Path, e.r.newTaskRef(id))
	}
	return described
}
