package schema

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"reflect"
	"slices"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages"
)

// A jsonSchema is a JSON Schema of draft 7, the draft that editors support.
type jsonSchema struct {
	Schema      string `json:"$schema,omitempty"`
	Description string `json:"description,omitempty"`
	Ref         string `json:"$ref,omitempty"`

	Type             []string    `json:"type,omitempty"`
	Const            string      `json:"const,omitempty"`
	Enum             []any       `json:"enum,omitempty"`
	Pattern          string      `json:"pattern,omitempty"`
	Minimum          *float64    `json:"minimum,omitempty"`
	ExclusiveMinimum *float64    `json:"exclusiveMinimum,omitempty"`
	Maximum          *float64    `json:"maximum,omitempty"`
	ExclusiveMaximum *float64    `json:"exclusiveMaximum,omitempty"`
	Items            *jsonSchema `json:"items,omitempty"`
	Required         []string    `json:"required,omitempty"`
	Properties       schemaMap   `json:"properties,omitempty"`
	PropertyNames    *jsonSchema `json:"propertyNames,omitempty"`
	// AdditionalProperties is a *jsonSchema, or false to forbid other keys.
	AdditionalProperties any `json:"additionalProperties,omitempty"`

	OneOf []*jsonSchema `json:"oneOf,omitempty"`
	AllOf []*jsonSchema `json:"allOf,omitempty"`
	If    *jsonSchema   `json:"if,omitempty"`
	Then  *jsonSchema   `json:"then,omitempty"`
	Else  *jsonSchema   `json:"else,omitempty"`

	Definitions schemaMap `json:"definitions,omitempty"`
}

type schemaMap map[string]*jsonSchema

func ofType(types ...string) *jsonSchema     { return &jsonSchema{Type: types} }
func ref(name string) *jsonSchema            { return &jsonSchema{Ref: "#/definitions/" + name} }
func requireKeys(keys ...string) *jsonSchema { return &jsonSchema{Required: keys} }
func arrayOf(item *jsonSchema) *jsonSchema   { return &jsonSchema{Type: []string{"array"}, Items: item} }
func objectOf(value *jsonSchema) *jsonSchema {
	return &jsonSchema{Type: []string{"object"}, AdditionalProperties: value}
}
func matchPattern(pattern string) *jsonSchema {
	return &jsonSchema{Type: []string{"string"}, Pattern: pattern}
}

// anyOf accepts what any option accepts, as a chain of conditions that ends in the first option.
// With the keyword anyOf, yaml-language-server replaces a key's description with those of the options.
func anyOf(options ...*jsonSchema) *jsonSchema {
	chain := options[0]
	for _, option := range options[1:] {
		chain = &jsonSchema{If: option, Else: chain}
		if slices.Equal(option.Type, []string{"array"}) || slices.Equal(option.Type, []string{"object"}) {
			chain.If, chain.Then = ofType(option.Type...), option // so that an error is reported within the collection
		}
	}
	return chain
}

// closedObject allows the given keys and no others.
func closedObject(keys schemaMap, required ...string) *jsonSchema {
	return &jsonSchema{Type: []string{"object"}, Properties: keys, Required: required, AdditionalProperties: false}
}

// withDescription returns a copy of r with the description that an editor shows.
func (r jsonSchema) withDescription(text string) *jsonSchema {
	r.Description = text
	return &r
}

// JSONSchema returns the schema of study and pipeline files, for editors. It rejects only what is
// invalid for all params and data.
func JSONSchema(definitions []*stages.Definition, pipelines fs.FS) ([]byte, error) {
	step := &jsonSchema{
		Type: []string{"object"}, Properties: buildEngineKeySchemas(),
		OneOf: []*jsonSchema{requireKeys("stage"), requireKeys("use")},
	}
	var stageNames, pipelineNames []*jsonSchema
	for _, d := range definitions {
		stageNames = append(stageNames, &jsonSchema{Const: d.Name, Description: d.Summary})
		step.AllOf = append(step.AllOf, buildStepSchema("stage", StageReference(d), buildStageKeySchemas(d)))
	}
	for _, name := range PipelineNames(pipelines) {
		p, err := DescribePipeline(pipelines, name)
		if err != nil {
			return nil, err
		}
		pipelineNames = append(pipelineNames, &jsonSchema{Const: name, Description: p.Title})
		step.AllOf = append(step.AllOf, buildStepSchema("use", p.Reference(), p.buildKeySchemas()))
	}
	stageNames = append(stageNames, ref("filled"))
	pipelineNames = append(pipelineNames, anyOf(matchPattern(`[./\\]`), ref("filled")))
	step.Properties["stage"].OneOf, step.Properties["use"].OneOf = stageNames, pipelineNames

	root := &jsonSchema{
		Schema: "http://json-schema.org/draft-07/schema#", Description: "A Phenoloom study or pipeline.",
		If: requireKeys("pipeline"), Then: buildPipelineSchema(), Else: buildStudySchema(),
		Definitions: buildSharedSchemas(),
	}
	root.Definitions["steps"] = objectOf(step)
	root.Definitions["steps"].PropertyNames = matchPattern(stepNamePattern.String())

	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(root)
	return text.Bytes(), err
}

