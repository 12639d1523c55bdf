package prepare

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// roundTripModel encodes and decodes a model, as the cache does.
func roundTripModel[M any](t *testing.T, model *M) *M {
	t.Helper()
	b, err := data.Encode(model)
	if err != nil {
		t.Fatal(err)
	}
	decoded := new(M)
	if err := data.Decode(b, decoded); err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestApplyIsIndependentForEachRow(t *testing.T) {
	all := readBoysTable(t)
	imputed, _ := mustRun(t, newImpute(all, func(s *Impute) { s.Iterations = 4 }).Run)
	scaled, _ := mustRun(t, newNormalize(all, nil).Run)
	for _, pair := range [][2]stages.Model{{imputed.Model, roundTripModel(t, imputed.Model)}, {scaled.Model, roundTripModel(t, scaled.Model)}} {
		fullResult, _ := mustRun(t, (&Apply{Model: pair[0], Data: all}).Run)
		rapid.Check(t, func(rt *rapid.T) {
			rows := rapid.SliceOfNDistinct(rapid.Int32Range(0, int32(all.Len-1)), 0, 8, rapid.ID).Draw(rt, "rows")
			subsetResult, err := pair[1].Apply(&stages.Env{}, all.Take(rows))
			if err != nil {
				rt.Fatal(err)
			}
			if actual, expected := formatTable(subsetResult), formatTable(fullResult.Applied.Take(rows)); actual != expected {
				rt.Fatalf("subset     %s\nfull table %s", actual, expected)
			}
		})
	}
}

func TestSubjectsWithEqualValuesGetIndependentDraws(t *testing.T) {
	fitted, _ := mustRun(t, newImpute(parseTable(t, "x,y 1,1 2,4 3,2 4,8 5,5 6,9"), nil).Run)
	r, _ := mustRun(t, (&Apply{Model: fitted.Model, Data: parseTable(t, "id,x,y a,3, b,3, c,3, d,3, e,3, f,3, g,3, h,3,")}).Run)
	if r.ImputedCount != 8 || num.Variance(r.Applied.Column("y").Values) == 0 {
		t.Errorf("imputed %d: %s", r.ImputedCount, formatTable(r.Applied))
	}
}

func TestApplyToAnotherCohort(t *testing.T) {
	training := parseTable(t, "x,site 2,a 4,b 6,b")
	scaled, _ := mustRun(t, newNormalize(training, nil).Run)
	medians, _ := mustRun(t, newImpute(training, func(s *Impute) { s.Method = "median" }).Run)
	matched, _ := mustRun(t, newImpute(parseTable(t, "x,site 5,a 5,a"), nil).Run)
	coded, _ := mustRun(t, newNormalize(data.NewTable(data.Categories("stage", []int32{0, 1}, []string{"2", "1"})), nil).Run)
	tests := []struct {
		name           string
		model          stages.Model
		rows, expected string
		warnings       []string
	}{
		{"on the training scale", scaled.Model, "site,x b,10", "x,site=a,site=b 3,0,1", nil},
		{"unseen level", scaled.Model, "x,site 4,c 4,a", "x,site=a,site=b 0,0,0 0,1,0", []string{`in 1 of 2 rows "site" has a level`}},
		{"levels read as numbers", coded.Model, "stage 1", "stage=2,stage=1 0,1", nil},
		{"training medians", medians.Model, "x,site 90,c ,", "x,site 90,c 4,b", nil},
		{"blank columns", medians.Model, "x,site ,", "x,site 4,b", nil},
		{"unseen level is kept", matched.Model, "x,site ,c 1,", "x,site 5,c 1,a", []string{"it is kept"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r, warnings := mustRun(t, (&Apply{Model: tt.model, Data: parseTable(t, tt.rows)}).Run)
			assertTableText(t, r.Applied, tt.expected)
			assertMessages(t, warnings, tt.warnings...)
		})
	}
}

func TestApplyReconcilesSpellings(t *testing.T) {
	answers, _ := mustRun(t, newNormalize(parseTable(t, "answer yes unsure"), nil).Run)
	for _, batch := range []*data.Column{data.Booleans("answer", []bool{true}), data.Categories("answer", []int32{0}, []string{"YES"})} {
		r, warnings := mustRun(t, (&Apply{Model: answers.Model, Data: data.NewTable(batch)}).Run)
		assertTableText(t, r.Applied, "answer=unsure,answer=yes 0,1")
		assertMessages(t, warnings)
	}
	sexes, _ := mustRun(t, newNormalize(parseTable(t, "sex F M"), nil).Run)
	_, err := (&Apply{Model: sexes.Model, Data: data.NewTable(data.Booleans("sex", []bool{false}))}).Run(stagetest.NewEnv(t))
	assertErrorContains(t, err, "has type boolean")
}

func TestApplyErrors(t *testing.T) {
	training := parseTable(t, "id,day,answer a,1,yes a,2,unsure")
	scaled, _ := mustRun(t, newNormalize(training, nil).Run)
	carried, _ := mustRun(t, newImpute(training, func(s *Impute) { s.Method, s.Order = "locf", "day" }).Run)
	tests := []struct {
		model    stages.Model
		in       *data.Table
		expected string
	}{
		{scaled.Model, parseTable(t, "day,answer soon,yes"), `column "day" has type category, but had type number`},
		{carried.Model, training, "locf has no fitted parameters"},
	}
	for _, tt := range tests {
		_, err := (&Apply{Model: tt.model, Data: tt.in}).Run(stagetest.NewEnv(t))
		assertErrorContains(t, err, tt.expected)
	}
}
