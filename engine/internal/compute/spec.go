package compute

import (
	"fmt"
	"io"
	"reflect"
	"slices"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/figure"
)

// A taskSpec is a serialized [Task]. A worker reads no study, so editing the study cannot affect it.
type taskSpec struct {
	Stage        string            `cbor:"Stage"`
	Version      int               `cbor:"Version"`
	Seed         uint64            `cbor:"Seed"`
	Params       Params            `cbor:"Params"`
	Components   []KeyComponent    `cbor:"Components"`
	Inputs       []serializedInput `cbor:"Inputs"`
	Files        []cache.Digest    `cbor:"Files"`    // the content of each file that is set, so that it need not be shared
	Warnings     []figure.Text     `cbor:"Warnings"` // from joining the tables of an input
	AllowScripts bool              `cbor:"AllowScripts"`
}

type serializedInput struct {
	Key    string `cbor:"Key"`
	GoType string `cbor:"GoType"`
	// Values holds the value or, for a reducer, the table of axis values followed by the table of each point.
	Values      []*artifact.Artifact `cbor:"Values"`
	FitFailures []string             `cbor:"FitFailures"`
}

// WriteSpec copies the task and its inputs to the shared store, and returns the digest for [ReadSpec].
// It sets the stage's inputs to nil, so that a task that waits for a worker retains no data.
func (t Task) WriteSpec(session *artifact.Session, shared *artifact.Store) (cache.Digest, error) {
	spec := taskSpec{
		Stage: t.Definition.Name, Version: t.Definition.Version, Seed: t.Env.Seed, Params: EncodeParams(t.Definition, t.Stage),
		Components: t.Components, Warnings: t.Env.Messages, AllowScripts: t.AllowScripts,
	}
	for _, f := range t.Definition.Inputs {
		field := f.ValueIn(reflect.ValueOf(t.Stage))
		if field.IsNil() {
			continue
		}
		input, err := serializeInput(session, f.Key, field.Interface().(data.Value))
		if field.SetZero(); err == nil {
			err = shared.CopyFrom(session.Store, input.Values)
		}
		if err != nil {
			return cache.Digest{}, err
		}
		spec.Inputs = append(spec.Inputs, input)
	}
	for _, file := range t.findFiles() {
		digest, err := copyFile(shared.Backend, file)
		if err != nil {
			return cache.Digest{}, err
		}
		spec.Files = append(spec.Files, digest)
	}
	return shared.Backend.Put(artifact.MustEncode(spec))
}

// findFiles returns the file parameters that are set.
func (t Task) findFiles() (files []*stages.File) {
	for _, location := range findLocations(t.Definition, t.Stage) {
		if file, ok := location.(*stages.File); ok && file.IsSet() {
			files = append(files, file)
		}
	}
	return files
}

func copyFile(destination cache.Backend, f *stages.File) (cache.Digest, error) {
	file, err := f.Open()
	if err != nil {
		return cache.Digest{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil {
		return cache.Digest{}, err
	}
	return destination.Put(content)
}

func serializeInput(session *artifact.Session, key string, value data.Value) (input serializedInput, err error) {
	input = serializedInput{Key: key, GoType: reflect.TypeOf(value).String()}
	points, isPoints := value.(*stages.Points)
	if !isPoints {
		saved, err := session.Save(value)
		input.Values = []*artifact.Artifact{saved}
		return input, err
	}
	input.FitFailures, input.Values = points.Reasons, make([]*artifact.Artifact, 1+len(points.Tables))
	for i, table := range append([]*data.Table{data.NewTable(points.Axes...)}, points.Tables...) {
		if table != nil && err == nil {
			input.Values[i], err = session.Save(table)
		}
	}
	return input, err
}

// ReadSpec loads a task that [Task.WriteSpec] wrote. Its stage must be among definitions, at the same version.
func ReadSpec(session *artifact.Session, digest cache.Digest, definitions []*stages.Definition) (Task, error) {
	var spec taskSpec
	content, err := session.Backend.Get(digest)
	if err == nil {
		err = data.Decode(content, &spec)
	}
	if err != nil {
		return Task{}, fmt.Errorf("cannot read task specification %.12s in the shared directory: %w", digest, err)
	}
	index := slices.IndexFunc(definitions, func(d *stages.Definition) bool { return d.Name == spec.Stage && d.Version == spec.Version })
	if index < 0 {
		return Task{}, fmt.Errorf("the worker does not have version %d of the stage %s", spec.Version, spec.Stage)
	}
	definition := definitions[index]
	t := Task{
		Definition: definition, Stage: spec.Params.Decode(definition), Env: &stages.Env{Seed: spec.Seed, Messages: spec.Warnings},
		Components: spec.Components, AllowScripts: spec.AllowScripts,
	}
	for i, file := range t.findFiles() {
		if content, err = session.Backend.Get(spec.Files[i]); err != nil {
			return Task{}, err
		}
		*file = stages.NewMemoryFile(file.Path, content)
	}
	for _, input := range spec.Inputs {
		value, err := input.load(session, definitions)
		if err != nil {
			return Task{}, err
		}
		contract.Lookup(definition.Inputs, input.Key).ValueIn(reflect.ValueOf(t.Stage)).Set(reflect.ValueOf(value))
	}
	return t, nil
}

func (input serializedInput) load(session *artifact.Session, definitions []*stages.Definition) (_ data.Value, err error) {
	for _, definition := range definitions {
		for _, f := range definition.Outputs {
			if f.Type.String() == input.GoType {
				return session.Load(input.Values[0], f.Type)
			}
		}
	}
	// Points is the only input type that no stage outputs.
	tables := make([]*data.Table, len(input.Values))
	for i, a := range input.Values {
		if a == nil {
			continue
		}
		if tables[i], err = session.LoadTable(a, a.ColumnNames()); err != nil {
			return nil, err
		}
	}
	return &stages.Points{Axes: tables[0].Columns, Tables: tables[1:], Reasons: input.FitFailures}, nil
}