func buildStudySchema() *jsonSchema {
	return closedObject(schemaMap{
		"version": buildVersionSchema(),
		"name":    ref("text").withDescription("The study's name; by default that of its file."),
		"title":   ref("text").withDescription("The title of the report."),
		"seed":    ref("integer").withDescription("The seed of the study's random streams. Default: 0."),
		"report":  buildValueSchema(reflect.TypeFor[Report](), contract.Constraints{}).withDescription("What the lock, the report and the archive may show."),
		"labels":  buildLabelsSchema().withDescription("The names that the report uses. They affect no result."),
		"params":  buildNamedSchema(new(jsonSchema)).withDescription("Values that steps read as $(params.NAME), and that --set overrides."),
		"steps":   ref("steps").withDescription("The steps by name, in any order."),
	}, "version", "steps")
}

func buildPipelineSchema() *jsonSchema {
	declaration := closedObject(buildFieldSchemas(contract.Fields(reflect.TypeFor[Declaration]())))
	declaration.Properties["default"] = &jsonSchema{Description: "The value that is used if a step omits it."}
	keys := schemaMap{
		"version": buildVersionSchema(),
		"inputs":  buildNamedSchema(declaration).withDescription("The input tables, graphs and models."),
		"params":  buildNamedSchema(declaration).withDescription("The parameters."),
		"outputs": buildNamedSchema(ref("input")).withDescription("The inner step that produces each output. The first is the main output."),
		"steps":   ref("steps").withDescription("The steps by name, in any order."),
	}
	maps.Copy(keys, buildFieldSchemas(contract.Fields(reflect.TypeFor[PipelineInfo]())))
	return closedObject(keys, "steps")
}

func buildVersionSchema() *jsonSchema {
	return &jsonSchema{Description: "The version of the study language.", Enum: []any{languageVersion, "1"}}
}

// buildNamedSchema returns the schema of a mapping whose keys are identifiers.
func buildNamedSchema(value *jsonSchema) *jsonSchema {
	return &jsonSchema{Type: []string{"object", "null"}, PropertyNames: matchPattern(identifierPattern.String()), AdditionalProperties: value}
}

func buildEngineKeySchemas() schemaMap {
	conditions := oneOrMore(ref("text"))
	rangeSchema := closedObject(schemaMap{"from": ref("number"), "to": ref("number"), "by": ref("number")}, "from", "to")
	axes := objectOf(anyOf(ref("text"), ofType("array"), rangeSchema))
	axes.PropertyNames, axes.Properties = matchPattern(identifierPattern.String()), schemaMap{
		"points":  anyOf(arrayOf(anyOf(ofType("object"), ref("filled"))), ref("filled")).withDescription("Combinations of axis values, as in [{bins: 8, overlap: 0.5}]."),
		"exclude": {Description: "The points to drop: axis values or a condition, or a list of those."},
	}
	return schemaMap{
		"stage":  {Description: "The stage that the step runs."},
		"use":    {Description: "The pipeline that the step expands to: a built-in one, or ./FILE.yaml."},
		"sweep":  anyOf(axes, ref("filled")).withDescription("Axes along which the step runs, each a list, a..b or {from, to, by}. One named after a key sets it."),
		"seed":   ref("integer").withDescription("Selects another random stream for the step."),
		"when":   conditions.withDescription("Conditions on params and sweep. Where one is false, the step and its dependents are skipped."),
		"expect": conditions.withDescription("Conditions on the step's metrics. If one fails, so does the run."),
		"export": ref("boolean").withDescription("Also write the results of a read step, or of each point of a sweep."),
		"title":  ref("text").withDescription("The step's heading in the report."),
	}
}

// buildStepSchema returns the schema of the steps whose key, stage or use, is r.Name.
func buildStepSchema(key string, r Reference, keys schemaMap) *jsonSchema {
	body := closedObject(keys)
	var required []string
	for _, item := range slices.Concat(r.Inputs, r.Params) {
		if keys[item.Name] = keys[item.Name].withDescription(item.Doc + "\n\n" + item.Signature()); item.Required {
			required = append(required, item.Name)
		}
	}
	for name, engine := range buildEngineKeySchemas() {
		if name == key || name != "stage" && name != "use" {
			keys[name] = &jsonSchema{Description: engine.Description}
		}
	}
	keys[key].Description = r.Overview()
	if required != nil {
		// An axis can set any key, and a skipped step requires none.
		body.If, body.Else = anyOf(requireKeys("sweep"), requireKeys("when")), requireKeys(required...)
	}
	return &jsonSchema{If: &jsonSchema{Required: []string{key}, Properties: schemaMap{key: {Const: r.Name}}}, Then: body}
}
