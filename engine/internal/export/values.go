package export

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"github.com/phenoloom/phenoloom/engine/internal/runrecord"
	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/internal/parallel"
	"github.com/phenoloom/phenoloom/stages/data"
)

// WriteValue writes the value of output f in its default format.
func WriteValue(w io.Writer, f *contract.Field, value data.Value) error {
	switch value := value.(type) {
	case data.Exporter:
		return value.Export(w)
	case data.Tabular:
		return data.WriteCSV(w, ListColumns(f, value.Table()))
	}
	return writeJSON(w, value)
}

// ListColumns returns the exported columns of output f. A table over the rows of another gets a last
// column with the original row numbers, so that it can be joined to the data outside Phenoloom.
func ListColumns(f *contract.Field, table *data.Table) []*data.Column {
	if f.Rows == "" || !f.IsTable() || table.Column("row") != nil {
		return table.All()
	}
	rowNumbers := table.RowNumbers("row", 0)
	if table.LazyBytes() == 0 {
		rowNumbers, _ = rowNumbers.Load(parallel.Workers{}) // computing row numbers cannot fail
	}
	return append(slices.Clip(table.All()), rowNumbers)
}

func writeJSON[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// BuildSweepTable returns a row for each point of s, with its axis values, metrics and status.
// It does not distinguish computed from cached points.
func BuildSweepTable(s *runrecord.Step) *data.Table {
	var columns []*data.Column
	addColumn := func(name string, getCell func(*runrecord.Task) data.Scalar) {
		cells := make([]data.Scalar, len(s.Tasks))
		for i := range s.Tasks {
			cells[i] = getCell(&s.Tasks[i])
		}
		columns = append(columns, data.Scalars(name, cells))
	}
	for a, axis := range s.Axes {
		name := axis.MetricName
		if name == "status" || name == "reason" || name == "warnings" {
			name = "sweep." + name
		}
		addColumn(name, func(t *runrecord.Task) data.Scalar { return axis.Values[t.Point[a]] })
	}
	added := map[string]bool{}
	for i := range s.Tasks {
		for _, m := range s.Tasks[i].Metrics {
			if !added[m.Name] {
				added[m.Name] = true
				addColumn(m.Name, func(t *runrecord.Task) data.Scalar { value, _ := t.Metric(m.Name); return value })
			}
		}
	}
	addColumn("status", func(t *runrecord.Task) data.Scalar {
		if t.HasResult() {
			return data.String("done")
		}
		return data.String(t.Status.String())
	})
	addColumn("reason", func(t *runrecord.Task) data.Scalar { return data.String(t.Reason) })
	addColumn("warnings", func(t *runrecord.Task) data.Scalar { return data.String(strings.Join(t.FormatWarnings(), " | ")) })
	return data.NewTable(columns...)
}
