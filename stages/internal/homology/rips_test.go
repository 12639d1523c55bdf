package homology

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/phenoloom/phenoloom/internal/jaccard"
	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func newRowsStage(t *data.Table) *Rips {
	s := stagetest.New[Rips](RipsStage)
	s.Data = t
	for _, c := range t.Columns {
		s.Columns = append(s.Columns, c.Name)
	}
	return s
}

func newMatrixStage(t *data.Table) *Rips {
	s := stagetest.New[Rips](RipsStage)
	s.Distances = t
	return s
}

// hasPatterns uses every set of up to three columns that are all 1 in at least two rows.
func newPatternsStage(t *data.Table) *Rips {
	s := stagetest.New[Rips](RipsStage)
	s.Patterns = &data.Patterns{Rows: t.Rows}
	for subset := 1; subset < 1<<len(t.Columns); subset++ {
		var p data.Pattern
		for j, c := range t.Columns {
			if subset>>j&1 == 1 {
				p.Codes = append(p.Codes, c.Name)
			}
		}
		for i := 0; len(p.Codes) <= 3 && i < t.Len; i++ {
			if !slices.ContainsFunc(p.Codes, func(code string) bool { return t.Column(code).Values[i] == 0 }) {
				p.Members = append(p.Members, int32(i))
			}
		}
		if p.Name = strings.Join(p.Codes, " + "); len(p.Members) >= 2 {
			s.Patterns.Patterns = append(s.Patterns.Patterns, p)
		}
	}
	return s
}

// buildDistanceTable computes the Jaccard distances pair by pair.
func buildDistanceTable(patterns *data.Patterns) *data.Table {
	var columns []*data.Column
	for _, p := range patterns.Patterns {
		var distances []float64
		for _, q := range patterns.Patterns {
			shared := jaccard.CountIntersection(p.Members, q.Members)
			distances = append(distances, 1-float64(shared)/float64(len(p.Members)+len(q.Members)-shared))
		}
		columns = append(columns, data.Numbers(p.Name, distances))
	}
	return data.NewTable(columns...)
}

func mustRun(t *testing.T, s *Rips) *RipsResult {
	t.Helper()
	r, err := s.Run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// extractIntervals returns the sorted bars of a dimension, with 0 for an infinite death.
func extractIntervals(r *RipsResult, dimension int) (intervals [][2]float64) {
	for _, b := range (reportView{RipsResult: r}).selectBars(dimension) {
		if math.IsInf(b.death, 1) {
			b.death = 0
		}
		intervals = append(intervals, [2]float64{b.birth, b.death})
	}
	return sortIntervals(intervals)
}

func sortIntervals(intervals [][2]float64) [][2]float64 {
	slices.SortFunc(intervals, func(a, b [2]float64) int { return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1])) })
	return intervals
}

