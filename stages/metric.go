package stages

import (
	"fmt"
	"math"
	"reflect"
	"strings"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages/data"
)

// A Metric is a named scalar in a result.
type Metric struct {
	_     struct{} `cbor:",toarray"`
	Name  string
	Value data.Scalar
	// Support is the sample size recorded by [Env.Rests], or 0.
	Support int
}

// Optional returns x as a metric that is missing if x is NaN.
func Optional(x float64) *float64 {
	if math.IsNaN(x) {
		return nil
	}
	return &x
}

// Rests records the subject counts from which metric is computed, such as the size and the event
// count of a group. The metric is suppressed if the smallest positive value in counts is below min_count.
// It must be called from Run's goroutine.
func (e *Env) Rests(metric string, counts ...int) {
	minCount := math.MaxInt32 // an estimate from zero subjects discloses nothing
	for _, n := range counts {
		if n > 0 {
			minCount = min(minCount, n)
		}
	}
	if e.metricSupport == nil {
		e.metricSupport = map[string]int{}
	}
	e.metricSupport[metric] = minCount
}

// MetricField returns the field that defines the named metric, or nil.
func (d *Definition) MetricField(name string) *contract.Field {
	for _, f := range d.Metrics {
		if f.Type.Kind() == reflect.Map && strings.HasPrefix(name, f.Key+".") ||
			f.Type.Kind() != reflect.Map && f.Key == name {
			return f
		}
	}
	return nil
}

func appendMetrics(metrics []Metric, name string, v reflect.Value) (_ []Metric, err error) {
	var value data.Scalar
	switch v.Kind() {
	case reflect.Map:
		for _, key := range contract.SortedKeys(v) {
			if metrics, err = appendMetrics(metrics, name+"."+key.String(), v.MapIndex(key)); err != nil {
				return nil, err
			}
		}
		return metrics, nil
	case reflect.Pointer:
		if !v.IsNil() {
			return appendMetrics(metrics, name, v.Elem())
		}
		value = data.MissingScalar(data.Number)
	case reflect.Bool:
		value = data.Bool(v.Bool())
	case reflect.String:
		value = data.String(v.String())
	case reflect.Float64:
		if value = data.Float(v.Float()); value.IsMissing() {
			return nil, fmt.Errorf("internal error: metric %s is NaN", name)
		}
	default:
		value = data.Int(int(v.Int()))
	}
	return append(metrics, Metric{Name: name, Value: value}), nil
}
