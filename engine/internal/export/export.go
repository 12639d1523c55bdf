// Package export converts a run record to the unmasked files of the output directory.
package export

import (
	"cmp"
	"fmt"
	"io"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/cache"
	"github.com/phenoloom/phenoloom/engine/internal/artifact"
	"github.com/phenoloom/phenoloom/engine/internal/export/outdir"
	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
)

// formatVersion is incremented when a value would be written differently, so that existing files are replaced.
const formatVersion = "1"

type exporter struct {
	record  *runrecord.Record
	store   *artifact.Store
	parquet bool
	files   []outdir.File
	models  []Model
}

// A Model is the file of a fitted model, with the output that it is written from.
type Model struct {
	outdir.File
	Task        *runrecord.Task
	OutputIndex int
}

// ListModels returns the model files among those of [ListFiles].
func ListModels(record *runrecord.Record, store *artifact.Store) []Model {
	e := &exporter{record: record, store: store}
	e.addSteps()
	return e.models
}

// ListFiles returns the files of every step. Tables are Parquet if useParquet is set, and otherwise CSV.
// A value is loaded from store only when its file is written.
func ListFiles(record *runrecord.Record, store *artifact.Store, useParquet bool) []outdir.File {
	e := &exporter{record: record, store: store, parquet: useParquet}
	e.addSteps()
	return e.files
}

func (e *exporter) addSteps() {
	for _, s := range e.record.Steps {
		switch {
		case s.Pipeline != nil:
			e.addPipeline(s)
		case s.IsSwept():
			e.addSweep(s)
		case !s.IsSource || s.Export: // a source table already exists outside the cache
			e.addTask(&s.Tasks[0])
		}
	}
}

func (e *exporter) addSweep(s *runrecord.Step) {
	if s.Count(runrecord.Pending, runrecord.CacheMiss) > 0 || s.Count(runrecord.Skipped) == len(s.Tasks) {
		return
	}
	e.files = append(e.files, outdir.File{
		Path:  path.Join(s.Name, "sweep.csv"),
		Write: func(w io.Writer) error { return data.WriteCSV(w, BuildSweepTable(s).Columns) },
	})
	for i := 0; s.Export && i < len(s.Tasks); i++ {
		e.addTask(&s.Tasks[i])
	}
}

// addPipeline puts a pipeline's outputs in the directory of the step that uses it.
func (e *exporter) addPipeline(s *runrecord.Step) {
	for _, output := range s.Pipeline.Outputs {
		if inner := e.record.Steps[output.Step]; !inner.IsSwept() && inner.Tasks[0].HasResult() {
			e.addOutput(path.Join(s.Name, output.Name), &inner.Tasks[0], output.Output)
		}
	}
}

func (e *exporter) addTask(t *runrecord.Task) {
	if !t.HasResult() {
		return
	}
	directory := t.Directory()
	e.files = append(e.files, outdir.File{Path: path.Join(directory, "metrics.json"), Write: func(w io.Writer) error { return writeJSON(w, t.Metrics) }})
	if len(t.Warnings) > 0 {
		e.files = append(e.files, outdir.File{Path: path.Join(directory, "warnings.txt"), Write: func(w io.Writer) error {
			_, err := fmt.Fprintln(w, strings.Join(t.FormatWarnings(), "\n"))
			return err
		}})
	}
	for i, f := range t.Step.Outputs() {
		e.addOutput(path.Join(directory, f.Key), t, i)
	}
}

// addOutput adds the file of one output, unless the stage returned no value. basePath has no extension.
func (e *exporter) addOutput(basePath string, t *runrecord.Task, index int) {
	f, output := t.Step.Outputs()[index], t.Outputs[index]
	if output.Artifact == nil {
		return
	}
	var modelSchema *data.Schema
	if f.IsModel() {
		modelSchema = e.makePortable(t, output.Schema)
	}
	extension := "json"
	switch value := reflect.Zero(f.Type).Interface().(type) {
	case data.Exporter:
		extension = value.Extension()
	case data.Tabular:
		extension = "csv"
	}
	if extension == "csv" && e.parquet {
		extension = "parquet"
	}
	e.files = append(e.files, outdir.File{
		Path:   basePath + "." + extension,
		Source: cache.Digest(artifact.NewKey(fmt.Sprint("file ", formatVersion, f.Type, f.Rows, string(artifact.MustEncode(modelSchema))), output.Artifact)),
		Write: func(w io.Writer) error {
			session := e.store.NewSession(parallel.Workers{})
			session.LoadsLazily = true
			value, err := session.Load(output.Artifact, f.Type)
			if err != nil {
				return err
			}
			if model, ok := value.(stages.Model); ok {
				return t.Step.Producer.WriteModel(w, model, modelSchema)
			}
			if table, ok := value.(data.Tabular); ok && extension == "parquet" {
				return writeParquet(w, ListColumns(f, table.Table()))
			}
			return WriteValue(w, f, value)
		},
	})
	if f.IsModel() {
		e.models = append(e.models, Model{e.files[len(e.files)-1], t, index})
	}
}

// makePortable returns the schema of a model with each fit named by its key instead of its task,
// so that any study that repeats the fit uses the same name.
func (e *exporter) makePortable(t *runrecord.Task, model *data.Schema) *data.Schema {
	names := map[string]string{}
	for _, s := range e.record.Steps[:slices.Index(e.record.Steps, t.Step)+1] {
		for i := range s.Tasks {
			if other := &s.Tasks[i]; other.HasResult() && s.Pipeline == nil {
				names[other.Name()] = fmt.Sprintf("the %s fit %.12s", s.Stage, other.Key)
			}
		}
	}
	renameFits := func(columns []data.ColumnSchema) []data.ColumnSchema {
		columns = slices.Clone(columns)
		for i, column := range columns {
			columns[i].Fit = cmp.Or(names[column.Fit], column.Fit)
		}
		return columns
	}
	return &data.Schema{
		RequiredColumns: renameFits(model.RequiredColumns), Columns: renameFits(model.Columns),
		IsOpen: model.IsOpen, KeepsInputColumns: model.KeepsInputColumns, Training: model.Training,
	}
}