func TestBarsMatchGudhi(t *testing.T) {
	var cases []struct {
		Data      string
		Threshold float64
		Bars      [][][2]float64
	}
	b, err := os.ReadFile("testdata/bars.json")
	if err == nil {
		err = json.Unmarshal(b, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatal(len(cases), err)
	}
	for _, expected := range cases {
		path := "testdata/" + expected.Data + ".csv"
		variants := []*Rips{newRowsStage(stagetest.ReadTable(t, path, ""))}
		if expected.Data == "diagnoses" {
			patterns := newPatternsStage(stagetest.ReadTable(t, path, "id"))
			variants = []*Rips{patterns, newMatrixStage(buildDistanceTable(patterns.Patterns))}
		}
		for variant, s := range variants {
			s.Threshold, s.MaxDimension, s.Resamples = &expected.Threshold, 2, new(0)
			r := mustRun(t, s)
			for dimension, bars := range expected.Bars {
				if diff := gocmp.Diff(sortIntervals(bars), extractIntervals(r, dimension), cmpopts.EquateApprox(0, 1e-12), cmpopts.EquateEmpty()); diff != "" {
					t.Errorf("%s to %v, form %d, dimension %d:\n%s", expected.Data, expected.Threshold, variant, dimension, diff)
				}
			}
		}
	}
}

// newSputumStage returns a cohort with the specified counts of sputum alone, with cough, with fever and with both, and patients without sputum.
func newSputumStage(t *testing.T, alone, cough, fever, both int) *Rips {
	text := "sputum,cough,fever\n" + strings.Repeat("1,0,0\n", alone) + strings.Repeat("1,1,0\n", cough) +
		strings.Repeat("1,0,1\n", fever) + strings.Repeat("1,1,1\n", both) + strings.Repeat("0,1,0\n0,0,1\n0,1,1\n", 10*both)
	return newPatternsStage(stagetest.ParseTable(t, text, ""))
}

// These are the counts of the line list of May 2020.
func TestThePapersCycle(t *testing.T) {
	r := mustRun(t, newSputumStage(t, 1, 3, 4, 13))
	if *r.Loops != 1 || *r.Birth != 5.0/21 || *r.Death != 7.0/20 {
		t.Fatalf("got %d loops, the first from %v to %v", *r.Loops, *r.Birth, *r.Death)
	}
	var actual []string
	for i := range r.Cycles.Len {
		cell := func(name string) data.Scalar { return r.Cycles.Column(name).At(i) }
		actual = append(actual, fmt.Sprintf("%v %v %v %.3f", cell("name"), cell("patients"), cell("shared"), cell("distance").Value))
	}
	expected := []string{"sputum 21 16 0.238", "sputum + cough 16 13 0.188", "sputum + cough + fever 13 13 0.235", "sputum + fever 17 17 0.190"}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

// The cycle is nontrivial if and only if cough and fever each occur without the other, and
// the edge from sputum to either is shorter than the distance between the two.
func TestSurvivalIsThatOfTheFourPatternsAlone(t *testing.T) {
	counts := []int{2, 2, 3, 13}
	s := newSputumStage(t, counts[0], counts[1], counts[2], counts[3])
	s.Resamples = new(2000)
	actual := *mustRun(t, s).Survival

	const draws = 5000
	random, nontrivialCount := num.NewRand(7), 0.0
	for range draws {
		var n [5]float64
		for range s.Patterns.Len {
			kind, i := 0, random.IntN(s.Patterns.Len)
			for ; kind < len(counts) && i >= counts[kind]; kind++ {
				i -= counts[kind]
			}
			n[kind]++
		}
		all, cough, fever := n[0]+n[1]+n[2]+n[3], n[1]+n[3], n[2]+n[3]
		if max((all-cough)/all, (all-fever)/all, n[1]/cough, n[2]/fever) < (n[1]+n[2])/(all-n[0]) {
			nontrivialCount++
		}
	}
	if expected := nontrivialCount / draws; math.Abs(actual-expected) > 0.04 || expected < 0.2 || expected > 0.8 {
		t.Errorf("the cycle survives %v of resamples, expected about %v", actual, expected)
	}
}

func TestARingOfRowsSurvivesAndNoiseDoesNot(t *testing.T) {
	random, x, y := num.NewRand(1), make([]float64, 150), make([]float64, 150)
	for i := range x {
		sin, cos := math.Sincos(2 * math.Pi * random.Float64())
		x[i], y[i] = cos+0.12*random.Normal(), sin+0.12*random.Normal()
	}
	s := newRowsStage(data.NewTable(data.Numbers("x", x), data.Numbers("y", y)))
	if r := mustRun(t, s); r.Survival != nil {
		t.Error("rows were resampled although resamples is not set")
	}
	s.Resamples = new(50)
	loops := reportView{RipsResult: mustRun(t, s)}.selectBars(1)
	if len(loops) < 4 || loops[0].survival != 1 || slices.ContainsFunc(loops[1:], func(b bar) bool { return b.survival > 0.7 }) {
		t.Errorf("got %v", loops)
	}
}

func TestPointsAtDistanceZeroAreJoinedAndReported(t *testing.T) {
	for _, threshold := range []*float64{nil, new(0.0), new(0.5)} {
		s := newPatternsStage(stagetest.ParseTable(t, "a,b,c\n1,1,0\n1,1,0\n0,0,1\n0,0,1\n", ""))
		s.Threshold = threshold
		r := mustRun(t, s)
		if equal := stagetest.FormatCells(r.Equal.Column("name")); r.Bars.Len != 2 || !slices.Equal(equal, []string{"a", "b", "a + b"}) {
			t.Errorf("got %d bars and the equal patterns %q", r.Bars.Len, equal)
		}
		if tables := s.Present(r).Tables; tables[len(tables)-1].Rows[0][0].String() != "a = b = a + b" {
			t.Errorf("the report has %v", tables)
		}
	}
}

func TestInvalidDistanceMatrixIsRejected(t *testing.T) {
	for text, expected := range map[string]string{
		"a,b\n1,-0.3\n-0.3,1\n":          `in row 1 of distances, column "a" is 1 on the diagonal, as in a matrix of correlations`,
		"a,b\n0,1\n1,0.1\n":              `in row 2 of distances, column "b" is on the diagonal and is not 0`,
		"a,b\n0,-1\n-1,0\n":              `in row 1 of distances, column "b" is negative`,
		"a,b\n0,1\n,0\n":                 `in row 2 of distances, column "a" is missing`,
		"a,b\n0,Inf\nInf,0\n":            `in row 1 of distances, column "b" is infinite`,
		"a,b\n0,1\n2,0\n":                `in row 2 of distances, column "a" differs from the transposed element`,
		"a,b\n0,1\n1,0\n1,1\n":           "3 rows and 2 columns, and must be square",
		"a,b\n0,x\n1,y\n":                `"b"`,
		"name,a,b\nb,1,0\na,0,1\n":       "put rows and columns in the same order",
		"name,a,b\na,1e-17,1\nb,1,0\n":   "",
		"a,b\n0,1\n1.00000000000001,0\n": "",
	} {
		_, err := newMatrixStage(stagetest.ParseTable(t, text, "")).Run(stagetest.NewEnv(t))
		if (err == nil) != (expected == "") || err != nil && !strings.Contains(err.Error(), expected) {
			t.Errorf("%q gives %v, expected %q", text, err, expected)
		}
	}
}

func TestSizeErrorListsRemedies(t *testing.T) {
	for _, c := range []struct {
		rows, dimension int
		expected        []string
	}{
		{500, 5, []string{"billion simplices of dimension 4", "set threshold to about", "set max_dimension: 3"}},
		{30_000, 1, []string{"about 450 million edges", "set threshold to about"}},
		{200_001, 1, []string{"the limit is 200 thousand; use a sample"}},
	} {
		random, x, y := num.NewRand(1), make([]float64, c.rows), make([]float64, c.rows)
		for i := range x {
			x[i], y[i] = math.Sincos(2 * math.Pi * random.Float64())
		}
		s := newRowsStage(data.NewTable(data.Numbers("x", x), data.Numbers("y", y)))
		s.MaxDimension = c.dimension
		if bytes, _ := s.Memory(); bytes > 1e8 {
			t.Errorf("%d rows: the memory estimate of %d bytes would preempt the size error", c.rows, bytes)
		}
		_, err := s.Run(stagetest.NewEnv(t))
		for _, expected := range c.expected {
			if err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("got %v, expected %q", err, expected)
			}
		}
	}
}
