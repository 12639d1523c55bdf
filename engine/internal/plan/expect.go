package plan

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/internal/expression"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages"
)

// validateExpectations returns the errors under expect that do not depend on the values of metrics.
func (b *BoundTask) validateExpectations() (errs []error) {
	for _, n := range b.Step.Expect {
		parsed, err := b.values.ParseExpression(n)
		if err == nil {
			err = b.Step.validateCondition(n, parsed)
		}
		if err != nil && !errors.Is(err, schema.ErrUnknown) {
			errs = append(errs, err)
		}
	}
	return errs
}

// validateCondition rejects unknown metrics, and an expression that is not boolean.
func (s *Step) validateCondition(n *schema.Node, e *expression.Expr) error {
	fields := map[string]*contract.Field{}
	for _, ref := range e.Names() {
		name := ref.Path[0]
		if s.Inner == nil {
			fields[name] = s.MetricField(name)
			continue
		}
		declared, metric, err := s.Scope.ResolveMetric(n.WithOffset(ref.Offset), s.qualifyMetricName(name))
		if err != nil {
			return err
		}
		i := slices.IndexFunc(s.MetricDependencies, func(d *Step) bool { return d.Step == declared })
		if i < 0 && s.hasInvalidMetricRef {
			return schema.ErrUnknown
		} else if i < 0 {
			return n.Errorf("the step whose metric this reads cannot depend on an axis")
		}
		fields[name] = s.MetricDependencies[i].MetricField(metric)
	}
	if s.Inner == nil {
		if err := s.validateNames(n, stages.Expr{Parsed: e}); err != nil {
			return err
		}
	}
	// Numeric metrics get a placeholder value. It may cause an error, so only the type of a result is checked.
	value, _ := e.EvaluateScalar(func(name string) (any, bool) {
		if f := fields[name]; f != nil && (f.Type.Kind() == reflect.Int || f.Type.Kind() == reflect.Float64) {
			return 1, true
		}
		return nil, true
	})
	if _, ok := value.(bool); !ok && value != nil {
		return n.Errorf("this is a value, not a condition").WithHint("compare it with something, as in events > 50")
	}
	return nil
}

// collectPipelineMetricRefs returns the metrics under the expect of a PipelineStep, whose names have the form inner.metric.
func (s *Step) collectPipelineMetricRefs() (refs []schema.MetricRef) {
	placeholders := &schema.Interpolator{
		Axis:   func(string) *schema.Node { return &schema.Node{} },
		Metric: func(*schema.Scope, []string) (any, error) { return nil, nil },
	}
	for _, n := range s.Expect {
		parsed, err := placeholders.ParseExpression(n)
		if err != nil {
			continue // validateExpectations reports it
		}
		for _, name := range parsed.Names() {
			refs = append(refs, schema.MetricRef{At: n.WithOffset(name.Offset), Path: s.qualifyMetricName(name.Path[0])})
		}
	}
	return refs
}

func (s *Step) qualifyMetricName(name string) []string {
	return slices.Concat([]string{s.Key.Text}, strings.Split(name, "."))
}

// EvaluateCondition evaluates one condition under expect. lookup receives each name as it is written,
// and the task and metric that it resolves to.
func (b *BoundTask) EvaluateCondition(n *schema.Node, lookup func(name string, task int, metric string) (any, bool)) (bool, error) {
	s := b.Step
	return b.values.EvaluateCondition(n, func(name string) (any, bool) {
		if s.Inner != nil {
			if declared, metric, err := s.Scope.ResolveMetric(s.Key, s.qualifyMetricName(name)); err == nil {
				return lookup(name, b.plan.stepOf[declared].TaskAt(b.Point), metric)
			}
		}
		return lookup(name, b.id, name)
	})
}
