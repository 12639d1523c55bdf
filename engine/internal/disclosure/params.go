package disclosure

import (
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages"
)

// A Param is a parameter with its masked value.
type Param struct{ Name, Value string }

// FormatParams returns the parameters of stage that are set, with masked values in YAML flow style.
func (m *Mask) FormatParams(fields []*contract.Field, stage stages.Stage) []Param {
	var params []Param
	for _, f := range fields {
		if value := m.formatParam(f, f.ValueIn(reflect.ValueOf(stage))); value != "" {
			params = append(params, Param{f.Key, value})
		}
	}
	return params
}

func (m *Mask) formatParam(f *contract.Field, v reflect.Value) string {
	if v.IsZero() && !f.Required && f.Default == "" {
		return ""
	}
	if m.readsIdentifier && IsColumnList(f) { // a column may be named after an id
		return Elided
	}
	return m.formatValue(v)
}

// IsColumnList reports whether f is a list of columns. Its default may expand to names that come from the data.
func IsColumnList(f *contract.Field) bool {
	return f.Type == reflect.TypeFor[stages.Features]() || f.Type == reflect.TypeFor[stages.Columns]()
}

func (m *Mask) formatValue(v reflect.Value) string {
	var items []string
	addEntry := func(name, text string) {
		if text != "" {
			items = append(items, m.MaskName(name)+": "+text)
		}
	}
	switch contract.ParamKindOf(v.Type()) {
	case contract.ScalarParam:
		if file, ok := reflect.TypeAssert[stages.File](v); ok {
			return m.MaskName(filepath.Base(file.Path))
		}
		return m.MaskName(fmt.Sprint(v.Interface()))
	case contract.OptionalParam:
		if v.IsNil() {
			return ""
		}
		return m.formatValue(v.Elem())
	case contract.ListParam:
		for i := range v.Len() {
			items = append(items, m.formatValue(v.Index(i)))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case contract.OrderedParam:
		for i := range v.Len() {
			addEntry(v.Index(i).Field(0).String(), m.formatValue(v.Index(i).Field(1)))
		}
	case contract.PerColumnParam:
		all, by := v.FieldByName("All"), v.FieldByName("By")
		if by.Len() == 0 {
			return m.formatValue(all)
		} else if all.IsZero() {
			return m.formatValue(by)
		}
		return m.formatValue(by) + ", otherwise " + m.formatValue(all)
	case contract.MapParam:
		values := map[string]reflect.Value{}
		for key, value := range v.Seq2() {
			values[key.String()] = value
		}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			addEntry(key, m.formatValue(values[key]))
		}
	case contract.StructParam:
		for _, f := range contract.Fields(v.Type()) {
			addEntry(f.Key, m.formatParam(f, f.ValueIn(v)))
		}
	}
	return "{" + strings.Join(items, ", ") + "}"
}
