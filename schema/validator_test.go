package schema_test

// These tests are not in cmd/phenoloom, because the validator has a longer startup time than the
// command, and that package's test binary is started for every line of a script.

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/examples"
	"github.com/phenoloom/phenoloom/pipelines"
	"github.com/phenoloom/phenoloom/schema"
	"github.com/phenoloom/phenoloom/stages/all"
)

var builtIn = engine.New(all.Stages(), pipelines.FS)

// newValidator returns a function that validates YAML against the schema. Compiling validates the schema against its draft.
func newValidator(t *testing.T) func(text string) error {
	const schemaName = "study.json"
	text, err := schema.JSONSchema(builtIn.Stages(), pipelines.FS)
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(schemaName, document); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile(schemaName)
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var node yaml.Node
		var value any
		if err := yaml.Unmarshal([]byte(text), &node); err != nil {
			t.Fatal(err)
		}
		tagKeysAndDatesAsStrings(&node)
		if err := node.Decode(&value); err != nil {
			t.Fatal(err)
		}
		return compiled.Validate(value)
	}
}

// tagKeysAndDatesAsStrings makes keys and dates strings, as they are in JSON.
func tagKeysAndDatesAsStrings(n *yaml.Node) {
	for i, child := range n.Content {
		if child.Tag == "!!timestamp" || n.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			child.Tag = "!!str"
		}
		tagKeysAndDatesAsStrings(child)
	}
}

func TestSchemaAcceptsRepositoryStudies(t *testing.T) {
	validate := newValidator(t)
	for _, pattern := range []string{"examples/*/*.yaml", "pipelines/*.yaml", "stages/all/testdata/*.yaml", "bench/studies/*.yaml"} {
		paths, _ := filepath.Glob("../" + pattern)
		if len(paths) == 0 {
			t.Errorf("nothing matches %s", pattern)
		}
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err == nil && (examples.File{Path: path, Content: content}).HasSteps() {
				err = validate(string(content))
			}
			if err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestSchemaAcceptsInterpolationInEveryKey(t *testing.T) {
	validate := newValidator(t)
	var references []schema.Reference
	for _, d := range builtIn.Stages() {
		references = append(references, schema.StageReference(d))
	}
	for _, name := range schema.PipelineNames(pipelines.FS) {
		p, err := schema.DescribePipeline(pipelines.FS, name)
		if err != nil {
			t.Fatal(err)
		}
		references = append(references, p.Reference())
	}
	for _, r := range references {
		study := "version: 1\nseed: $(params.x)\nreport: $(params.x)\nsteps:\n  a:\n    stage: " + r.Name
		if r.Pipeline {
			study = strings.Replace(study, "stage:", "use:", 1)
		}
		for _, item := range slices.Concat(r.Inputs, r.Params) {
			study += "\n    " + item.Name + ": $(params.x)"
		}
		for _, key := range schema.EngineKeys[2:] {
			study += "\n    " + key + ": $(params.x)"
		}
		if err := validate(study); err != nil {
			t.Errorf("%s: %v", r.Name, err)
		}
	}
}

// The schema and check must agree on each of these steps.
func TestSchemaAgreesWithCheck(t *testing.T) {
	const valid, invalid = true, false
	validate, dir := newValidator(t), t.TempDir()
	for step, expected := range map[string]bool{
		`a: {stage: normalize, data: v, columns: x}`:                                           valid,
		`a: {stage: normalize, data: [v], columns: [x, y], method: null}`:                      valid,
		`a: {stage: normalize, data: v, sweep: {columns: [[x], [y]]}}`:                         valid,
		`a: {stage: gmm, data: v, columns: x, components: "2", export: yes}`:                   valid,
		`a: {stage: gmm, data: v, columns: x, sweep: {components: 2..3}}`:                      valid,
		`a: {stage: gmm, data: v, columns: x, components: 2, sweep: {seed: {from: 1, to: 2}}}`: valid,
		`a: {stage: read, path: v.csv, types: {x: text}, missing: [-9, 2020-01-01]}`:           valid,
		`a: {stage: derive, data: v, columns: {z: 1}, expect: [rows > 0]}`:                     valid,
		`a: {stage: filter, when: false}`:                                                      valid,
		`a: {<<: {stage: normalize, data: v}, columns: x}`:                                     valid,

		`a: {stage: normalise, data: v}`:                                                invalid,
		`a: {stage: normalize, data: v, colums: x}`:                                     invalid,
		`a: {stage: normalize, columns: x}`:                                             invalid,
		`a: {stage: normalize, data: v, columns: x, method: zscores}`:                   invalid,
		`a: {stage: normalize, data: v, columns: {x: 1}}`:                               invalid,
		`a: {stage: normalize, data: v, columns: x, export: perhaps}`:                   invalid,
		`a: {stage: gmm, data: v, columns: x, components: 0}`:                           invalid,
		`a: {stage: gmm, data: v, columns: x, components: 2.5}`:                         invalid,
		`a: {stage: gmm, data: v, columns: x, components: many}`:                        invalid,
		`a: {stage: gmm, data: v, columns: x, components: [2, 3]}`:                      invalid,
		`a: {stage: gmm, data: v, columns: x, sweep: [2, 3]}`:                           invalid,
		`a: {stage: gmm, data: v, columns: x, components: 2, sweep: {seed: {from: 1}}}`: invalid,
		`a: {stage: read, path: v.csv, types: {x: txt}}`:                                invalid,
		`a: {stage: read, use: subgroups}`:                                              invalid,
		`a: {use: subgroup}`:                                                            invalid,
		`a: {use: subgroups, training: v}`:                                              invalid,
		`a: {use: subgroups, training: v, features: x, feature: y}`:                     invalid,
		`a: {data: v}`:                           invalid,
		`a: read`:                                invalid,
		`A: {stage: read, path: v.csv}`:          invalid,
		"a: {stage: read, path: v.csv}\nsead: 1": invalid,
		"a: {stage: read, path: v.csv}\nreport: {min_count: 0}": invalid,
	} {
		study := "version: 1\nsteps:\n  v: {stage: read, path: v.csv}\n  " + step + "\n"
		for name, content := range map[string]string{"study.yaml": study, "v.csv": "x,y\n1,2\n"} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		_, checkErr := builtIn.Load(filepath.Join(dir, "study.yaml"), engine.Overrides{})
		if schemaErr := validate(study); (checkErr == nil) != expected || (schemaErr == nil) != expected {
			t.Errorf("%s\ncheck error: %v\nschema error: %v", step, checkErr, schemaErr)
		}
	}
}
