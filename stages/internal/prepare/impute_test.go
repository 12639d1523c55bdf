package prepare

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func readBoysTable(t *testing.T) *data.Table {
	return stagetest.ReadTable(t, "../../../testdata/boys.csv", "")
}

func TestPMMImputesEveryKindWithObservedValues(t *testing.T) {
	in := readBoysTable(t)
	tall := &data.Column{Name: "tall", Kind: data.Boolean, Values: slices.Clone(in.Column("hc").Values)}
	for i, v := range tall.Values {
		if !tall.IsMissing(i) {
			tall.Values[i] = data.Bool(v > 52).Value
		}
	}
	in.Columns = append(in.Columns, tall)
	r, warnings := mustRun(t, newImpute(in, nil).Run)
	for _, before := range in.Columns {
		after, cells := r.Completed.Column(before.Name), stagetest.FormatCells(before)
		for i, cell := range stagetest.FormatCells(after) {
			if cell == "" || !slices.Contains(cells, cell) || cells[i] != "" && cell != cells[i] || after.Kind != before.Kind {
				t.Fatalf("%s, row %d: the %s %q became the %s %q", before.Name, i, before.Kind, cells[i], after.Kind, cell)
			}
		}
	}
	if r.MissingCount != 1668 || r.ImputedCount != 1668 || r.IncompleteRows != 525 {
		t.Errorf("%d missing, %d imputed, %d incomplete rows", r.MissingCount, r.ImputedCount, r.IncompleteRows)
	}
	if r.Convergence.Len != 9*20 || !slices.Contains(r.Convergence.Column("column").Levels, "reg=west") {
		t.Errorf("convergence has %d rows of %q", r.Convergence.Len, r.Convergence.Column("column").Levels)
	}
	assertMessages(t, warnings, `more values are imputed than observed in "gen", "phb", "tv"`)
}

func TestImputationIndexSeedsChain(t *testing.T) {
	chain := func(n int) string {
		r, _ := mustRun(t, newImpute(readBoysTable(t), func(s *Impute) { s.Imputation, s.Iterations = n, 2 }).Run)
		return formatTable(r.Completed)
	}
	if first, again, second := chain(1), chain(1), chain(2); first != again || first == second {
		t.Error("a chain must be reproducible, and differ from the next chain")
	}
}

func TestPredictorsAreNotImputed(t *testing.T) {
	in := parseTable(t, "y,group 1,a 1,a 1,a ,a 9,b 9,b 9,b ,b 1,")
	r, _ := mustRun(t, newImpute(in, func(s *Impute) {
		s.Columns, s.Predictors, s.Donors = []string{"y"}, []string{"group", "y"}, 1
	}).Run)
	assertTableText(t, r.Completed, "y 1 1 1 1 9 9 9 9 1")
	assertTableText(t, r.Missingness.With(r.Missingness.Columns[:4]...), "column,observed,missing,filled y,7,2,2 group,8,1,0")
}

func TestImputeWarns(t *testing.T) {
	tests := []struct {
		name, rows string
		expected   []string
	}{
		{"constant", "a,b 1,7 2, 3,7", []string{`only one value is observed in "b"`}},
		{"collinear", "a,b,y 1,2,5 2,4,3 3,6,8 4,8,1 5,10,2 6,12,", []string{`collinear with other predictors or constant in the observed rows: "b"`}},
		{"too few rows", "a,b,c,y 1,5,2,5 2,3,9,3 4,6,4,8 8,8,1,", []string{`too few rows are observed in "y"`}},
		{"blank row", "a,b 1,2 2,1 4,4 ,", []string{"1 of 4 rows have no value"}},
		{"complete", "a,b 1,2 2,1", nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r, warnings := mustRun(t, newImpute(parseTable(t, tt.rows), nil).Run)
			assertMessages(t, warnings, tt.expected...)
			if r.ImputedCount != r.MissingCount {
				t.Errorf("imputed %d of %d", r.ImputedCount, r.MissingCount)
			}
		})
	}
}

