package clusters

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/phenoloom/phenoloom/internal/num"
	"github.com/phenoloom/phenoloom/internal/partition"
	"github.com/phenoloom/phenoloom/stages"
	"github.com/phenoloom/phenoloom/stages/data"
	"github.com/phenoloom/phenoloom/stages/internal/analysis"
	"github.com/phenoloom/phenoloom/stages/stagetest"
)

func mustRun[R any](t *testing.T, run func(*stages.Env) (*R, error)) *R {
	t.Helper()
	result, err := run(stagetest.NewEnv(t))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func assertClose(t *testing.T, name string, actual, expected, tolerance float64) {
	t.Helper()
	if math.IsNaN(actual) || math.Abs(actual-expected) > tolerance {
		t.Errorf("%s = %.12g, expected %.12g", name, actual, expected)
	}
}

func shuffleRows(t *data.Table) (*data.Table, []int32) {
	order := analysis.Map(num.NewRand(1).Perm(t.Len), func(i int) int32 { return int32(i) })
	return t.Take(order), order
}

// assertSameClusters checks that the model and a fit to the shuffled rows both reproduce expected.
func assertSameClusters(t *testing.T, expected *data.Table, model stages.Model, input *data.Table, refit func(*data.Table) *data.Table) {
	t.Helper()
	shuffled, order := shuffleRows(input)
	applied := mustRun(t, func(env *stages.Env) (*data.Table, error) { return model.Apply(env, shuffled) })
	for name, actual := range map[string]*data.Table{"apply": applied, "refit": refit(shuffled)} {
		for j, column := range expected.Take(order).Columns {
			if !slices.Equal(stagetest.FormatCells(column), stagetest.FormatCells(actual.Columns[j])) {
				t.Errorf("%s: column %s depends on the row order", name, column.Name)
			}
		}
	}
}

// The expected values are from scikit-learn 1.9.1: KMeans(k, n_init=50, tol=0).
func TestKMeansMatchesScikitLearn(t *testing.T) {
	embedding := stagetest.ReadTable(t, "../../../testdata/pbcseq_embedding.csv", "")
	for _, c := range []struct {
		inertia float64
		sizes   []float64
	}{
		{7362.264506477323, []float64{1098, 847}},
		{5043.082962472849, []float64{671, 649, 625}},
	} {
		s := &KMeans{Data: embedding, Columns: []string{"u1", "u2", "u3", "u4"}, ClusterCount: len(c.sizes), RestartCount: 50}
		r := mustRun(t, s.Run)
		assertClose(t, "inertia", r.Inertia, c.inertia, 1e-8)
		if actual := r.Sizes.Column("n").Values; !slices.Equal(actual, c.sizes) {
			t.Errorf("sizes = %v, expected %v", actual, c.sizes)
		}
		assertSameClusters(t, r.Clusters, r.Model, embedding, func(shuffled *data.Table) *data.Table {
			s.Data = shuffled
			return mustRun(t, s.Run).Clusters
		})
	}
}

// With more clusters there are many local optima. The expected values are the mean inertia of
// scikit-learn 1.9.1's KMeans(k, n_init=10) over 10 seeds.
func TestKMeansLocalOptimaMatchScikitLearn(t *testing.T) {
	embedding := stagetest.ReadTable(t, "../../../testdata/pbcseq_embedding.csv", "")
	for k, expected := range map[int]float64{5: 3417.1619866586093, 12: 1846.9665895803032} {
		s, total := &KMeans{Data: embedding, Columns: []string{"u1", "u2", "u3", "u4"}, ClusterCount: k, RestartCount: 10}, 0.0
		for seed := range uint64(10) {
			total += mustRun(t, func(*stages.Env) (*KMeansResult, error) { return s.Run(&stages.Env{Seed: seed}) }).Inertia
		}
		assertClose(t, "mean inertia", total/10, expected, 0.005*expected)
	}
}

func newLCA(t *data.Table, classCount int, columns ...string) *LCA {
	s := stagetest.New[LCA](LCAStage)
	s.Data, s.ClassCount, s.Columns = t, classCount, columns
	return s
}

// The expected values are from poLCA 1.6.0.1 with nrep = 20, na.rm = FALSE and tol = 1e-12.
// Three of the features are missing in 106 of the 418 rows.
func TestLCAMatchesPoLCA(t *testing.T) {
	patients := stagetest.ReadTable(t, "../../../testdata/pbc.csv", "id")
	for _, c := range []struct {
		loglik, bic, weight, hepatomegaly float64 // the last two are of class 1
		sizes                             []float64
	}{
		{-1350.88463511, 2756.08860312, 1, 0.512820512821, []float64{418}},
		{-1264.71988784, 2644.11392290, 0.60045165451, 0.269680151235, []float64{259, 159}},
		{-1234.96941975, 2644.96780104, 0.484911821719, 0.817862458507, []float64{188, 207, 23}},
	} {
		s := newLCA(patients, len(c.sizes), "hepato", "sex", "ascites", "spiders", "edema", "stage")
		s.Categorical, s.Tolerance = []string{"edema", "stage"}, 1e-14
		r := mustRun(t, s.Run)
		assertClose(t, "loglik", r.Loglik, c.loglik, 1e-6)
		assertClose(t, "bic", r.BIC, -c.bic, 1e-6)
		assertClose(t, "weight", r.Sizes.Column("weight").Values[0], c.weight, 1e-5)
		assertClose(t, "P(hepato = 1)", r.Profiles.Column("estimate").Values[1], c.hepatomegaly, 1e-5)
		if actual := r.Sizes.Column("n").Values; !slices.Equal(actual, c.sizes) {
			t.Errorf("sizes = %v, expected %v", actual, c.sizes)
		}
	}
}

// The expected values are from scikit-learn 1.9.1: GaussianMixture(k, covariance_type="diag", reg_covar=0, tol=1e-12,
// n_init=20, init_params="random_from_data").
func TestLCAMatchesDiagonalMixture(t *testing.T) {
	embedding := stagetest.ReadTable(t, "../../../testdata/pbcseq_embedding.csv", "")
	for k, expected := range map[int]float64{2: -11776.138739174288, 3: -11042.314405315828} {
		assertClose(t, "loglik", mustRun(t, newLCA(embedding, k, "u1", "u2", "u3", "u4").Run).Loglik, expected, 1e-5)
	}
}

// simulateMixedCohort returns three continuous and three binary features, each missing in 15% of the rows.
func simulateMixedCohort(seed uint64, classCount int) (cohort *data.Table, truth []int32) {
	const rowCount = 400
	random := num.NewRand(seed)
	for range rowCount {
		truth = append(truth, int32(random.IntN(classCount)))
	}
	cohort = &data.Table{Len: rowCount}
	for j, name := range []string{"a", "b", "c", "d", "e", "f"} {
		cohort.Columns = append(cohort.Columns, data.Numbers(name, analysis.Map(truth, func(class int32) float64 {
			value := random.Normal()
			if int(class) == j%3 {
				value += 4
			}
			switch {
			case random.Float64() < 0.15:
				return math.NaN()
			case j >= 3:
				return math.Copysign(1, value-1)
			}
			return value
		})))
	}
	return cohort, truth
}

func TestLCARecoversClassCountAndLabels(t *testing.T) {
	for seed := range uint64(10) {
		classCount := 1 + 2*int(seed%2)
		cohort, truth := simulateMixedCohort(seed, classCount)
		fit := func(input *data.Table, k int) *LCAResult {
			s := newLCA(input, k, "a", "b", "c", "d", "e", "f")
			s.RestartCount = 5
			return mustRun(t, s.Run)
		}
		r := fit(cohort, classCount)
		if ari := partition.AdjustedRand(truth, r.Clusters.Columns[0].Codes); ari < 0.9 {
			t.Errorf("seed %d: adjusted Rand index = %g", seed, ari)
		}
		if larger := fit(cohort, classCount+1); larger.BIC > r.BIC {
			t.Errorf("seed %d: BIC prefers %d classes to %d", seed, classCount+1, classCount)
		}
		assertSameClusters(t, r.Clusters, r.Model, cohort, func(shuffled *data.Table) *data.Table { return fit(shuffled, classCount).Clusters })
	}
}

func TestLCAAssignsNoClassToEmptyRow(t *testing.T) {
	r := mustRun(t, newLCA(stagetest.ParseTable(t, "x,y\na,1\nb,2\n,\na,4\n", ""), 1, "x", "y").Run)
	if actual := r.Clusters.Columns[0].Codes; !slices.Equal(actual, []int32{0, 0, -1, 0}) {
		t.Errorf("labels = %v", actual)
	}
}

func TestLCARejectsUnconvergedAndDegenerateFits(t *testing.T) {
	cohort, _ := simulateMixedCohort(1, 1)
	unconverged := newLCA(cohort, 2, "a", "b")
	unconverged.MaxIterations = 2
	degenerate := newLCA(stagetest.ParseTable(t, "x\n1\n1\n1\n2\n2\n2\n9\n9\n9\n", ""), 2, "x")
	for name, s := range map[string]*LCA{"unconverged": unconverged, "degenerate": degenerate} {
		_, err := s.Run(stagetest.NewEnv(t))
		if _, ok := errors.AsType[*stages.FitError](err); !ok {
			t.Errorf("%s: error = %v, expected a FitError", name, err)
		}
	}
}
