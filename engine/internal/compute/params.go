package compute

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages"
)

// Params are the resolved parameters of a task, in a form that needs no study.
type Params struct {
	_ struct{} `cbor:",toarray"`
	// Values holds the JSON of each parameter, in the order of the definition. It enters the task's key.
	Values []string
	// Locations holds the path of each file parameter and the public part of each URL, which Values omits.
	Locations []string
}

// EncodeParams returns the parameters of a stage.
func EncodeParams(definition *stages.Definition, stage stages.Stage) Params {
	params := Params{Values: make([]string, len(definition.Params))}
	for i, f := range definition.Params {
		value, err := json.Marshal(f.ValueIn(reflect.ValueOf(stage)).Interface())
		if err != nil {
			panic(err) // every parameter type in the stage contract has a JSON encoding
		}
		params.Values[i] = string(value)
	}
	for _, location := range findLocations(definition, stage) {
		if file, isFile := location.(*stages.File); isFile {
			params.Locations = append(params.Locations, file.Path)
		} else {
			params.Locations = append(params.Locations, fmt.Sprint(location))
		}
	}
	return params
}

// Decode returns a stage with these parameters. Its inputs are nil, and its files cannot be opened.
func (p Params) Decode(definition *stages.Definition) stages.Stage {
	stage := definition.New()
	var errs []error
	for i, f := range definition.Params {
		field := f.ValueIn(reflect.ValueOf(stage))
		field.SetZero()
		errs = append(errs, json.Unmarshal([]byte(p.Values[i]), field.Addr().Interface()))
	}
	for i, location := range findLocations(definition, stage) {
		errs = append(errs, location.UnmarshalText([]byte(p.Locations[i])))
	}
	if err := errors.Join(errs...); err != nil {
		panic(err) // EncodeParams produced p from the same definition
	}
	return stage
}

// findLocations returns a pointer to each file and URL among the parameters of a stage, in a fixed order.
func findLocations(definition *stages.Definition, stage stages.Stage) (locations []encoding.TextUnmarshaler) {
	for _, f := range definition.Params {
		if !IsLocation(f.Type) {
			continue
		}
		contract.Walk(f.ValueIn(reflect.ValueOf(stage)), func(v reflect.Value) {
			if v.Type() == reflect.TypeFor[stages.File]() || v.Type() == reflect.TypeFor[stages.URL]() {
				locations = append(locations, v.Addr().Interface().(encoding.TextUnmarshaler))
			}
		})
	}
	return locations
}

// IsLocation reports whether a parameter of type t can contain a file or a URL.
func IsLocation(t reflect.Type) bool { return CanContain[stages.File](t) || CanContain[stages.URL](t) }

// CanContain reports whether a parameter of type t can contain a T.
func CanContain[T any](t reflect.Type) bool {
	switch contract.ParamKindOf(t) {
	case contract.ScalarParam:
		return t == reflect.TypeFor[T]()
	case contract.StructParam, contract.PerColumnParam:
		return slices.ContainsFunc(contract.Fields(t), func(f *contract.Field) bool { return CanContain[T](f.Type) })
	}
	return CanContain[T](t.Elem())
}
