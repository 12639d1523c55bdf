package prepare

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// readCompleteRows returns the complete cases of a shared data set, with the categorical columns read as categories.
func readCompleteRows(t *testing.T, file string, numeric, categorical []string) *data.Table {
	fullTable := stagetest.ReadTable(t, "../../../testdata/"+file, "")
	table := fullTable.With()
	for _, name := range numeric {
		table.Columns = append(table.Columns, fullTable.Column(name))
	}
	for _, name := range categorical {
		c := data.Texts(name, stagetest.FormatCells(fullTable.Column(name)))
		table.Columns = append(table.Columns, data.Categories(name, c.Codes, c.Levels))
	}
	var complete []int32
	for i := range table.Len {
		if !slices.ContainsFunc(table.Columns, func(c *data.Column) bool { return c.IsMissing(i) }) {
			complete = append(complete, int32(i))
		}
	}
	return table.Take(complete)
}

func TestFAMDMatchesFactoMineR(t *testing.T) {
	const tolerance = 1e-9
	content, err := os.ReadFile("testdata/famd.json")
	if err != nil {
		t.Fatal(err)
	}
	var reference struct {
		Cases []struct {
			File                 string
			Numeric, Categorical []string
			Eigenvalues          []float64
			Coordinates          [][]float64
		}
	}
	if err := json.Unmarshal(content, &reference); err != nil || len(reference.Cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range reference.Cases {
		s := stagetest.New[FAMD](FAMDStage)
		s.Data, s.Columns = readCompleteRows(t, c.File, c.Numeric, c.Categorical), slices.Concat(c.Numeric, c.Categorical)
		r, err := s.Run(stagetest.NewEnv(t))
		if err != nil {
			t.Fatal(err)
		}
		isClose := func(a, b float64) bool { return math.Abs(a-b) <= tolerance }
		if actual := r.Scree.Column("eigenvalue").Values; !slices.EqualFunc(actual, c.Eigenvalues, isClose) {
			t.Errorf("%s: eigenvalues %v, expected %v", c.File, actual, c.Eigenvalues)
		}
		for k := range c.Coordinates[0] {
			actual := r.Coordinates.Columns[k].Values
			sign := math.Copysign(1, actual[0]*c.Coordinates[0][k])
			for i, expected := range c.Coordinates {
				if !isClose(sign*actual[i], expected[k]) {
					t.Errorf("%s: row %d is at %v on axis %d, expected %v", c.File, i+1, sign*actual[i], k+1, expected[k])
				}
			}
		}
		singleRow, err := r.Model.Apply(stagetest.NewEnv(t), s.Data.Take([]int32{7}))
		if err != nil || singleRow.Columns[1].Values[0] != r.Coordinates.Columns[1].Values[7] {
			t.Errorf("%s: the coordinates of a row differ when it is projected alone: %v", c.File, err)
		}
	}
}
