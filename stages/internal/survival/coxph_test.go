package survival

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func TestCoxphCheck(t *testing.T) {
	for expected, edit := range map[string]func(*Coxph){
		"several rows for one id":   func(s *Coxph) { s.Cluster = "" },
		"":                          func(*Coxph) {},
		"remove cluster or robust":  func(s *Coxph) { s.Robust = new(false) },
		"not among the covariates":  func(s *Coxph) { s.Reference = map[stages.Column]string{"e": "1"} },
		"can have no hazard ratio":  func(s *Coxph) { s.Strata = s.Covariates },
		"must name at least one":    func(s *Coxph) { s.Covariates = nil },
		"cannot be used in weights": func(s *Coxph) { s.Weights = "id" },
	} {
		s := newCoxph(t, nil, "t", "e", "age")
		s.Cluster = "id"
		edit(s)
		assertDiagnostic(t, CoxphStage.Check(s, "s", "s", newInputSchemas(true)), expected)
	}
}

func TestCoxphRejectsInvalidInput(t *testing.T) {
	reference := func(level string) func(*Coxph) {
		return func(s *Coxph) {
			s.Covariates, s.Reference = stages.Columns{"celltype"}, map[stages.Column]string{"celltype": level}
		}
	}
	for _, c := range []struct {
		expected   string
		isFitError bool
		edit       func(*Coxph)
	}{
		{`has no level "big"; its levels are squamous, smallcell, adeno, large`, false, reference("big")},
		{"celltype=adeno has no rows", true, func(s *Coxph) { reference("adeno")(s); s.Landmark = new(200.0) }},
		{`covariate "celltype" is text`, false, func(s *Coxph) {
			s.Covariates, s.Data.Column("celltype").Kind = stages.Columns{"celltype"}, data.Text
		}},
		{`"karno" is infinite or beyond ±1e+100 in row 3`, false, func(s *Coxph) { s.Data.Column("karno").Values[2] = math.Inf(-1) }},
		{`"age" is negative or extreme in row 2`, false, func(s *Coxph) { s.Weights, s.Data.Column("age").Values[1] = "age", -1 }},
		{"a numeric type is required", false, func(s *Coxph) { s.Weights = "celltype" }},
		{`"time" is not positive in row 1`, false, func(s *Coxph) { s.Transform, s.Data.Column("time").Values[0] = "log", 0 }},
		{"none of the 137 rows ends in the event", true, func(s *Coxph) { s.Event = stagetest.ParseExpr(t, "status == 7") }},
		{"no covariate (one) varies", true, func(s *Coxph) { s.Covariates = stages.Columns{"one"} }},
		{"within any risk set", true, func(s *Coxph) { s.Strata = stages.Columns{"double"} }},
		{"need several clusters", true, func(s *Coxph) { s.Cluster = "one" }},
		{`"kappa" has 926 levels`, false, func(s *Coxph) {
			*s = *newCoxph(t, readDataset(t, "flchain"), "futime", "death", "lambda", "kappa")
			s.Reference = map[stages.Column]string{"lambda": "4.86", "kappa": "5.7"}
		}},
	} {
		s := newCoxph(t, readVeteran(t, "one", "1", "double", "2 * karno"), "time", "status", "karno")
		c.edit(s)
		_, err := s.Run(stagetest.NewEnv(t))
		if _, isFitError := errors.AsType[*stages.FitError](err); err == nil || isFitError != c.isFitError {
			t.Fatalf("%s: got %#v", c.expected, err)
		}
		assertContains(t, err.Error(), c.expected)
	}
}

func assertTerms(t *testing.T, r *CoxphResult, expected ...string) {
	t.Helper()
	if actual := stagetest.FormatCells(r.Coefficients.Column("term")); !slices.Equal(actual, expected) {
		t.Fatalf("terms = %q, expected %q", actual, expected)
	}
}

