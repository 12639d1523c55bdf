package stages

import (
	"reflect"
	"strings"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A Presenter is a stage that contributes a section to the report. R is its result type.
//
// Present is called only for results that the report shows, which may come from the cache: the parameters
// and metrics are set, the inputs are nil, and only outputs tagged aggregate or drawn are loaded.
// The section is not part of the result, so changing it does not require a new version.
type Presenter[R any] interface {
	Present(r *R) figure.Section
}

// Present returns the report section for result, which is empty if s is not a [Presenter].
func (d *Definition) Present(s Stage, result *Result) figure.Section {
	rebuilt := reflect.New(d.resultType)
	for i, f := range d.Outputs {
		if result.Outputs[i] != nil {
			f.ValueIn(rebuilt).Set(reflect.ValueOf(result.Outputs[i]))
		}
	}
	for _, m := range result.Metrics {
		if f := d.MetricField(m.Name); f != nil {
			setMetric(f.ValueIn(rebuilt), strings.TrimPrefix(m.Name, f.Key+"."), m.Value)
		}
	}
	return d.present(s, rebuilt)
}

// setMetric is the inverse of appendMetrics. key is the entry to set if v is a map.
func setMetric(v reflect.Value, key string, value data.Scalar) {
	switch v.Kind() {
	case reflect.Map:
		if v.IsNil() {
			v.Set(reflect.MakeMap(v.Type()))
		}
		element := reflect.New(v.Type().Elem()).Elem()
		setMetric(element, "", value)
		v.SetMapIndex(reflect.ValueOf(key), element)
	case reflect.Pointer:
		if !value.IsMissing() {
			v.Set(reflect.New(v.Type().Elem()))
			setMetric(v.Elem(), "", value)
		}
	default:
		v.Set(reflect.ValueOf(value.Any()).Convert(v.Type()))
	}
}
