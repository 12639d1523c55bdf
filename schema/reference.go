package schema

import (
	"reflect"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages"
)

// A Reference documents a stage or a pipeline for its users.
type Reference struct {
	Name     string `json:"name"`
	Pipeline bool   `json:"pipeline,omitempty"`
	Version  int    `json:"version,omitempty"`
	Summary  string `json:"summary"`
	Inputs   []Item `json:"inputs"`
	Params   []Item `json:"params"`
	Outputs  []Item `json:"outputs"`
	Metrics  []Item `json:"metrics"`
}

// An Item is one input, parameter, output or metric.
type Item struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Required    bool   `json:"required,omitempty"`
	Default     string `json:"default,omitempty"`
	Constraints string `json:"limits,omitempty"`
	Doc         string `json:"doc"`
}

// Signature formats the item's type, constraints and default.
func (item Item) Signature() string {
	parts := []string{item.Type, item.Constraints}
	if item.Required {
		parts = append(parts, "required")
	} else if item.Default != "" {
		parts = append(parts, "default "+item.Default)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// Overview returns the summary, followed by the names of the outputs and metrics.
func (r Reference) Overview() string {
	text := r.Summary
	appendNames := func(title string, items []Item) {
		var names []string
		for _, item := range items {
			names = append(names, item.Name)
		}
		if names != nil {
			text += "\n\n" + title + ": " + strings.Join(names, ", ")
		}
	}
	appendNames("Outputs", r.Outputs)
	appendNames("Metrics", r.Metrics)
	return text
}

// StageReference derives the reference of a stage from its structs.
func StageReference(d *stages.Definition) Reference {
	r := Reference{Name: d.Name, Version: d.Version, Summary: d.Summary}
	for _, f := range d.Inputs {
		r.Inputs = append(r.Inputs, Item{Name: f.Key, Type: f.TypeName(), Required: f.Required, Doc: f.Doc})
	}
	for _, f := range d.Params {
		r.Params = append(r.Params, Item{f.Key, formatType(f.Type), f.Required, formatDefault(f), f.Constraints.String(), f.Doc})
	}
	if d.ReducerInput() != nil {
		r.Params = append(r.Params, Item{Name: "over", Type: "list of axes", Doc: "The axes to reduce; required if there is more than one candidate."})
	}
	for _, f := range d.Outputs {
		item := Item{Name: f.Key, Type: f.TypeName(), Doc: f.Doc}
		if len(f.Columns) > 0 {
			item.Doc += " Columns: " + strings.Join(f.Columns, ", ") + "."
		}
		r.Outputs = append(r.Outputs, item)
	}
	for _, f := range d.Metrics {
		item := Item{Name: f.Key, Type: formatType(f.Type), Doc: f.Doc}
		if f.Type.Kind() == reflect.Map {
			item.Name, item.Type = f.Key+".NAME", formatType(f.Type.Elem())
		}
		r.Metrics = append(r.Metrics, item)
	}
	return r
}

// Reference returns the documentation that the pipeline declares.
func (p *Pipeline) Reference() Reference {
	items := func(declared []Declaration) []Item {
		var appendNames []Item
		for _, d := range declared {
			appendNames = append(appendNames, Item{Name: d.Name(), Type: d.Type, Required: !d.Optional && d.defaultValue == nil, Default: d.Default(), Doc: d.Doc})
		}
		return appendNames
	}
	r := Reference{Name: p.Name, Pipeline: true, Summary: p.Title, Inputs: items(p.Inputs), Params: items(p.Params)}
	for _, e := range p.Outputs {
		r.Outputs = append(r.Outputs, Item{Name: e.Key.Text, Doc: "Alias of " + e.Value.String() + "."})
	}
	return r
}

func formatDefault(f *contract.Field) string {
	switch items := strings.Fields(f.Default); {
	case f.Default == "*":
		return "all columns"
	case len(items) > 1 && contract.ParamKindOf(f.Type) != contract.ScalarParam:
		return "[" + strings.Join(items, ", ") + "]"
	}
	return f.Default
}

var typeNames = map[reflect.Type]string{
	reflect.TypeFor[stages.Column]():   "column",
	reflect.TypeFor[stages.Columns]():  "columns",
	reflect.TypeFor[stages.Features](): "columns",
	reflect.TypeFor[stages.Expr]():     "expression",
	reflect.TypeFor[stages.File]():     "path",
	reflect.TypeFor[stages.URL]():      "URL",
	reflect.TypeFor[bool]():            "true or false",
	reflect.TypeFor[int]():             "integer",
	reflect.TypeFor[float64]():         "number",
}

func formatType(t reflect.Type) string {
	if name, ok := typeNames[t]; ok {
		return name
	}
	switch contract.ParamKindOf(t) {
	case contract.OptionalParam:
		return formatType(t.Elem())
	case contract.ListParam:
		return "list of " + formatType(t.Elem())
	case contract.MapParam:
		return "mapping to " + formatType(t.Elem())
	case contract.OrderedParam:
		return "mapping to " + formatType(findFieldType(t.Elem(), "Value"))
	case contract.PerColumnParam:
		return formatType(findFieldType(t, "All")) + ", or a mapping to it"
	case contract.StructParam:
		return "{" + strings.Join(contract.Keys(contract.Fields(t)), ", ") + "}"
	}
	return "text"
}

func findFieldType(t reflect.Type, name string) reflect.Type {
	f, _ := t.FieldByName(name)
	return f.Type
}