func TestImputeErrors(t *testing.T) {
	distinct := func(n int) *data.Table {
		rows := "code"
		for i := range n {
			rows += " p" + strconv.Itoa(i)
		}
		return parseTable(t, rows)
	}
	wide := data.NewTable(data.Numbers("x", []float64{1, 2}))
	for j := range maxImputationTerms {
		wide.Columns = append(wide.Columns, wide.Columns[0].WithName(fmt.Sprint("x", j)))
	}
	locf := func(s *Impute) { s.Method, s.Order = "locf", "day" }
	tests := []struct {
		in        *data.Table
		configure func(*Impute)
		expected  string
	}{
		{parseTable(t, "a,b"), nil, "data has no rows"},
		{parseTable(t, "a,b 1, 2,"), nil, `no observed value in "b"`},
		{parseTable(t, "a,b , ,"), func(s *Impute) { s.Empty = "skip" }, "none of the columns has an observed value"},
		{parseTable(t, "a,b 1,2 Inf,"), nil, `column "a" is infinite or beyond ±1e+100 in row 2`},
		{distinct(101), nil, `column "code" has 101 levels`},
		{distinct(11), nil, `column "code" has a distinct value in each of its 11 rows`},
		{data.NewTable(data.Texts("note", []string{"a", ""})), nil, `column "note" is text`},
		{wide, nil, "produce 1001 terms"},
		{parseTable(t, "day,x 1,2"), locf, "data has none"},
		{parseTable(t, "id,day,x a,1,2 a,,3"), locf, `column "day" is missing in row 2`},
	}
	for _, tt := range tests {
		_, err := newImpute(tt.in, tt.configure).Run(stagetest.NewEnv(t))
		assertErrorContains(t, err, tt.expected)
	}
}

func TestEmptyColumnsAreSkippedOnRequest(t *testing.T) {
	r, warnings := mustRun(t, newImpute(parseTable(t, "a,b,c 1,,5 ,,6 3,,7"), func(s *Impute) { s.Method, s.Empty = "median", "skip" }).Run)
	assertTableText(t, r.Completed, "a,c 1,5 2,6 3,7")
	assertTableText(t, r.Missingness, "column,observed,missing,filled a,2,1,1 b,0,3,0 c,3,0,0")
	assertMessages(t, warnings, `no observed value: "b"`)
}

func TestMedianImputationByKind(t *testing.T) {
	in := parseTable(t, "count,flag,day,site 1,0,10,y 2,1,11,x ,,, 2,1,20,y 1,0,0,z")
	in.Columns[0].Kind, in.Columns[1].Kind, in.Columns[2].Kind = data.Integer, data.Boolean, data.Date
	r, _ := mustRun(t, newImpute(in, func(s *Impute) { s.Method = "median" }).Run)
	assertTableText(t, r.Completed.Take([]int32{2}), "count,flag,day,site 1.5,false,1970-01-11,y")
	if kind := r.Completed.Columns[0].Kind; kind != data.Number {
		t.Errorf("a column with 1.5 is of type %s", kind)
	}
}

func TestLOCFStaysWithinSubject(t *testing.T) {
	const rows = "id,day,x,site a,9,, b,2,7,q a,1,, a,5,3,p b,1,, c,1,,r b,3,, d,1,1,p d,2,1,p"
	tests := []struct{ leading, expected, warning string }{
		{"keep", "x,site 3,p 7,q , 3,p , ,r 7,q 1,p 1,p", `no earlier observation of their subject stay missing: 5, in "x", "site"`},
		{"next", "x,site 3,p 7,q 3,p 3,p 7,q ,r 7,q 1,p 1,p", `subjects without any observation stay missing: 1, in "x"`},
	}
	for _, tt := range tests {
		r, warnings := mustRun(t, newImpute(parseTable(t, rows), func(s *Impute) {
			s.Columns, s.Method, s.Order, s.Leading = []string{"x", "site"}, "locf", "day", tt.leading
		}).Run)
		assertTableText(t, r.Completed, tt.expected)
		assertMessages(t, warnings, tt.warning)
	}
}

func TestLOCFWarnsAboutTies(t *testing.T) {
	in := parseTable(t, "id,visit,x a,v1,1 a,v1,2 a,v2,")
	r, warnings := mustRun(t, newImpute(in, func(s *Impute) { s.Method, s.Order = "locf", "visit" }).Run)
	assertTableText(t, r.Completed, "visit,x v1,1 v1,2 v2,2")
	assertMessages(t, warnings, `1 of 3 rows have the same "visit"`)
}
