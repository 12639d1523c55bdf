package selection

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/phenoloom/phenoloom/internal/expression"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A Candidate is one point of a sweep.
type Candidate struct {
	// Index identifies the point to the caller.
	Index int
	Task  Task
	// Position is the point's value on the first reduced axis, along which an elbow is located.
	Position float64
	// FitFailure is set if the point could not be fitted.
	FitFailure figure.Text
	// ObservationDigest identifies the observations that the point's likelihoods refer to.
	ObservationDigest [32]byte

	score float64 // larger is better
}

// A Task is what a rule reads of a candidate.
type Task interface {
	Name() string
	// Lookup returns a metric or an axis value, for an expression.
	Lookup(name string) (any, bool)
}

// Choose returns the eligible candidates, best first and otherwise in their order, or a fit error if there are none.
// likelihoods lists the metrics in the objective that are comparable only between fits to the same observations.
func Choose(rule *Rule, candidates []Candidate, likelihoods []string) ([]Candidate, error) {
	eligible, err := scoreCandidates(rule, candidates)
	if err != nil {
		return nil, err
	}
	if len(eligible) == 0 {
		return nil, explainNoCandidate(rule, candidates)
	}
	other := slices.IndexFunc(eligible, func(c Candidate) bool { return c.ObservationDigest != eligible[0].ObservationDigest })
	switch {
	case other >= 0 && len(likelihoods) > 0:
		err = fmt.Errorf("%s cannot be compared between %s and %s, which were fitted to different data; "+
			"fix the axes that change the data first, and list only the others under over",
			likelihoods[0], eligible[0].Task.Name(), eligible[other].Task.Name())
	case rule.Elbow.IsSet():
		err = computeElbowScores(eligible)
	case rule.Within.IsSet():
		err = applyTolerance(eligible, rule.Within)
	}
	slices.SortStableFunc(eligible, func(a, b Candidate) int { return cmp.Compare(b.score, a.score) })
	return eligible, err
}

// scoreCandidates returns the fitted candidates that satisfy where and have a value for the objective.
func scoreCandidates(rule *Rule, candidates []Candidate) (eligible []Candidate, err error) {
	key, objective := rule.Criterion()
	for _, c := range candidates {
		ok := c.FitFailure.IsZero()
		if ok && rule.Where.IsSet() {
			if ok, err = evaluate[bool](c, "where", rule.Where, "true or false"); err != nil {
				return nil, err
			}
		}
		if ok && objective.IsSet() {
			if c.score, err = evaluate[float64](c, key, objective, "a number"); err != nil {
				return nil, err
			}
			if key == "minimize" {
				c.score = -c.score
			}
			ok = !math.IsNaN(c.score) && (key != "elbow" || !math.IsInf(c.score, 0))
		}
		if ok {
			eligible = append(eligible, c)
		}
	}
	return eligible, nil
}

// applyTolerance raises every score within the tolerance of the best to the best.
func applyTolerance(eligible []Candidate, within stages.Expr) error {
	best := slices.MaxFunc(eligible, func(a, b Candidate) int { return cmp.Compare(a.score, b.score) })
	tolerance, err := evaluate[float64](best, "within", within, "a number")
	if err != nil {
		return err
	} else if !(tolerance >= 0) {
		return fmt.Errorf("within must be 0 or more, but at %s it is missing or negative", best.Task.Name())
	}
	for i, c := range eligible {
		if c.score >= best.score-tolerance {
			eligible[i].score = best.score
		}
	}
	return nil
}

// computeElbowScores replaces each score with its distance from the line between the two end points.
func computeElbowScores(eligible []Candidate) error {
	if len(eligible) < 3 {
		return stages.FitErrorf("elbow requires 3 points, and only %s are eligible", strconv.Itoa(len(eligible)))
	}
	byPosition := func(a, b Candidate) int { return cmp.Compare(a.Position, b.Position) }
	first, last := slices.MinFunc(eligible, byPosition), slices.MaxFunc(eligible, byPosition)
	slope := (last.score - first.score) / (last.Position - first.Position)
	for i, c := range eligible {
		eligible[i].score = math.Abs(c.score - first.score - float64(slope*(c.Position-first.Position)))
	}
	return nil
}

// evaluate returns the value of e at c. A missing value is false or NaN.
func evaluate[T bool | float64](c Candidate, key string, e stages.Expr, expectedType string) (result T, err error) {
	value, err := e.Parsed.EvaluateScalar(c.Task.Lookup)
	if err != nil {
		return result, fmt.Errorf("%s, at %s: %w", key, c.Task.Name(), err)
	}
	if integer, ok := value.(int); ok {
		value = float64(integer)
	}
	if _, isNumber := any(result).(float64); value == nil && isNumber {
		value = math.NaN()
	}
	result, ok := value.(T)
	if !ok && value != nil {
		return result, fmt.Errorf("%s must be %s, but at %s it is %s", key, expectedType, c.Task.Name(), expression.Format(value))
	}
	return result, nil
}

func explainNoCandidate(rule *Rule, candidates []Candidate) error {
	if len(candidates) == 0 {
		return stages.FitErrorf("the sweep has no point with the values under at")
	}
	key, objective := rule.Criterion()
	pointCount := strconv.Itoa(len(candidates)) // a string, so that it is not masked as a count of subjects
	firstName := candidates[0].Task.Name()
	stepName, _, _ := strings.Cut(firstName, "[")
	switch {
	case !slices.ContainsFunc(candidates, func(c Candidate) bool { return c.FitFailure.IsZero() }):
		return stages.FitErrorf("%s could not be fitted: %s", firstName, candidates[0].FitFailure)
	case rule.Where.IsSet() && !objective.IsSet():
		return stages.FitErrorf("none of the %s points satisfies %s; see the sweep.csv of %s", pointCount, rule.Where, stepName)
	case rule.Where.IsSet():
		return stages.FitErrorf("none of the %s points satisfies %s and has a value for %s; see the sweep.csv of %s",
			pointCount, rule.Where, objective, stepName)
	}
	return stages.FitErrorf("%s is missing at all %s points, so there is nothing to %s", objective, pointCount, key)
}
