package schema

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages"
)

// buildSharedSchemas defines the value types. A scalar is parsed by the type of its key, so 0420 can be text and "3" a number.
func buildSharedSchemas() schemaMap {
	return schemaMap{
		"filled":  anyOf(matchPattern(`\$\(`), ofType("null")),
		"text":    ofType("string", "number", "boolean", "null"),
		"integer": anyOf(ofType("integer"), ref("numeral"), ref("filled")),
		"number":  anyOf(ofType("number"), ref("numeral"), ref("filled")),
		"numeral": matchPattern(`^[-+]?[0-9_]*\.?[0-9_]+([eE][-+]?[0-9]+)?$`),
		"boolean": anyOf(ofType("boolean"), matchPattern(`^([Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee]|[Yy][Ee][Ss]|[Nn][Oo])$`), ref("filled")),
		"input":   anyOf(ref("text"), arrayOf(ref("input"))),
		"inputs":  anyOf(ref("input"), objectOf(ref("input"))),
	}
}

func oneOrMore(item *jsonSchema) *jsonSchema { return anyOf(item, arrayOf(item)) }

func buildStageKeySchemas(d *stages.Definition) schemaMap {
	keys := buildFieldSchemas(d.Params)
	for _, f := range d.Inputs {
		keys[f.Key] = ref("input")
	}
	if f := d.ReducerInput(); f != nil {
		keys[f.Key], keys["over"] = ref("inputs"), oneOrMore(ref("text"))
	}
	return keys
}

func buildFieldSchemas(fields []*contract.Field) schemaMap {
	keys := schemaMap{}
	for _, f := range fields {
		keys[f.Key] = buildValueSchema(f.Type, f.Constraints).withDescription(f.Doc)
	}
	return keys
}

// buildValueSchema accepts what a [Decoder] accepts for a parameter of type t.
func buildValueSchema(t reflect.Type, constraints contract.Constraints) *jsonSchema {
	switch contract.ParamKindOf(t) {
	case contract.OptionalParam:
		return buildValueSchema(t.Elem(), constraints)
	case contract.ListParam:
		item := buildValueSchema(t.Elem(), constraints)
		if t.Elem().Kind() == reflect.Int {
			return anyOf(item, arrayOf(item), matchPattern(integerRangePattern.String()))
		}
		return oneOrMore(item)
	case contract.MapParam:
		return anyOf(objectOf(buildValueSchema(t.Elem(), constraints)), ref("filled"))
	case contract.OrderedParam:
		return anyOf(objectOf(buildValueSchema(findFieldType(t.Elem(), "Value"), constraints)), ref("filled"))
	case contract.PerColumnParam:
		element := buildValueSchema(findFieldType(t, "All"), constraints)
		return anyOf(element, objectOf(element))
	case contract.StructParam:
		fields := contract.Fields(t)
		required := slices.DeleteFunc(slices.Clone(fields), func(f *contract.Field) bool { return !f.Required })
		return anyOf(closedObject(buildFieldSchemas(fields), contract.Keys(required)...), ref("filled"))
	}
	return buildScalarSchema(t.Kind(), constraints)
}

func buildScalarSchema(kind reflect.Kind, constraints contract.Constraints) *jsonSchema {
	switch {
	case kind == reflect.Bool:
		return ref("boolean")
	case kind == reflect.Int:
		return buildBoundedSchema("integer", constraints.Bounds)
	case kind == reflect.Float64:
		return buildBoundedSchema("number", constraints.Bounds)
	case len(constraints.OneOf) == 0:
		return ref("text")
	}
	choice := new(jsonSchema)
	for _, value := range append(listPluralUnits(constraints), constraints.OneOf...) {
		if x, err := strconv.ParseFloat(value, 64); err == nil {
			choice.Enum = append(choice.Enum, x) // an editor parses the unquoted value as a number
		}
		choice.Enum = append(choice.Enum, value)
	}
	return anyOf(choice, ref("filled"))
}

func buildBoundedSchema(kind string, bounds []contract.Bound) *jsonSchema {
	if len(bounds) == 0 {
		return ref(kind)
	}
	r := &jsonSchema{AllOf: []*jsonSchema{ref(kind)}}
	boundFields := map[string]**float64{"min": &r.Minimum, "above": &r.ExclusiveMinimum, "max": &r.Maximum, "below": &r.ExclusiveMaximum}
	for _, b := range bounds {
		*boundFields[b.Tag] = &b.Value
	}
	return r
}

func (p *Pipeline) buildKeySchemas() schemaMap {
	keys := schemaMap{}
	for _, d := range p.Inputs {
		if keys[d.Name()] = ref("input"); d.Axis != "" {
			keys[d.Name()] = ref("inputs")
		}
	}
	for _, d := range p.Params {
		keys[d.Name()] = d.buildSchema()
	}
	return keys
}

// buildSchema accepts what Declaration.validate accepts.
func (d Declaration) buildSchema() *jsonSchema {
	switch d.Type {
	case "number", "integer", "boolean":
		return ref(d.Type)
	case "text", "column", "expression":
		return ref("text")
	case "columns", "list":
		return anyOf(ref("text"), ofType("array"))
	case "mapping":
		return anyOf(ofType("object"), ref("filled"))
	}
	return new(jsonSchema)
}
