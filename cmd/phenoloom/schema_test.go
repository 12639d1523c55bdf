package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
)

func TestSchemaReferenceIsCurrent(t *testing.T) {
	const path = "../../schema/" + schemaName
	expected := mustRun(t, "schema")
	if *update {
		if err := os.WriteFile(path, []byte(expected), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if actual, _ := os.ReadFile(path); string(actual) != expected {
		t.Errorf("%s is out of date; run go test ./cmd/phenoloom -run Reference -update", path)
	}
}

func TestSchemaDescribesEveryStepKey(t *testing.T) {
	type keys struct {
		Properties map[string]struct{ Description string }
	}
	var document struct {
		Definitions struct {
			Steps struct {
				AdditionalProperties struct{ AllOf []struct{ Then keys } }
			}
		}
	}
	if err := json.Unmarshal([]byte(mustRun(t, "schema")), &document); err != nil {
		t.Fatal(err)
	}
	references, err := newApp().loadReferences(nil)
	steps := document.Definitions.Steps.AdditionalProperties.AllOf
	if err != nil || len(steps) != len(references) {
		t.Fatalf("the schema has %d of %d stages and pipelines: %v", len(steps), len(references), err)
	}
	for i, step := range steps {
		for key, rule := range step.Then.Properties {
			if doc, _, _ := strings.Cut(rule.Description, "\n"); doc == "" {
				t.Errorf("%s has no description for key %s", references[i].Name, key)
			}
		}
	}
}
