package prepare

import (
	"math"
	"testing"

	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestNormalize(t *testing.T) {
	method := func(name string) func(*Normalize) { return func(s *Normalize) { s.Method = name } }
	tests := []struct {
		name, rows string
		configure  func(*Normalize)
		expected   string
		warnings   []string
	}{
		{"zscore", "x 2 4 6", nil, "x -1 0 1", nil},
		{"range", "x 0 1 4", method("range"), "x -1 -0.5 1", nil},
		{"range ends are exact", "x 0.1 0.7", method("range"), "x -1 1", nil},
		{"robust", "x 1 2 3 4 99", method("robust"), "x -1 -0.5 0 0.5 48", nil},
		{"robust without quartiles", "x 0 0 0 0 0 0 0 0 3", method("robust"), "x 0 0 0 0 0 0 0 0 3",
			[]string{`interquartile range of "x" is zero`}},
		{"one-hot", "x,sex 2,m 4,f 6,m", nil, "x,sex=f,sex=m -1,0,1 0,1,0 1,0,1", nil},
		{"missing values", "x,sex 2,m ,f 4, 6,m", nil, "x,sex=f,sex=m -1,0,1 ,1,0 0,, 1,0,1", []string{`remain in "x", "sex"`}},
		{"constants", "x,k,site,none,near 2,5,a,,0.3 4,5,a,,0.30000000000000004 6,5,a,,0.3", nil, "x -1 0 1",
			[]string{`dropped 4 of 5 columns that are constant or empty: "k", "site", "none", "near"`}},
		{"constants kept", "k,site 5,a 5,a", func(s *Normalize) { s.Method, s.Constant = "range", "keep" }, "k,site=a 0,1 0,1",
			[]string{`constant columns were not scaled: "k", "site"`}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r, warnings := mustRun(t, newNormalize(parseTable(t, tt.rows), tt.configure).Run)
			assertTableText(t, r.Scaled, tt.expected)
			assertMessages(t, warnings, tt.warnings...)
		})
	}
}

func TestLevelsThatWereFilteredOutGetNoIndicator(t *testing.T) {
	r, _ := mustRun(t, newNormalize(parseTable(t, "site a b c").Take([]int32{0, 2}), nil).Run)
	assertTableText(t, r.Scaled, "site=a,site=c 1,0 0,1")
}

func TestLogarithmPrecedesScaling(t *testing.T) {
	r, _ := mustRun(t, newNormalize(parseTable(t, "x 0 9 99"), func(s *Normalize) { s.Log, s.LogOffset = []string{"x"}, 1 }).Run)
	for i, actual := range r.Scaled.Columns[0].Values {
		if !(math.Abs(actual-float64(i-1)) < 1e-15) {
			t.Errorf("row %d is %v", i, actual)
		}
	}
	if shift := r.Scaling.Column("shift").Values[0]; !(math.Abs(shift-math.Ln10) < 1e-15) {
		t.Errorf("the shift is %v", shift)
	}
}

func TestNormalizeErrors(t *testing.T) {
	logOfX := func(s *Normalize) { s.Log = []string{"x"} }
	tests := []struct {
		rows      string
		configure func(*Normalize)
		expected  string
	}{
		{"x", nil, "data has no rows"},
		{"x 1 1", nil, "all columns are constant"},
		{"x 1 -Inf", nil, `column "x" is infinite`},
		{"x 1 0 -2", logOfX, `column "x" is undefined in rows 2, 3`},
		{"x a b", logOfX, `column "x" is a category`},
		{"x,x=a a,1 b,2", nil, `duplicate column name "x=a"`},
	}
	for _, tt := range tests {
		_, err := newNormalize(parseTable(t, tt.rows), tt.configure).Run(stagetest.NewEnv(t))
		assertErrorContains(t, err, tt.expected)
	}
}

func TestLogSkewSelectsPositiveSkewedColumns(t *testing.T) {
	const rows = "skewed,even,zeros,coded 1,1,0,1 2,2,1,1 2,3,2,1 3,4,2,1 4,5,3,1 5,6,4,1 90,7,90,2"
	r, _ := mustRun(t, newNormalize(parseTable(t, rows), func(s *Normalize) { s.LogSkew = new(1.0) }).Run)
	for _, column := range r.Model.Columns {
		if column.Log != (column.Name == "skewed") {
			t.Errorf("%s: log is %v", column.Name, column.Log)
		}
	}
}
