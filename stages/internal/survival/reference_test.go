package survival

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/phenoloom/phenoloom/internal/km"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

// newReferenceCoxph returns the step equivalent to the named call of R's coxph.
func newReferenceCoxph(t *testing.T, name string) *Coxph {
	lung := func(covariates ...string) *Coxph {
		table := readDataset(t, "lung", "combo", "2 * age + sex", "event_free", "status == 1 && time > 500")
		return newCoxph(t, table, "time", "status == 2", covariates...)
	}
	has := func(word string) bool { return strings.Contains(name, word) }
	var s *Coxph
	switch {
	case has("single_covariate"):
		s = lung("sex")
	case has("collinear"):
		s = lung("age", "sex", "combo", "ph.ecog")
	case has("monotone"):
		s = lung("age", "sex", "event_free")
	case has("lung"):
		s = lung("age", "sex", "ph.ecog")
	case has("veteran_factor"):
		s = newCoxph(t, readVeteran(t), "time", "status", "trt", "celltype", "karno", "age")
	case has("veteran_strata"):
		s = newCoxph(t, readVeteran(t), "time", "status", "trt", "karno", "age")
		s.Strata = stages.Columns{"celltype"}
	case has("weights"):
		s = newCoxph(t, readVeteran(t, "w", "age / 50"), "time", "status", "trt", "karno")
		s.Weights = "w"
	case has("pbc"):
		table := readDataset(t, "pbc", "b", "log(bili)", "a", "log(albumin)", "p", "log(protime)")
		s = newCoxph(t, table, "time", "status == 2", "age", "edema", "b", "a", "p")
	case has("flchain_large"):
		s = newCoxph(t, readDataset(t, "flchain"), "futime", "death", "age", "sex", "kappa", "lambda", "creatinine")
	case has("heavy_ties"):
		s = newCoxph(t, readDataset(t, "flchain", "years", "floor(futime / 365)"), "years", "death", "age", "sex", "flc.grp")
	case has("heart"):
		s = newCoxph(t, readDataset(t, "heart"), "stop", "event", "age", "year", "surgery", "transplant")
		s.Start = "start"
	default:
		t.Fatalf("no model for %s", name)
	}

	s.Missing = "drop"
	if has("breslow") {
		s.Ties = "breslow"
	}
	switch {
	case has("reference_large"):
		s.Reference = map[stages.Column]string{"celltype": "large"}
	case has("integer_weights"):
		for i := range s.Data.Len {
			s.Data.Column("w").Values[i] = float64(1 + (i+1)%3)
		}
	case has("robust"), has("model_se"):
		s.Robust = new(has("robust"))
	case has("lung_cluster"):
		s.Cluster = "inst"
	case has("stop_cluster"):
		s.Cluster = "id"
	case has("stop_strata"):
		s.Covariates, s.Strata = stages.Columns{"age", "year", "transplant"}, stages.Columns{"surgery"}
	}
	return s
}

type coxCase struct {
	Name                string
	Robust              bool
	Coefficients, Tests expectedColumns
	Covariance          [][]float64
	Metrics, Pairs      map[string]float64
	Proportionality     map[string]expectedColumns
}

func TestCoxphMatchesR(t *testing.T) {
	estimate := tolerance{1e-6, 1e-7}
	tolerances := map[string]tolerance{
		"coef": estimate, "se": estimate, "model_se": estimate, "hr": estimate, "lower": estimate, "upper": estimate,
		"z": {relative: 1e-5}, "chisq": {relative: 1e-5}, "p": {relative: 1e-4},
	}
	for _, c := range readReferenceCases[coxCase](t, "coxph") {
		t.Run(c.Name, func(t *testing.T) {
			s := newReferenceCoxph(t, c.Name)
			r, warnings := mustRun(t, s.Run)
			actual := map[string]float64{
				"n": float64(r.N), "events": float64(r.Events), "loglik": r.Loglik, "null_loglik": r.NullLoglik,
				"concordance": *r.Concordance, "concordance_se": *r.ConcordanceSE,
			}
			for name, expected := range c.Metrics {
				tolerance{absolute: 1e-6}.assertClose(t, name, actual[name], expected)
			}
			for name, expected := range c.Pairs {
				tolerance{relative: 1e-12}.assertClose(t, name, r.Pairs[name], expected)
			}
			if r.RobustSE != c.Robust {
				t.Errorf("robust_se = %v", r.RobustSE)
			}
			if strings.Contains(c.Name, "monotone") {
				// R's values for the last term depend only on where its iteration stopped.
				assertContains(t, warnings, "event_free: not estimable: the hazard ratio tends to 0")
				for _, cells := range c.Coefficients {
					cells[2] = nil
				}
				c.Coefficients.assertMatches(t, "coefficients", r.Coefficients, tolerances)
				return
			}
			c.Coefficients.assertMatches(t, "coefficients", r.Coefficients, tolerances)
			c.Tests.assertMatches(t, "tests", r.Tests, tolerances)
			for i, row := range c.Covariance {
				for j, expected := range row {
					scale := math.Sqrt(row[i] * c.Covariance[j][j])
					tolerance{absolute: 1e-6 * scale}.assertClose(t, "covariance", r.Model.Covariance[i][j], expected)
				}
			}
			for transform, expected := range c.Proportionality {
				s.Transform = transform
				r, _ := mustRun(t, s.Run)
				expected.assertMatches(t, transform, dropEmptyTests(r.Proportionality), tolerances)
			}
		})
	}
}