// With a level that has no events, the other estimates equal those from the other levels' rows alone.
func TestLevelWithoutEvents(t *testing.T) {
	for _, c := range []struct {
		name, level, reference, warning string
		notEstimable                    []string
	}{
		{"level", "adeno", "", "celltype=adeno: not estimable", []string{"celltype=adeno"}},
		{"first level", "squamous", "", "so the reference is celltype=smallcell", []string{"celltype=squamous"}},
		{
			"named reference", "large", "large", "the reference celltype=large has no events",
			[]string{"celltype=squamous", "celltype=smallcell", "celltype=adeno"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			table := readVeteran(t, "kept", `celltype != "`+c.level+`"`)
			s, others := newCoxph(t, table, "time", "status == 1 && kept", "celltype", "karno"), newCoxph(t, table, "time", "status", "celltype", "karno")
			if others.Weights = "kept"; c.reference != "" {
				s.Reference = map[stages.Column]string{"celltype": c.reference}
			}
			actual, warnings := mustRun(t, s.Run)
			expected, _ := mustRun(t, others.Run)
			assertContains(t, warnings, c.warning)
			for i, term := range stagetest.FormatCells(actual.Coefficients.Column("term")) {
				if slices.Contains(c.notEstimable, term) {
					if actual.HR[term] != nil || actual.P[term] != nil || !actual.Coefficients.Column("coef").IsMissing(i) {
						t.Errorf("%s has an estimate", term)
					}
					assertContains(t, actual.Coefficients.Column("note").At(i).Text, "not estimable")
					continue
				}
				tolerance{relative: 1e-6}.assertClose(t, term, *actual.HR[term], *expected.HR[term])
				tolerance{relative: 1e-6}.assertClose(t, term, *actual.Upper[term], *expected.Upper[term])
			}
			if actual.NotEstimable != len(c.notEstimable) {
				t.Errorf("not_estimable = %d", actual.NotEstimable)
			}
		})
	}
}

func TestConstantCovariatesAreExcluded(t *testing.T) {
	s := newCoxph(t, readVeteran(t, "one", "1", "phenotype", `time > 200 ? "late" : "early"`), "time", "status", "one", "phenotype", "celltype", "trt")
	s.Data.Column("phenotype").Kind = data.Category
	s.Landmark, s.Reference, s.Cluster = new(200.0), map[stages.Column]string{"trt": "2"}, "prior"
	r, warnings := mustRun(t, s.Run)
	assertTerms(t, r, "celltype=smallcell", "celltype=large", "trt=1")
	assertContains(t, warnings, "excluded one, which has the same value", "excluded phenotype", "1 of the 4 levels of celltype", "only 2 clusters for 3 terms")
}

// The values are those of cox.zph(fit, "log") and confint(fit, level = 0.9) in R's survival 3.8-12.
func TestLogTransformAndConfidence(t *testing.T) {
	s := newCoxph(t, readVeteran(t), "time", "status", "trt", "karno")
	s.Transform, s.Confidence = "log", 0.9
	r, _ := mustRun(t, s.Run)
	tolerance{relative: 1e-4}.assertClose(t, "p", *r.ProportionalityP, 0.00581905987091)
	tolerance{relative: 1e-6}.assertClose(t, "lower", *r.Lower["trt"], 0.883441460589)
}

func TestModelComputesLinearPredictor(t *testing.T) {
	r, _ := mustRun(t, newCoxph(t, readVeteran(t), "time", `status == 1 && celltype != "adeno"`, "celltype", "karno").Run)
	stored, err := data.Encode(r.Model)
	if err != nil {
		t.Fatal(err)
	}
	var model CoxModel
	if err := data.Decode(stored, &model); err != nil {
		t.Fatal(err)
	}
	scored, warnings := mustRun(t, func(env *stages.Env) (*data.Table, error) {
		return model.Apply(env, parseTable(t, "celltype,karno squamous,10 large,0 adeno,1 other,1 large,"))
	})
	none := math.NaN()
	for i, expected := range []float64{10 * math.Log(*r.HR["karno"]), math.Log(*r.HR["celltype=large"]), none, none, none} {
		tolerance{relative: 1e-12}.assertClose(t, "predictor", scored.Columns[0].Values[i], expected)
	}
	assertContains(t, warnings, "2 of 5 rows have no linear predictor, because their celltype", "1 of 5 rows")
}
