package embedding

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/contract"
	"github.com/phenoloom/phenoloom/internal/metric"
	"github.com/phenoloom/phenoloom/internal/metric/metrictest"
	"github.com/phenoloom/phenoloom/internal/neighbors"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// matrixToTable returns x with the column names of an embedding.
func matrixToTable(x *num.Matrix) *data.Table {
	return buildCoordinateTable(&data.Table{Len: x.Rows}, x)
}

func appendDuplicates(t *data.Table, row int32, count int) *data.Table {
	x := tableToMatrix(t)
	return matrixToTable(takeRows(x, append(metric.NewEuclideanSpace(x).Rows(), slices.Repeat([]int32{row}, count)...)))
}

func applyModel(t testing.TB, m *UMAPModel, table *data.Table) *num.Matrix {
	t.Helper()
	embedded, err := m.Apply(stagetest.NewEnv(t), table)
	if err != nil {
		t.Fatal(err)
	}
	return tableToMatrix(embedded)
}

func TestDuplicatesGetIdenticalCoordinates(t *testing.T) {
	roll := loadDataset(t, "swiss_roll")
	baseline, _ := fitUMAP(t, newUMAP(roll))
	r, env := fitUMAP(t, newUMAP(appendDuplicates(roll, 7, 100)))
	if expected := tableToMatrix(appendDuplicates(baseline.Embedding, 7, 100)); !slices.Equal(tableToMatrix(r.Embedding).Data, expected.Data) {
		t.Error("duplicates change the embedding")
	}
	if r.Rows != 700 || r.DistinctRows != 600 || len(env.Messages) != 1 {
		t.Errorf("got %d rows, %d distinct, and the warnings %v", r.Rows, r.DistinctRows, env.Messages)
	}
}

func TestSmallTablesAreEmbeddedOrRejected(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, x := metrictest.DrawRows(t, 150)
		s := newUMAP(matrixToTable(x))
		s.Metric, s.Epochs = m, new(5)
		s.Neighbors, s.Dimensions = rapid.IntRange(2, 60).Draw(t, "neighbors"), rapid.IntRange(1, 14).Draw(t, "dimensions")
		s.Spread = rapid.SampledFrom([]float64{0.1, 1, 10}).Draw(t, "spread")
		r, err := s.Run(new(stages.Env))
		if _, isFitError := errors.AsType[*stages.FitError](err); isFitError || err != nil && m.IsAngular() {
			return // without its constant columns, a row may have no direction
		}
		if err != nil {
			t.Fatal(err)
		}
		if slices.ContainsFunc(tableToMatrix(r.Embedding).Data, func(v float64) bool { return !(math.Abs(v) < 1e3) }) {
			t.Fatal("a coordinate is not finite, or its magnitude exceeds 1e3")
		}
	})
}

func TestApplyIsIndependentOfBatch(t *testing.T) {
	rng := num.NewRand(1)
	training, unseen := metrictest.GenerateRows(rng, 300, 5, 1000), metrictest.GenerateRows(rng, 140, 5, 1000)
	for i, m := range metrictest.Metrics {
		t.Run(string(m), func(t *testing.T) {
			s := newUMAP(matrixToTable(training))
			s.Metric, s.Dimensions, s.Epochs, s.ExactRows = m, 1+i, new(20), 300-i%2
			r, _ := fitUMAP(t, s)
			exported, _ := json.Marshal(r.Model)
			expected := applyModel(t, r.Model, matrixToTable(unseen))
			if after, _ := json.Marshal(r.Model); !slices.Equal(after, exported) {
				t.Error("applying the model changes it")
			}
			var imported UMAPModel
			if err := json.Unmarshal(exported, &imported); err != nil {
				t.Fatal(err)
			}
			for _, rows := range [][]int32{{}, {139}, neighbors.SampleRows(unseen.Rows, 30)} {
				if actual := applyModel(t, &imported, matrixToTable(takeRows(unseen, rows))); !slices.Equal(actual.Data, takeRows(expected, rows).Data) {
					t.Errorf("in a batch of %d, the coordinates differ", len(rows))
				}
			}
			if actual := applyModel(t, &imported, matrixToTable(training.Slice(0, 20))); !slices.Equal(actual.Data, tableToMatrix(r.Embedding).Slice(0, 20).Data) {
				t.Error("the training rows get different coordinates")
			}
		})
	}
}

func TestApplyMatchesTrainingFidelity(t *testing.T) {
	const fitted = 1400
	x := tableToMatrix(loadDataset(t, "digits"))
	x = takeRows(x, neighbors.SampleRows(x.Rows, x.Rows))
	r, _ := fitUMAP(t, newUMAP(matrixToTable(x.Slice(0, fitted))))
	mapped, rows := applyModel(t, r.Model, matrixToTable(x)), metric.NewEuclideanSpace(x).Rows()
	old, unseen := computeFidelity(t, x, mapped, rows[:fitted]), computeFidelity(t, x, mapped, rows[fitted:])
	t.Logf("fitted %.4f, transformed %.4f", old, unseen)
	if unseen.Trustworthiness < old.Trustworthiness-0.01 || unseen.Preserved < old.Preserved-0.03 {
		t.Errorf("transformed rows score %.4f, and fitted ones %.4f", unseen, old)
	}
}

func TestLevelsAreMatchedByLabel(t *testing.T) {
	text := "x,site\n"
	for i := range 40 {
		text += fmt.Sprintf("%d,%c\n", i, 'a'+i%3)
	}
	s := newUMAP(stagetest.ParseTable(t, text, ""))
	s.Metric, s.Neighbors = metric.Gower, 20
	r, env := fitUMAP(t, s)
	embedded, err := r.Model.Apply(env, stagetest.ParseTable(t, "x,site\n2,c\n2,z", ""))
	if err != nil {
		t.Fatal(err)
	}
	actual, expected := tableToMatrix(embedded), tableToMatrix(r.Embedding).Row(2)
	if !slices.Equal(actual.Row(0), expected) || slices.Equal(actual.Row(1), expected) || len(env.Messages) != 1 {
		t.Errorf("got %v with the warnings %v; expected only the first row at %v", actual.Data, env.Messages, expected)
	}
}

func TestNeighborMemoKeyIgnoresOnlyLayoutParameters(t *testing.T) {
	var memoKey stages.MemoKey
	env := &stages.Env{Memo: func(p stages.MemoKey, compute func() ([]byte, error)) ([]byte, error) {
		memoKey = p
		return compute()
	}}
	if _, err := newUMAP(loadDataset(t, "pbc_labs")).Run(env); err != nil {
		t.Fatal(err)
	}
	keys := slices.DeleteFunc(contract.Keys(UMAPStage.Params), func(key string) bool { return slices.Contains(memoKey.Ignores, key) })
	if expected := []string{"columns", "metric", "allow", "neighbors", "exact_rows"}; !slices.Equal(keys, expected) {
		t.Errorf("the search depends on %v, expected %v", keys, expected)
	}
}