// dropEmptyTests leaves out the rows of redundant covariates, as R does.
func dropEmptyTests(tests *data.Table) *data.Table {
	var kept []int32
	for i, df := range tests.Column("df").Values {
		if df > 0 {
			kept = append(kept, int32(i))
		}
	}
	return tests.Take(kept)
}

// newReferenceKaplanMeier returns the step equivalent to the named call of R's survfit or survdiff.
func newReferenceKaplanMeier(t *testing.T, name string) *KaplanMeier {
	inline := func(rows string) *KaplanMeier {
		return newKaplanMeier(t, stagetest.ParseTable(t, "time,status\n"+strings.ReplaceAll(rows, " ", "\n"), ""), "time", "status")
	}
	lung := func(by ...string) *KaplanMeier {
		return newKaplanMeier(t, readDataset(t, "lung"), "time", "status == 2", by...)
	}
	var s *KaplanMeier
	switch strings.TrimSuffix(strings.TrimSuffix(name, "-log"), "_log") {
	case "lung_all":
		s = lung()
	case "lung_sex":
		s = lung("sex")
	case "lung_sex_peto":
		s = lung("sex")
		s.Test = "peto"
	case "lung_ecog_with_group_of_one":
		s = lung("ph.ecog")
	case "veteran_celltype":
		s = newKaplanMeier(t, readVeteran(t), "time", "status", "celltype")
	case "veteran_stratified":
		s = newKaplanMeier(t, readVeteran(t), "time", "status", "trt")
		s.Strata = stages.Columns{"celltype"}
	case "pbc_stage":
		s = newKaplanMeier(t, readDataset(t, "pbc"), "time", "status == 2", "stage")
	case "flchain_sex":
		s = newKaplanMeier(t, readDataset(t, "flchain"), "futime", "death", "sex")
	case "flchain_ten_groups":
		s = newKaplanMeier(t, readDataset(t, "flchain"), "futime", "death", "flc.grp")
	case "heart_start_stop":
		s = newKaplanMeier(t, readDataset(t, "heart"), "stop", "event", "surgery")
		s.Start = "start"
	case "flat_at_half_ends_at_zero":
		s = inline("1,1 2,1 5,1 9,1")
	case "flat_at_half_to_the_end":
		s = inline("1,1 2,1 5,0 9,0")
	case "censored_first_and_tied":
		s = inline("1,0 2,1 2,0 3,1 4,1 4,1 6,0")
	case "no_events":
		s = inline("1,0 2,0 3,0")
	default:
		t.Fatalf("no curves for %s", name)
	}
	s.Missing = "drop"
	if strings.HasSuffix(name, "log-log") {
		s.IntervalScale = "log-log"
	}
	return s
}

type curveCase struct {
	Name                string
	Times               []float64
	Curves, Summary, At expectedColumns
}

func TestCurvesMatchR(t *testing.T) {
	probability := tolerance{absolute: 1e-10}
	tolerances := map[string]tolerance{"survival": probability, "se": probability, "lower": probability, "upper": probability}
	for _, c := range readReferenceCases[curveCase](t, "kaplan_meier") {
		t.Run(c.Name, func(t *testing.T) {
			s := newReferenceKaplanMeier(t, c.Name)
			s.At = c.Times
			r, _ := mustRun(t, s.Run)
			c.Curves.assertMatches(t, "curves", r.Curves, tolerances)
			c.Summary.assertMatches(t, "summary", r.Summary, nil)
			for i, atRisk := range c.At["at_risk"] { // the reference has extend = TRUE, which repeats the last estimate
				if *atRisk == 0 && *c.At["survival"][i] > 0 && *c.At["time"][i] > slices.Min(r.Curves.Column("time").Values) {
					c.At["survival"][i], c.At["se"][i], c.At["lower"][i], c.At["upper"][i] = nil, nil, nil, nil
				}
			}
			c.At.assertMatches(t, "at", r.At, tolerances)
		})
	}
}

type logRankCase struct {
	Name     string
	Summary  expectedColumns
	Variance [][]float64
	Chisq, P float64
	DF       int
}

func TestLogRankMatchesR(t *testing.T) {
	tight := tolerance{relative: 1e-9}
	for _, c := range readReferenceCases[logRankCase](t, "logrank") {
		t.Run(c.Name, func(t *testing.T) {
			s := newReferenceKaplanMeier(t, c.Name)
			r, _ := mustRun(t, s.Run)
			c.Summary.assertMatches(t, "summary", r.Summary, map[string]tolerance{"observed": tight, "expected": tight})
			tight.assertClose(t, "chisq", *r.LogrankChisq, c.Chisq)
			tolerance{relative: 1e-7}.assertClose(t, "p", *r.LogrankP, c.P)
			if r.LogrankDF != c.DF {
				t.Errorf("df = %d, expected %d", r.LogrankDF, c.DF)
			}

			// The variance is not an output of the stage.
			env := stagetest.NewEnv(t)
			rows, err := s.BuildCohort(env, analysis.Requirements{Columns: s.By})
			if err != nil {
				t.Fatal(err)
			}
			by, strata := analysis.NewFactor(rows.Table, s.By...), analysis.NewFactor(rows.Table, s.Strata...)
			test, err := km.LogRank(env.Workers, rows.Timeline, by.Factor, strata.Factor, rhoByTest[s.Test])
			if err != nil {
				t.Fatal(err)
			}
			for i, expected := range slices.Concat(c.Variance...) {
				tight.assertClose(t, "variance", test.Variance.Data[i], expected)
			}
		})
	}
}
