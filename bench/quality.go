package main

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/phenoloom/phenoloom/internal/num"
)

// A scorer computes a quality metric from a run's result and input directories.
type scorer func(results, inputs string) (float64, error)

// newMetricScorer scores a run by one of a step's metrics.
func newMetricScorer(step, name string) scorer {
	return func(results, _ string) (float64, error) {
		b, err := os.ReadFile(filepath.Join(results, step, "metrics.json"))
		if err != nil {
			return 0, err
		}
		var metrics map[string]json.RawMessage
		if err := json.Unmarshal(b, &metrics); err != nil {
			return 0, err
		}
		value, err := strconv.ParseFloat(string(metrics[name]), 64)
		if err != nil {
			return 0, fmt.Errorf("step %s has no numeric metric %q", step, name)
		}
		return value, nil
	}
}

// newSweepMetricScorer scores a run by a metric at one point of a step's sweep.
func newSweepMetricScorer(step, name string, point map[string]float64) scorer {
	return func(results, _ string) (float64, error) {
		t, err := readTable(filepath.Join(results, step, "sweep.csv"))
		if err != nil {
			return 0, err
		}
		for i, value := range t.columns[name] {
			if t.matches(i, point) {
				return value, nil
			}
		}
		return 0, fmt.Errorf("step %s has no %q at %v", step, name, point)
	}
}

// newRowCountScorer scores a run by the length of a table.
func newRowCountScorer(file string) scorer {
	return func(results, _ string) (float64, error) {
		t, err := readTable(filepath.Join(results, file))
		return float64(t.rowCount), err
	}
}

// newImputationScorer scores stacked imputations by the root mean square of their
// errors in the masked cells, each in standard deviations of its column.
func newImputationScorer(file, maskedFile, truthFile string) scorer {
	return func(results, inputs string) (float64, error) {
		imputed, err1 := readTable(filepath.Join(results, file))
		masked, err2 := readTable(filepath.Join(inputs, maskedFile))
		truth, err3 := readTable(filepath.Join(inputs, truthFile))
		if err := errors.Join(err1, err2, err3); err != nil {
			return 0, err
		}
		var squares []float64
		for _, name := range truth.names {
			values, variance := imputed.columns[name], num.Variance(truth.columns[name])
			if len(values) == 0 || len(values)%truth.rowCount != 0 {
				return 0, fmt.Errorf("%s has %d values of %s, for %d rows", file, len(values), name, truth.rowCount)
			}
			for i, value := range values {
				if row := i % truth.rowCount; math.IsNaN(masked.columns[name][row]) {
					residual := value - truth.columns[name][row]
					squares = append(squares, residual*residual/variance)
				}
			}
		}
		return math.Sqrt(num.Mean(squares)), nil
	}
}

// A table is a CSV file parsed as numbers. Non-numeric cells are NaN.
type table struct {
	names    []string
	columns  map[string][]float64
	rowCount int
}

func readTable(path string) (table, error) {
	file, err := os.Open(path)
	if err != nil {
		return table{}, err
	}
	defer file.Close()
	r, t := csv.NewReader(file), table{columns: map[string][]float64{}}
	if t.names, err = r.Read(); err != nil {
		return table{}, fmt.Errorf("%s: %w", path, err)
	}
	for ; ; t.rowCount++ {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err != nil {
			return table{}, fmt.Errorf("%s: %w", path, err)
		}
		for j, name := range t.names {
			value, err := strconv.ParseFloat(cells[j], 64)
			if err != nil {
				value = math.NaN()
			}
			t.columns[name] = append(t.columns[name], value)
		}
	}
}

// matches reports whether a row has all these values.
func (t table) matches(row int, values map[string]float64) bool {
	for name, expected := range values {
		if column := t.columns[name]; column == nil || column[row] != expected {
			return false
		}
	}
	return true
}
