package all_test

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/engine"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/all"
	"github.com/phenoloom/phenoloom/stages/data"
)

var csvPathPattern = regexp.MustCompile(`[\w./-]+\.csv`)

// FuzzCheck runs the checker, with every stage, on arbitrary text. The result must be either a plan
// or diagnostics, none of which reports a panic in a stage.
func FuzzCheck(f *testing.F) {
	const table = "id,x,y,z,g,t\n1,1,2,3,a,0\n1,2,1,5,b,1\n2,4,3,1,a,0\n"
	studies, _ := filepath.Glob("testdata/*.yaml")
	for _, path := range studies {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(csvPathPattern.ReplaceAllString(string(text), "in.csv"))
	}
	dir, e := f.TempDir(), engine.New(all.Stages(), nil)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ReplaceAll(text, " / ", ""), "/") || strings.Contains(text, `\`) {
			t.Skip("the input could name a file outside the test directory")
		}
		for name, content := range map[string]string{"study.yaml": text, "in.csv": table} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		plan, err := e.Load(filepath.Join(dir, "study.yaml"), engine.Overrides{})
		if (plan == nil) == (err == nil) || err != nil && strings.Contains(err.Error(), "has a fault") {
			t.Fatalf("got %v, %v", plan, err)
		}
	})
}

// FuzzDecodeValue decodes arbitrary bytes as each non-table artifact type. An accepted value must
// have a canonical encoding, because digests are computed from it.
func FuzzDecodeValue(f *testing.F) {
	var types []reflect.Type
	for _, def := range all.Stages() {
		for _, output := range def.Outputs {
			if !output.IsTable() && !slices.Contains(types, output.Type.Elem()) {
				types = append(types, output.Type.Elem())
			}
		}
	}
	for i, goType := range types {
		f.Add(uint8(i), mustEncode(f, reflect.New(goType).Interface()))
	}
	f.Fuzz(func(t *testing.T, kind uint8, content []byte) {
		goType := types[int(kind)%len(types)]
		first, second := reflect.New(goType).Interface(), reflect.New(goType).Interface()
		if data.Decode(content, first) != nil {
			return
		}
		if err := data.Decode(mustEncode(t, first), second); err != nil || !bytes.Equal(mustEncode(t, first), mustEncode(t, second)) {
			t.Fatalf("%v differs after a round trip: %v", goType, err)
		}
	})
}

// FuzzReadModel reads arbitrary bytes as a model file. The result must be a model, or an error that names the file.
func FuzzReadModel(f *testing.F) {
	for _, def := range all.Stages() {
		for _, output := range def.Outputs {
			if model, ok := reflect.TypeAssert[stages.Model](reflect.New(output.Type.Elem())); ok {
				var file bytes.Buffer
				if err := def.WriteModel(&file, model, &data.Schema{RequiredColumns: []data.ColumnSchema{{Name: "x", Lineage: data.NewLookAheadLineage(1)}}}); err != nil {
					f.Fatal(err)
				}
				f.Add(file.Bytes())
			}
		}
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		model, schema, err := stages.ReadModel(stages.NewMemoryFile("given.json", content))
		if err == nil && (model == nil || schema == nil) || err != nil && !strings.Contains(err.Error(), "given.json") {
			t.Fatalf("got %v, %v, %v", model, schema, err)
		}
	})
}
