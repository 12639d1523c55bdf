package stages

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/zeebo/blake3"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/stages/data"
)

// modelFormat is the version of the model file format.
const modelFormat = 1

// modelFile is a serialized model, with the schema that the leakage and look-ahead checks require.
type modelFile struct {
	Format  int    `json:"phenoloom_model"`
	Stage   string `json:"stage"`
	Version int    `json:"version"`

	Inputs  []modelColumn `json:"needs"`
	Outputs []modelColumn `json:"gives"`
	Open    bool          `json:"open,omitempty"`
	Extends bool          `json:"extends,omitempty"`
	// Training is optional. Without it, apply does not check for a shift.
	Training []data.Distribution `json:"training,omitempty"`

	// Digest is the hash of the compacted Model, so that a modified model is never applied.
	Digest string          `json:"digest"`
	Model  json.RawMessage `json:"model"`
}

type modelColumn struct {
	Name           string   `json:"name"`
	ExpandsByLevel bool     `json:"family,omitempty"`
	Fit            string   `json:"fit,omitempty"`
	LooksAhead     bool     `json:"looks_ahead,omitempty"`
	Until          *float64 `json:"until,omitempty"` // nil for the entire follow-up
}

// modelStages maps the name of each stage that outputs a model to its *Definition. As with image
// formats, linking a stage registers it, so that one stage can apply the model files of all.
var modelStages sync.Map

func (d *Definition) modelField() *contract.Field {
	if i := slices.IndexFunc(d.Outputs, (*contract.Field).IsModel); i >= 0 {
		return d.Outputs[i]
	}
	return nil
}

// WriteModel writes a model that the stage has fitted. The fit identifiers in schema must be
// independent of the study.
func (d *Definition) WriteModel(w io.Writer, model Model, schema *data.Schema) error {
	body, err := json.Marshal(model)
	if err != nil {
		return err
	}
	header, err := json.MarshalIndent(modelFile{
		Format: modelFormat, Stage: d.Name, Version: d.Version,
		Inputs: toModelColumns(schema.RequiredColumns), Outputs: toModelColumns(schema.Columns), Open: schema.IsOpen, Extends: schema.KeepsInputColumns,
		Training: schema.Training, Digest: computeDigest(body),
	}, "", " ")
	if err != nil {
		return err
	}
	// Splice the model in place of the last value. A model that contains an entire cohort is too
	// large to be worth indenting, and the encoder would scan and copy it twice more.
	const maxIndentedBytes = 1 << 20
	if len(body) <= maxIndentedBytes {
		var indented bytes.Buffer
		_ = json.Indent(&indented, body, " ", " ") // fails only on invalid JSON
		body = indented.Bytes()
	}
	for _, part := range [][]byte{bytes.TrimSuffix(header, []byte("null\n}")), body, []byte("\n}\n")} {
		if _, err := w.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func computeJSONDigest(valid []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, valid) // fails only on invalid JSON
	return computeDigest(compact.Bytes())
}

func computeDigest(compact []byte) string {
	sum := blake3.Sum256(compact)
	return hex.EncodeToString(sum[:])
}

const maxModelBytes = 4 << 30

// ReadModel is the inverse of [Definition.WriteModel].
func ReadModel(file File) (Model, *data.Schema, error) {
	if file.Size > maxModelBytes {
		return nil, nil, fmt.Errorf("%s is larger than the limit of %d GiB for a model", file.Path, maxModelBytes>>30)
	}
	r, err := file.Open()
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, nil, err
	}
	var stored modelFile
	// A newer format may change the types of the other keys.
	if err := json.Unmarshal(content, &stored); err != nil && stored.Format <= modelFormat || stored.Format == 0 {
		return nil, nil, fmt.Errorf("%s is not a model file; use the model.json in the results of a fitted step", file.Path)
	}
	registered, known := modelStages.Load(stored.Stage)
	d, _ := registered.(*Definition)
	switch {
	case stored.Format > modelFormat || known && stored.Version > d.Version:
		return nil, nil, fmt.Errorf("%s was written by a newer version of Phenoloom; upgrade to apply it", file.Path)
	case !known:
		return nil, nil, fmt.Errorf("%s contains a model of the unknown stage %q", file.Path, stored.Stage)
	case computeJSONDigest(stored.Model) != stored.Digest:
		return nil, nil, fmt.Errorf("the model in %s does not match its digest; copy the file again", file.Path)
	}
	model, err := d.decodeModel(stored.Model)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", file.Path, err)
	}
	return model, &data.Schema{
		RequiredColumns: toColumnSchemas(stored.Inputs), Columns: toColumnSchemas(stored.Outputs), IsOpen: stored.Open, KeepsInputColumns: stored.Extends,
		Training: stored.Training,
	}, nil
}

func toModelColumns(schemas []data.ColumnSchema) []modelColumn {
	columns := make([]modelColumn, len(schemas))
	for i, h := range schemas {
		columns[i] = modelColumn{Name: h.Name, ExpandsByLevel: h.ExpandsByLevel, Fit: h.Fit, LooksAhead: h.LooksAhead}
		if h.LooksAhead && !math.IsInf(h.Until, 1) {
			columns[i].Until = &h.Until
		}
	}
	return columns
}

func toColumnSchemas(columns []modelColumn) []data.ColumnSchema {
	schemas := make([]data.ColumnSchema, len(columns))
	for i, c := range columns {
		schemas[i] = data.ColumnSchema{Name: c.Name, ExpandsByLevel: c.ExpandsByLevel, Fit: c.Fit, LooksAhead: c.LooksAhead}
		if c.Until != nil {
			schemas[i].Until = *c.Until
		} else if c.LooksAhead {
			schemas[i].Until = math.Inf(1)
		}
	}
	return schemas
}
