// Package selection chooses one point of a sweep by its metrics.
package selection

import (
	"errors"
	"slices"

	"github.com/phenoloom/phenoloom/stages"
)

// Definition declares the parameters and metrics of a select step, for the checker and the reference.
// It is never run: the engine calls [Choose].
var Definition = stages.Define(stages.Info{
	Name: "select", Version: 1,
	Summary: "Selects one point of a sweep, and provides that point's outputs and metrics.",
}, func(*Rule, *stages.Env) (*metrics, error) { return nil, errors.ErrUnsupported })

// A Rule holds the parameters of a select step.
type Rule struct {
	From     *stages.Points           `key:"from" doc:"The swept step. A tie selects its first point."`
	Where    stages.Expr              `key:"where" doc:"A condition on a point's metrics." optional:"true" of:"-"`
	Maximize stages.Expr              `key:"maximize" doc:"Select the point that maximizes this." optional:"true" of:"-"`
	Minimize stages.Expr              `key:"minimize" doc:"Select the point that minimizes this." optional:"true" of:"-"`
	Within   stages.Expr              `key:"within" doc:"With maximize or minimize: select the first point within this tolerance of the optimum. It is evaluated at the optimum." optional:"true" of:"-"`
	Elbow    stages.Expr              `key:"elbow" doc:"Select the point at which this is farthest from the line between its end points, along one numeric axis." optional:"true" of:"-"`
	At       stages.PerColumn[string] `key:"at" doc:"Select the point with these axis values, or with those that another select chose." optional:"true"`
}

type metrics struct {
	PointCount     int `key:"points" doc:"The number of points in the sweep." uncounted:"true"`
	CandidateCount int `key:"candidates" doc:"The number of points that were fitted and satisfy where." uncounted:"true"`
}

// Criterion returns the key and the expression that rank the points. The expression may be unset.
func (r *Rule) Criterion() (key string, objective stages.Expr) {
	switch {
	case r.Maximize.IsSet():
		return "maximize", r.Maximize
	case r.Minimize.IsSet():
		return "minimize", r.Minimize
	}
	return "elbow", r.Elbow
}

// ReferencedNames returns the metrics and axes that the rule reads, those of the objective first.
func (r *Rule) ReferencedNames() []string {
	_, objective := r.Criterion()
	return slices.Concat(objective.Columns(), r.Where.Columns(), r.Within.Columns())
}
